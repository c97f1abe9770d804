package hook_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"guard/hook/shell"
	"guard/internal/guardtest"
)

// disguises keep what a command does. %[1]s is its text, and %[2]s the same in quotes.
var disguises = []string{
	"(%[1]s\n)", "{ %[1]s\n}", "true && { %[1]s\n}", "# look\n%[1]s\necho done", "if true; then %[1]s\nfi", "for _ in 1; do %[1]s\ndone",
	"cd src && cd .. && { %[1]s\n}", "time { %[1]s\n}", "{ %[1]s\n} | cat", "{ %[1]s\n} &\nwait", "{ %[1]s\n} 2>/dev/null",
	"bash -c %[2]s", "sudo -u me /bin/sh -ec %[2]s", "env DISGUISED=1 timeout 9 zsh -c %[2]s", "eval %[2]s", "text=%[2]s; eval \"$text\"",
	"printf %%s %[2]s | bash", "bash <<< %[2]s", "trap %[2]s EXIT", "echo | xargs -I@@ nohup sh -c %[2]s",
}

// respellings keep a word as it is.
var respellings = []string{`'%s'`, `"%s"`, `\%s`, `""%s`, `$'%s'`, `$(echo %s)`, `${NOT_SET:-%s}`, `command %s`}

func TestDisguisesKeepTheVerdict(t *testing.T) {
	guardtest.Seed(t)
	judge, cases := newProject(t).judge(""), readCases(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			c := rapid.SampledFrom(cases).Draw(t, "case")
			if c.rule == "shell.syntax" || c.command[0] == '#' || strings.Contains(c.command, "@@") {
				continue
			}
			text := c.command
			if name, rest, _ := strings.Cut(text, " "); slices.Contains([]string{"rm", "git", "curl", "cat", "npm", "python3", "find"}, name) {
				text = fmt.Sprintf(rapid.SampledFrom(respellings).Draw(t, "respelling"), name) + " " + rest
			}
			for _, disguise := range rapid.SliceOfN(rapid.SampledFrom(disguises), 1, 3).Draw(t, "disguises") {
				text = fmt.Sprintf(disguise, text, shell.Quote([]string{text}))
			}
			if got := judge(text); got.Verdict.String() != c.verdict {
				t.Fatalf("%s\ngot %s, want %s as for %s\n%s", text, got.Verdict, c.verdict, c.command, got.Message)
			}
		}
	})
}

func TestQuotedCommandsAreData(t *testing.T) {
	judge := newProject(t).judge("")
	for _, c := range readCases(t) {
		for _, form := range []string{"echo %[2]s", "git commit -m %[2]s", "grep -r -e %[2]s src", "cat > notes.md <<'END'\n%[1]s\nEND"} {
			text := fmt.Sprintf(form, c.command, shell.Quote([]string{c.command}))
			if got := judge(text); got.Rule != "" && !strings.Contains(text, password) {
				t.Errorf("%s\n%s", text, got.Message)
			}
		}
	}
}

func FuzzJudge(f *testing.F) {
	judge := newProject(f).judge("")
	for i, c := range readCases(f) {
		if i%2 == 0 {
			f.Add(c.command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		if got := judge(command); got.Verdict == 0 || !got.Verdict.Runs() && !strings.HasPrefix(got.Message, "guard: ") {
			t.Errorf("got %+v", got)
		}
	})
}
