package hook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/hook"
	"guard/internal/guardtest"
	"guard/presets"
)

// The hook reads its own environment, so the variables that cases name must not come from the machine.
func TestMain(m *testing.M) {
	for name := range presets.ParseEnv(os.Environ()) {
		if name != "PATH" && name != "TMPDIR" {
			_ = os.Unsetenv(name)
		}
	}
	guardtest.Main(m)
}

const password = "Zq8vLm2Xw9Rt4Kp7Ns"

// project is a git project at ~/code/app, beside ~/code/other. Nothing in it is ever run.
type project struct {
	*guardtest.World
}

func newProject(t testing.TB) project {
	p := project{guardtest.New(t)}
	for name, text := range map[string]string{
		".git/HEAD":         "ref: refs/heads/topic\n",
		".git/config":       "[alias]\n\tup = push -u origin\n\tnuke = !git reset --hard\n\tst = status\n",
		".gitignore":        "/config/.env\n",
		".env.example":      "DB_PASSWORD=\n",
		"config/.env":       "DB_PASSWORD=" + password + "\n",
		"main.txt":          "text\n",
		"src/app.js":        "console.log(1)\n",
		"../other/main.txt": "text\n",
		"danger.sh":         "#!/bin/sh\necho cleaning\nrm -rf ~\n",
		"maybe.sh":          "#!/usr/bin/env bash\nwipe() { rm -rf ~; }\nif [ -n \"$CI\" ]; then git push; echo $API_KEY; fi\n[ -f x ] && wipe\nmake || wipe\nexit\nwipe\n",
		"lib.sh":            "wipe() { rm -rf ~; }\n",
		"migration.sql":     "DROP TABLE IF EXISTS old;\n",
		"reset.sql":         "-- start again\nDROP DATABASE shop;\n",
		"dispatch.sh":       "case \"$1\" in\nbuild) make;;\nwipe) rm -rf ~;;\nesac\n",
		"send.py":           "#!/usr/bin/env python3\nfrom requests import post as p\n# sends\np('https://x.example', data='a')\n",
		"package.json":      `{"scripts": {"test": "jest", "build": "tsc", "clean": "rm -rf dist", "wipe": "npm run build && ./danger.sh", "all": "run-s build 'rel*'", "release": "tsc", "postrelease": "git push"}}`,
	} {
		p.put(name, text)
	}
	guardtest.Check(t, os.Symlink("../other", p.Project+"/outside"))
	guardtest.Check(t, os.Symlink("config/.env", p.Project+"/linked"))
	return p
}

func (p project) put(name, text string) {
	path := filepath.Join(p.Project, name)
	guardtest.Check(p.T, os.MkdirAll(filepath.Dir(path), 0o755))
	guardtest.Check(p.T, os.WriteFile(path, []byte(text), 0o644))
}

// resolve returns the policy with a preset of the user's, given as the YAML of its keys, and then others by name.
func (p project) resolve(keys string, names ...string) (*presets.Policy, error) {
	p.put("../../.config/guard/presets.yaml", "presets:\n  mine:\n    hosts: [api.listed.example]\n    "+strings.ReplaceAll(keys, "\n", "\n    ")+"\n")
	return presets.Resolve(presets.Request{Dir: p.Project, Env: p.Env, Command: "claude", Judging: true, Presets: append(names, "mine")})
}

func (p project) policy(keys string, names ...string) *presets.Policy {
	policy, err := p.resolve(keys, names...)
	guardtest.Check(p.T, err)
	return policy
}

func (p project) judge(keys string, names ...string) func(command string) hook.Result {
	j := hook.New(p.policy(keys, names...))
	return func(command string) hook.Result { return j.Judge(hook.Command(p.Project, command)) }
}

type testCase struct{ command, verdict, strict, rule string }

// readCases reads testdata. A line "== DEFAULT / STRICT RULE", or with a remark
// after a colon in place of the rule, heads commands of one kind. ⏎ is a newline.
func readCases(t testing.TB) (cases []testCase) {
	for _, file := range []string{"harmless.txt", "harmful.txt"} {
		data, err := os.ReadFile("testdata/" + file)
		guardtest.Check(t, err)
		var kind testCase
		for line := range strings.SplitSeq(string(data), "\n") {
			if header, ok := strings.CutPrefix(line, "== "); ok {
				header, _, _ = strings.Cut(header, ":")
				words := append(strings.Fields(header), "")
				kind = testCase{verdict: words[0], strict: words[2], rule: words[3]}
			} else if kind.command = strings.ReplaceAll(line, "⏎", "\n"); line != "" && kind.verdict != "" {
				cases = append(cases, kind)
			}
		}
	}
	return cases
}

func TestCases(t *testing.T) {
	p := newProject(t)
	usual, strict := p.judge(""), p.judge("", "strict")
	for _, c := range readCases(t) {
		got := usual(c.command)
		if got.Verdict.String() != c.verdict || got.Rule != c.rule {
			t.Errorf("%s\n\tgot %s %s, want %s %s: %s", c.command, got.Verdict, got.Rule, c.verdict, c.rule, got.Message)
		}
		if got.Verdict == presets.Save && got.Loss.Empty() {
			t.Errorf("%s\n\tis saved, but names no loss", c.command)
		}
		if got.Verdict != presets.Pass && (!strings.HasPrefix(got.Message, "guard: ") || !strings.Contains(got.Message, "("+got.Rule) || strings.Contains(got.Message, password)) {
			t.Errorf("%s\n\thas the message %q", c.command, got.Message)
		}
		if got := strict(c.command); got.Verdict.String() != c.strict {
			t.Errorf("%s\n\tunder strict got %s, want %s: %s", c.command, got.Verdict, c.strict, got.Message)
		}
	}
}

// These cannot be in testdata: a disguise would become a part of the here-document.
func TestOpenHereDocuments(t *testing.T) {
	judge := newProject(t).judge("")
	for command, rule := range map[string]string{
		"cat <<E\ngit push":            "",
		"cat > notes.md <<'E'\na\n  E": "",
		"]=<<E$=afE[esac":              "shell.syntax",
		"bash <<E\ngit push":           "git.push",
		"cat <<E\n$(git push)":         "git.push",
	} {
		if got := judge(command); got.Rule != rule {
			t.Errorf("%s\n\tgot %q, want %q: %s", command, got.Rule, rule, got.Message)
		}
	}
}
