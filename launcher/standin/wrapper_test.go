package standin_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"guard/internal/guardtest"
)

// withWrapper configures `announce`, which logs its arguments to ~/posted, with more keys.
func withWrapper(w *guardtest.World, keys string) *guardtest.World {
	w.Write("~/bin/post", "#!/bin/sh\n{ printf '[%s]' \"$@\"; echo; } >> ~/posted\necho \"out $TOKEN\"; echo err >&2\ntouch here; ls\ntest \"$1\" != fail || exit 7\n")
	w.Presets("presets:\n  base:\n    wrappers:\n      announce: {run: [~/bin/post], " + keys + "}\n")
	return w
}

func TestWrapperRunsOutsideWithItsArgumentsAsAList(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		withWrapper(w, "").Env["TOKEN"] = "abc"
		r := w.Confined(`! ~/bin/post direct 2>/dev/null && guard call announce 'a b' '$(id); *' '' --help`).Succeeds()
		same(t, "standard output", r.Stdout, "out abc\nhere\n")
		w.Confined("guard call announce fail").Exits(7).Says("err")
		same(t, "the calls", w.Read("~/posted"), "[a b][$(id); *][][--help]\n[fail]\n")
		fails(t, w.Sh("test -e here"))
		fails(t, w.Confined("guard call anounce")).Says("The wrappers are: announce")
	})
}

func TestWrapperLimitsHoldAcrossRuns(t *testing.T) {
	for key, c := range map[string]struct{ keys, first, second, posted string }{
		"deny-args":     {"deny-args: [--all]", "guard call announce --allow", "guard call announce x --all=yes", "[--allow]\n"},
		"max-per-hour":  {"max-per-hour: 2, deny-args: [no]", "guard call announce no; guard call announce a && guard call announce b", "guard call announce c", "[a]\n[b]\n"},
		"min-interval":  {"min-interval: 1h", "guard call announce a", "guard call announce b", "[a]\n"},
		"no-duplicates": {"no-duplicates: true", "guard call announce a b && guard call announce 'a b'", "guard call announce a b", "[a][b]\n[a b]\n"},
	} {
		t.Run(key, func(t *testing.T) {
			w := withWrapper(world(t), c.keys)
			w.Confined(c.first).Succeeds()
			w.Dir = w.Path("~/code/second")
			guardtest.Check(t, os.Mkdir(w.Dir, 0o755))
			fails(t, w.Confined(c.second)).Says("wrapper." + key)
			same(t, "the calls", w.Read("~/posted"), c.posted)
		})
	}
}

func TestWrapperLimitHoldsForParallelCallsAndCountsOnlyRealOnes(t *testing.T) {
	w := withWrapper(world(t), "max-per-hour: 3")
	w.Confined("for i in 1 2 3 4; do guard call announce $i || exit; done", "--rehearse").Succeeds().Says("logged and not run")
	w.Sh("chmod -x ~/bin/post").Succeeds()
	fails(t, w.Confined("guard call announce 1; guard call announce 2")).Says("did not start")
	w.Sh("chmod +x ~/bin/post").Succeeds()
	w.Confined("for i in 1 2 3 4 5 6 7 8 9; do guard call announce $i & done; wait").Succeeds()
	same(t, "the calls", strings.Count(w.Read("~/posted"), "\n"), 3)
}

func TestRehearsalCannotBecomeReal(t *testing.T) {
	w := withWrapper(world(t), "rehearse-args: [--dry-run], no-duplicates: true")
	w.Confined("guard call announce -- a; guard call announce --no-dry-run; guard call announce --dry-run=false", "--rehearse").Says("could undo")
	w.Confined("guard call announce -- a").Succeeds()
	same(t, "the calls", w.Read("~/posted"), "[--dry-run][--][a]\n[--][a]\n")
}

func TestWrapperThatNeedsApproval(t *testing.T) {
	w := withWrapper(world(t), "approve: true, max-per-hour: 1")
	same(t, "the empty list", strings.TrimSpace(w.Guard("approve", "--json").Succeeds().Stdout), "[]")
	fails(t, w.Confined(`guard call announce "$(printf 'first\033[2J')"; guard call announce second`)).Says("guard approve")
	items := heldItems(w)
	same(t, "the newest", items[0].Summary, "guard call announce second")
	w.Guard("approve").Succeeds().Says(items[0].ID, `first\x1b[2J`)
	w.Guard("approve", items[1].ID, "--show").Succeeds().Says(w.Path("~/bin/post") + ` 'first\x1b[2J'`)

	answer := func(text string) int {
		terminal, tty, err := pty.Open()
		guardtest.Check(t, err)
		defer terminal.Close()
		defer tty.Close()
		cmd := w.GuardCommand("approve", items[0].ID)
		cmd.Stdin = tty
		_, err = io.WriteString(terminal, text)
		guardtest.Check(t, err)
		return w.Wait(cmd).Says("Approve?").Code
	}
	same(t, "the status after a no", answer("\n"), 1)
	same(t, "the calls", w.Read("~/posted"), "")
	same(t, "the status after a yes", answer("y\n"), 0)
	fails(t, w.Guard("approve", onlyHeld(w))).Says("1 calls an hour", "still held")
	same(t, "the calls", w.Read("~/posted"), "[second]\n")
}

func TestWritableWrapperStopsTheRun(t *testing.T) {
	w := world(t)
	w.Write("tool", "#!/bin/sh\n")
	w.Write("~/bin/safe", "#!/bin/sh\n")
	w.Write("~/bin/venv", "#!"+w.Path("tool")+"\n")
	w.Sh("ln -s $PWD/tool ~/bin/link && ln -s ~/bin/safe back && ln -s $PWD/back ~/bin/chain").Succeeds()
	w.Env["PATH"] += ":" + w.Project
	for _, run := range []string{"~/code/app/tool", "./tool", "tool", "~/code/app/missing", "~/bin/link", "~/bin/chain", "~/bin/venv", "sh, ~/code/app/tool"} {
		w.Presets("presets:\n  base:\n    wrappers:\n      x: {run: [" + run + "]}\n")
		w.Confined("true").Exits(125).Says("writable from inside")
	}
	w.Presets("presets:\n  base:\n    wrappers:\n      x: {run: [~/bin/safe, ~/code/app/tool]}\n")
	w.Confined("guard call x").Succeeds()
	w.Confined("true", "--allow", w.Path("~/bin")).Exits(125)
}

func TestWrapperTakesNoCodeFromTheProject(t *testing.T) {
	w := withWrapper(world(t), "")
	w.Write("bin/ls", outsideMark)
	w.Env["PATH"] = w.Path("bin") + ":" + w.Env["PATH"]
	w.Sh("~/bin/post && rm ~/ran").Succeeds()
	w.Confined("guard call announce").Succeeds()
	fails(t, w.Sh("test -e ~/ran"))
}

func TestWrapperLoadsNoCodeThatAnOptionNames(t *testing.T) {
	w := withWrapper(world(t), "")
	w.Write("~/bin/post", "#!/bin/sh\necho \"$NODE_OPTIONS|$RUBYOPT|$PERL5OPT\"\n")
	w.Env["NODE_OPTIONS"], w.Env["RUBYOPT"], w.Env["PERL5OPT"] = "--require "+w.Path(".pnp.cjs"), "-r"+w.Path("setup"), "-I/usr/share/perl5"
	same(t, "the options outside", w.Confined("guard call announce").Succeeds().Stdout, "||-I/usr/share/perl5\n")
}
