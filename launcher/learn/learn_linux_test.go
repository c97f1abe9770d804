package learn_test

import (
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

const tool = `#!/bin/sh
cat ~/.ssh/id ~/other/.env ~/.netrc ~/nothing-here; ls ~ ..; test -e ~/.aws/credentials
cat ~/.config/tool/settings ~/docs/a ~/docs/b ~/docs/c ~/docs/d || exit
mkdir -p ~/.local/share/tool/db && echo x > ~/.local/share/tool/db/file || exit
echo x > ~/.tool/log && echo worked
`

func TestLearnsTheSmallestPreset(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		for _, name := range strings.Fields(".ssh/id other/.env .aws/credentials .config/tool/settings .config/tool/unused docs/a docs/b docs/c docs/d .tool/old") {
			w.Write("~/"+name, "text\n")
		}
		w.Write("tool", tool)
		if strings.Contains(t.Name(), "wsl2") {
			w.Guard("learn", "--preset", "tool", "./tool").Exits(1).Says("guard allow")
			return
		}
		first := w.Guard("learn", "--preset", "tool", "--", "./tool").Succeeds().Says("not proposed: ~/.ssh/id", "not proposed: ~/other/.env", "nothing was saved")
		if strings.Contains(first.Stdout, "text") || w.Read("~/.config/guard/presets.yaml") != "" {
			t.Fatalf("it was not confined, or saved unasked: %s", first)
		}
		for round := 0; !strings.Contains(w.Guard("learn", "--yes", "--preset", "tool", "./tool").Stderr, "nothing to propose"); round++ {
			if round == 6 {
				t.Fatal("it never ends:\n" + w.Read("~/.config/guard/presets.yaml"))
			}
		}
		w.Guard("run", "--preset", "tool", "./tool").Succeeds().Says("worked")
		var got []string
		for _, rule := range w.Policy().Paths {
			if rule.From == "tool" {
				got = append(got, rule.Access.String()+" "+w.Policy().Dirs.Short(rule.Path))
			}
		}
		if want := "read ~/.config/tool/settings, read ~/docs, write ~/.local/share/tool, write ~/.tool"; strings.Join(got, ", ") != want {
			t.Errorf("got %s", strings.Join(got, ", "))
		}
	})
}

func TestLeavesAPresetOff(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/docs/a", "")
	w.Presets("presets: {wide: {network: open}}")
	w.Guard("learn", "--yes", "--preset", "wide", "cat", w.Path("~/docs/a")).Succeeds().Says("is off", "saved")
	if !w.Policy("wide").Readable(w.Path("~/docs/a")) || w.Policy().Readable(w.Path("~/docs/a")) {
		t.Error(w.Read("~/.config/guard/presets.yaml"))
	}
}
