package seal_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestWriteDoesNotReachOtherLinks(t *testing.T) {
	const overwrite = `for f in node_modules/a/index.js out .git/objects/??/*; do chmod u+w $f; echo two > $f; done`
	const intact = `grep one ~/store/index.js; grep one ~/out; git -C ../origin fsck`
	setUp := func(w *guardtest.World) {
		sh(w, `repo ../origin; git clone -q ../origin .; mkdir -p ~/store node_modules/a; echo one > ~/store/index.js; echo one > out
			ln ~/store/index.js node_modules/a; ln out ~/out; chmod 555 node_modules/a`).Succeeds()
	}
	w := guardtest.New(t)
	setUp(w)
	sh(w, overwrite+"; grep two ~/store/index.js; grep two ~/out; ! git -C ../origin fsck").Succeeds()

	guardtest.OnHosts(t, guardtest.Hosts(), func(_ *testing.T, w *guardtest.World) {
		setUp(w)
		inside(w, overwrite).Succeeds()
		sh(w, intact).Succeeds()
	})
}

func TestUnsharingKeepsTheFile(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	sh(w, "evil ~/tool; touch -t 202001010000 ~/tool; echo one > a; ln a b; mkdir many; for i in $(seq 120); do ln ~/tool many/$i; done").Succeeds()
	inside(w, "true").Succeeds().Says("copying 120 files")
	stat := func(name string) os.FileInfo {
		info, err := os.Stat(w.Path(name))
		guardtest.Check(t, err)
		return info
	}
	was, is := stat("~/tool"), stat("many/7")
	if os.SameFile(was, is) || was.Mode() != is.Mode() || !was.ModTime().Equal(is.ModTime()) || w.Read("~/tool") != w.Read("many/7") {
		t.Errorf("the copy is %v, of %v", is, was)
	}
	if !os.SameFile(stat("a"), stat("b")) {
		t.Error("a link inside the project was broken")
	}
	if again := inside(w, "true"); again.Stderr != "" {
		t.Error(again)
	}
}

func TestPresetLeavesLinksShared(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Presets("presets:\n  shared:\n    unshare-links: false\n")
	sh(w, "echo one > ~/store; ln ~/store f").Succeeds()
	inside(w, "echo two > f", "--preset", "shared").Succeeds()
	inside(w, "echo three > f").Succeeds()
	if got := w.Read("~/store"); got != "two\n" {
		t.Errorf("the store holds %q", got)
	}
}

// A file that is too large to keep a copy of is known by its inode alone.
func TestUnsharingIsNoChangeToASealedFile(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	for i := range 400 {
		w.Write(fmt.Sprint(i), "one")
	}
	w.Write("hooks/small", "one")
	hook := w.Write("hooks/pre-push", "")
	guardtest.Check(t, os.Truncate(hook, 257<<20))
	sh(w, "git init -q; git config core.hooksPath hooks; echo pre-push > .gitignore; sleep .05").Succeeds()
	inside(w, "true").Succeeds()
	sh(w, "ln hooks/* ~").Succeeds()
	if r := inside(w, "true").Succeeds(); strings.Contains(r.Stderr, "seal.armed") {
		t.Error(r)
	}
	sh(w, "test -f hooks/pre-push; test ! hooks/pre-push -ef ~/pre-push").Succeeds()
}

func TestLinksInUnchangedFolders(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	for i := range 400 {
		w.Write(fmt.Sprintf("src/%03d/a/f", i), "one")
	}
	w.Write("src/398/a/ignored", "one")
	sh(w, "git init -q; echo ignored > .gitignore; sleep .05").Succeeds()
	inside(w, "true").Succeeds()
	sh(w, "ln src/399/a/f src/398/a/ignored ~; sleep .05").Succeeds()
	r := start(w, "echo two > src/399/a/f")
	r.until("the ignored file is the project's own", "test ! src/398/a/ignored -ef ~/ignored")
	r.end()
	if got := w.Read("~/f"); got != "one" {
		t.Errorf("the other name holds %q", got)
	}
}
