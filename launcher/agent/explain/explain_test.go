package explain_test

import (
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/wire"
	"guard/launcher/agent/explain"
	"guard/launcher/run"
)

func TestExplain(t *testing.T) {
	w := guardtest.New(t)
	for _, name := range []string{"~/notes/a b.txt", "~/code/lib/index.js", "~/.ssh/id_rsa", "~/.config/other/x", "~/docs/a", "~/keys/.env"} {
		w.Write(name, "x")
	}
	w.Presets("presets:\n  claude:\n    read: [~/docs]\n    ports: [6379]\n")
	w.Env["DATABASE_URL"], w.Env["REGION"] = "x", "y"
	policy := w.Policy()
	for _, c := range []struct{ command, output, want string }{
		{"", "cat: HOME/notes/a b.txt: Permission denied", "`guard allow --read ~/'notes/a b.txt'`"},
		{"", "FileNotFoundError: [Errno 2] No such file or directory: '../lib/index.js'", "`guard allow --read ~/code/lib/index.js`"},
		{"", "Error: Cannot find module 'HOME/code/lib/index.js'", "`guard allow --read ~/code/lib/index.js`"},
		{"", "open HOME/notes/new.txt: no such file or directory", "`guard allow ~/notes`"},
		{"", "Error: EROFS: read-only file system, mkdir 'HOME/.tool/cache/v1'", "`guard allow ~/.tool`"},
		{"", "mkdir: cannot create directory ‘HOME/.config/tool’: Permission denied", "`guard allow ~/.config/tool`"},
		{"", "sh: 1: cannot create HOME/docs/a: Read-only file system", "read-only. If it is needed, ask the user to run `guard allow ~/docs/a`"},
		{"", "cat: HOME/.ssh/id_rsa: No such file or directory", "secrets. Show the user"},
		{"", "cat: HOME/keys/.env: Permission denied", ". Show the user"},
		{"", "ls: cannot open directory 'HOME': Permission denied", ". Show the user"},
		{"", "Error: connect EPERM 127.0.0.1:5432", "`guard allow --port 5432`"},
		{"", "KeyError: 'DATABASE_URL'", "`guard allow --env DATABASE_URL`"},
		{"", "KeyError: 'REGION'", "`guard allow --env REGION`"},
		{`deploy "${REGION}"`, "usage: deploy ZONE", "`guard allow --env REGION`"},
		// These fail without guard too.
		{"", "cat: HOME/none.txt: No such file or directory", ""},
		{"", "cat: HOME/docs/none: No such file or directory", ""},
		{"", "cat: /no/such: No such file or directory", ""},
		{"", "bash: HOME/code/app/run.sh: Permission denied", ""},
		{"", "Error: connect ECONNREFUSED 127.0.0.1:3000", ""},
		{"", "Error: connect EPERM 127.0.0.1:6379", ""},
		{"echo $HOME $OTHER_URL", "KeyError: 'OTHER_URL'", ""},
		{"", "FAIL: see HOME/notes", ""},
	} {
		r := &run.Run{Policy: policy, UserEnv: w.Env, Env: policy.Environ(w.Env), Redact: strings.Clone}
		lines := explain.Clues(strings.ReplaceAll(c.output, "HOME", w.Home), true)
		got := strings.Join(explain.New(r).Explain(wire.Failure{Dir: w.Project, Command: c.command, Lines: lines}), "\n")
		if _, recorded := r.Recorded(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") || (got == "") != (len(recorded) == 0) {
			t.Errorf("%s\n got %q and %d entries\nwant %q", c.output, got, len(recorded), c.want)
		}
	}
}
