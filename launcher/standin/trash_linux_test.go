package standin_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/guardtest"
	"guard/launcher/standin/outside"
	"guard/launcher/standin/trash"
)

func TestTrashCliRestoresWhatWasTrashed(t *testing.T) {
	t.Parallel()
	restore := guardtest.Tool(t, "trash-restore")
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		for _, name := range []string{"dir/same", "dir/deep/file", "dir/same2/same", "-a b%41#?ü", strings.Repeat("long", 63), "~/target"} {
			w.Write(name, "content of "+name)
		}
		const state = "find . -printf '%p %y %m %l\n' -type f -exec cat {} ';' | sort"
		before := out(w, "chmod 750 dir/deep && ln -s ~/target link && "+state)
		w.Confined("guard trash dir/same dir/same2/same && cd dir && guard trash -rf deep/ missing ../link && cd .. && guard trash long* -- -a*").Succeeds()
		same(t, "what is left", out(w, "find . ~/target"), ".\n./dir\n./dir/same2\n"+w.Path("~/target"))
		w.Sh("trash-list").Succeeds().Says(w.Path("dir/same"), w.Path("dir/same2/same"), w.Path("-a b%41#?ü"))
		w.Sh("for i in 1 2 3 4 5 6; do echo 0 | " + restore + " || exit; done").Succeeds()
		same(t, "after restoring", out(w, state), before)
	})
}

func TestTrashTakesTempFilesAndOddNames(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Confined(`d=$(mktemp -d) && echo one > "$d/t" && odd=$(printf 'a\nb\377') && echo two > "$odd" && guard trash "$d" "$odd" && ! test -e "$d"`).Succeeds()
		same(t, "the trash", out(w, "cd ~/.local/share/Trash && cat files/tmp*/t files/a* && grep -ho 'app/.*' info/a*"), "one\ntwo\napp/a%0Ab%FF")
	})
}

func TestTrashTakesOnlyWhatTheSandboxMayDelete(t *testing.T) {
	w := world(t).Repo()
	w.Write("~/notes/keep", "x")
	w.Write("docs/frozen/keep", "x")
	w.Presets("presets:\n  base:\n    read: [~/notes]\n    hide: [~/code/app/docs/frozen]\n")
	w.Sh("ln -s ~/notes out && ln -s .git in").Succeeds()
	r := w.Confined(`for p in ~/notes/keep out/keep ../app . .. / '' .git in/hooks docs missing; do guard trash "$p" && echo "took $p"; done; true`)
	same(t, "the output", r.Succeeds().Says("trash.path", "missing: no such file").Stdout, "")
	// The supervisor does not count on the command having resolved the links.
	for _, path := range []string{"out/keep", "in/HEAD"} {
		if trash.Put(outside.Host{Policy: w.Policy(), UserEnv: w.Env}, w.Path(path)) == nil {
			t.Errorf("took %s", path)
		}
	}
	w.Sh("ls ~/notes/keep docs/frozen/keep .git/HEAD .git/hooks").Succeeds()
	w.Sh("mkdir -p ~/.local/share").Succeeds()
	fails(t, w.Confined("guard trash main.txt", "--allow", w.Path("~/.local/share"))).Says("writable from inside")
	w.Guard("trash", "main.txt").Succeeds()
	same(t, "outside a run", w.Read("~/.local/share/Trash/files/main.txt"), "one\n")
}

func TestTrashCopiesFromAnotherFileSystem(t *testing.T) {
	w := world(t)
	project, err := os.MkdirTemp("/dev/shm", "guard-")
	guardtest.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(project) })
	w.Dir = project
	w.Sh("mkdir -p dir/sub && echo data > dir/sub/f && chmod 751 dir/sub/f && ln -s ~ dir/link && mkfifo dir/pipe").Succeeds()
	w.Sh("mkfifo pipe && touch -a -d @1000 dir/sub/f && touch -m -d @2000 dir/sub/f").Succeeds()
	tagged := unix.Setxattr(project+"/dir/sub/f", "user.tag", []byte("red"), 0) == nil // tmpfs has them from Linux 6.6
	w.Guard("trash", "dir", "pipe").Succeeds()                                         // the top of that volume is a temp folder, and so no place for a trash
	same(t, "the times", out(w, "cd ~/.local/share/Trash/files && test -p pipe -a -p dir/pipe && stat -c '%X %Y' dir/sub/f"), "1000 2000")
	if _, err := unix.Getxattr(w.Path("~/.local/share/Trash/files/dir/sub/f"), "user.tag", nil); tagged && errors.Is(err, unix.ENODATA) {
		t.Error("the copy has lost its extended attribute")
	}
	same(t, "the copy", out(w, "ls; cd ~/.local/share/Trash/files/dir && cat sub/f && stat -c %a sub/f && readlink link"), "data\n751\n"+w.Home)
}
