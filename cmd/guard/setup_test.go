package main

import (
	"os"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

// The block must work in each real shell, even where guard is off PATH under an odd name.
func TestShells(t *testing.T) {
	for shell, c := range map[string]struct{ flag, complete string }{
		"bash": {"-ic", `eval "set -- $(complete -p guard)"; COMP_LINE='guard pres' eval "$5"`},
		"zsh":  {"-ic", `compadd() { print $found; }; words=(guard pres) CURRENT=2; _guard`},
		"fish": {"-c", `complete -C 'guard pres'`},
	} {
		t.Run(shell, func(t *testing.T) {
			program, w := guardtest.Tool(t, shell), guardtest.New(t)
			w.Write("~/bin/claude", "#!/bin/sh\nfor last; do :; done; echo \"guard=$IN_GUARD $last\"; exit 3\n")
			w.Env["PATH"], w.Env["SHELL"] = w.Path("~/bin")+":"+w.Env["PATH"], program
			binary, err := os.ReadFile(guardtest.Guard(t))
			guardtest.Check(t, err)
			guard := w.Write(`~/it's $a \\ dir/guard`, string(binary))
			guardtest.Check(t, os.Chmod(guard, 0o755))
			w.Wait(w.Command(guard, "setup", "--yes")).Succeeds()

			w.Wait(w.Command(program, c.flag, `claude update; claude 'a * b'`)).Exits(3).Says("guard= update\nguard=1 a * b\n")
			w.Write("~/bin/guard", "#!/bin/sh\n") // fish completes only a command that exists
			if out := w.Wait(w.Command(program, c.flag, c.complete)); strings.TrimSpace(out.Stdout) != "presets" {
				t.Errorf("want the completion presets, but %s", out)
			}
		})
	}
}

func TestSetupGoesOnPastAReadOnlyFile(t *testing.T) {
	w := guardtest.New(t)
	w.Ordinary = true
	guardtest.Check(t, os.Chmod(w.Write("~/.bashrc", "managed\n"), 0o444))
	w.Guard("setup", "--yes").Exits(1).Says("✗ ~/.bashrc", "permission denied", "✓ ~/.config/guard/presets.yaml")
	if got := w.Read("~/.bashrc"); got != "managed\n" {
		t.Errorf("the file became %q", got)
	}
}
