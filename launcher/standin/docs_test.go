package standin_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

// examples returns a page's code blocks in one language.
func examples(t *testing.T, page, language string, want int) []string {
	t.Helper()
	text, err := os.ReadFile(guardtest.ModuleRoot(t) + "/docs/" + page)
	guardtest.Check(t, err)
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) != want {
		t.Fatalf("%s has %d %s examples, and this test runs %d", page, len(blocks), language, want)
	}
	return blocks
}

func TestWrappersPage(t *testing.T) {
	w := world(t)
	yaml, call := examples(t, "wrappers.md", "yaml", 2), examples(t, "wrappers.md", "sh", 1)[0]
	w.Write("~/bin/post-update", "#!/bin/sh\necho posted \"$@\"\n")
	w.Write("~/bin/deploy", "#!/bin/sh\necho deployed\n")
	w.Presets(yaml[0])
	w.Confined(call, "--preset", "announce", "--rehearse").Succeeds().Says("posted --channel releases --dry-run Version 2 is out")
	w.Confined(call, "--preset", "announce").Succeeds().Says("posted --channel releases Version 2 is out")
	w.Presets(yaml[1])
	fails(t, w.Confined("mkdir sub && guard call deploy", "--preset", "deploy"))
	w.Dir = w.Path("sub")
	w.Guard("approve", onlyHeld(w)).Succeeds().Says("deployed")
}

func TestGitPage(t *testing.T) {
	w := withOrigin(world(t))
	yaml, push := examples(t, "git.md", "yaml", 3), examples(t, "git.md", "sh", 1)[0]
	w.Presets(strings.Replace(yaml[0], "command: claude", "command: sh", 1))
	w.Confined(commit + " && " + push).Succeeds()
	w.Presets(yaml[1])
	fails(t, pushing(w, commit+" && "+push)).Says("guard approve")
	w.Presets(yaml[2])
	w.Sh(`git config --global "url.$HOME/origin.git.insteadOf" git@example.com:team/app.git`).Succeeds()
	pushing(w, "guard push git@example.com:team/app.git main").Succeeds()
	same(t, "the remote", originMain(w), out(w, "git rev-parse HEAD"))
}
