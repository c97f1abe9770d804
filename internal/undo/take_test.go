package undo_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/nofollow"
	"guard/internal/undo"
	"guard/internal/undo/scan"
	"guard/internal/undo/scope"
	"guard/internal/undo/tree"
	"guard/internal/undo/undotest"
)

func project(w *guardtest.World) undo.Project { return undo.ProjectOf(w.Policy(), true) }

func take(w *guardtest.World, req undo.Request) *undo.Snapshot {
	w.T.Helper()
	req.Scope = req.Scope.Map(w.Path)
	snap, err := undo.Take(w.T.Context(), project(w), req)
	guardtest.Check(w.T, err)
	return snap
}

func open(w *guardtest.World) *undo.Store {
	w.T.Helper()
	store, err := undo.Open(w.T.Context(), project(w).Store())
	guardtest.Check(w.T, err)
	return store
}

func list(w *guardtest.World) []*undo.Snapshot {
	w.T.Helper()
	store := open(w)
	defer store.Close()
	list, err := store.List()
	guardtest.Check(w.T, err)
	return list
}

// contents reads every file of a snapshot, and returns those outside .git.
func contents(w *guardtest.World, snap *undo.Snapshot) map[string]string {
	w.T.Helper()
	store := open(w)
	defer store.Close()
	files := map[string]string{}
	var walk func(string, tree.Entry)
	walk = func(prefix string, dir tree.Entry) {
		entries, err := tree.Read(store.Packs, dir)
		guardtest.Check(w.T, err)
		for _, e := range entries {
			if e.Kind == tree.Dir {
				walk(prefix+e.Name+"/", e)
			} else if text, err := store.Packs.Read(e.Ref); !strings.Contains(prefix, ".git/") || err != nil {
				guardtest.Check(w.T, err)
				files[prefix+e.Name] = text
			}
		}
	}
	walk("", snap.Roots[0].Entry())
	return files
}

func names(w *guardtest.World, snap *undo.Snapshot) string {
	w.T.Helper()
	return strings.Join(slices.Sorted(maps.Keys(contents(w, snap))), " ")
}

// settle waits until the stamps of the files written so far can be trusted.
func settle() { time.Sleep(30 * time.Millisecond) }

func TestWhatIsKept(t *testing.T) {
	w := guardtest.New(t)
	w.Write(".gitignore", "*.log\n.env\n/data\nnode_modules/\ndist\n/clone\n")
	for _, name := range strings.Fields("a.txt a.log forced.log .env data/big.csv data/deep/id_rsa node_modules/x/i.js node_modules/x/.env dist/app.js dist/sub/kept.js clone/f build/source.c") {
		w.Write(name, name)
	}
	w.Sh("git init -q && git add -f forced.log dist/sub/kept.js && git init -q clone").Succeeds()
	const always = ".env .gitignore a.txt build/source.c data/deep/id_rsa dist/sub/kept.js forced.log"
	for _, c := range []struct {
		scope scope.Scope
		extra string
	}{
		{scope.Scope{}, ""},
		{scope.Scope{Paths: []string{"a.log"}}, "a.log"},
		{scope.Scope{Paths: []string{"data", "node_modules", "dist"}}, "data/big.csv"},
		{scope.Scope{Paths: []string{"."}}, "a.log clone/f data/big.csv"},
		{scope.Scope{Paths: []string{"~/code"}}, "a.log clone/f data/big.csv"},
		{scope.Scope{Unknown: true}, "a.log clone/f data/big.csv"},
		{scope.Scope{Refs: []string{"clone"}}, "clone/f"},
		{scope.Scope{Cleans: []string{"."}}, ""},
		{scope.Scope{Paths: []string{"~/.gitconfig", "../other"}}, ""},
	} {
		want := strings.Join(slices.Sorted(strings.FieldsSeq(always+" "+c.extra)), " ")
		if got := names(w, take(w, undo.Request{Kind: undo.Save, Scope: c.scope})); got != want {
			t.Errorf("%+v:\n got %s\nwant %s", c.scope, got, want)
		}
	}
}

// TestOwnWorkTreesInIgnoredFolders has the layout of an agent's worktrees, and of a vendored submodule.
func TestOwnWorkTreesInIgnoredFolders(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Sh(`set -e; git clone -q . ../lib; printf '/trees\n/vendor\n*.log\n' >.gitignore; git add -A; git commit -qm ignore
		git worktree add -q trees/a; touch trees/a/new.txt trees/a/x.log trees/other
		git -c protocol.file.allow=always submodule -q add -f ../lib vendor/lib; touch vendor/lib/new.txt vendor/other`).Succeeds()
	const want = ".gitignore .gitmodules main.txt trees/a/.git trees/a/.gitignore trees/a/main.txt trees/a/new.txt vendor/lib/.git vendor/lib/main.txt vendor/lib/new.txt"
	if got := names(w, take(w, undo.Request{Kind: undo.Start})); got != want {
		t.Errorf("got %s", got)
	}
}

// stored returns the entry at a path in a snapshot.
func stored(w *guardtest.World, snap *undo.Snapshot, path string) tree.Entry {
	w.T.Helper()
	store := open(w)
	defer store.Close()
	e := snap.Roots[0].Entry()
	for name := range strings.SplitSeq(path, "/") {
		entries, err := tree.Read(store.Packs, e)
		guardtest.Check(w.T, err)
		e = tree.Find(entries, name)
	}
	return e
}

// TestFolderStampsHideNothing covers the folders that are not listed again while their stamp holds.
func TestFolderStampsHideNothing(t *testing.T) {
	full := undo.DefaultLimits(undo.Start)
	full.Room = func() (int64, int64) { return 0, 0 }
	for _, c := range []struct {
		setUp, then, want string
		limits            scan.Limits
	}{
		{setUp: "touch d/a", then: "touch -r d t; touch d/b; touch -r t d", want: "d/b"},
		{setUp: "touch d/a d/b.log; echo '*.log' >.gitignore", then: "rm .gitignore", want: "d/b.log"},
		{setUp: "mkdir -p .git/objects/ab; echo x >.git/objects/ab/c", limits: full, want: ".git/objects/ab/c"},
		{setUp: "mkdir -p .git/lfs/objects/ab/cd", then: "touch .git/lfs/objects/ab/cd/e", want: ".git/lfs/objects/ab/cd/e"},
	} {
		w := guardtest.New(t)
		w.Sh("mkdir d; " + c.setUp).Succeeds()
		settle()
		take(w, undo.Request{Kind: undo.Start, Limits: c.limits})
		w.Sh(c.then).Succeeds()
		if stored(w, take(w, undo.Request{Kind: undo.Start}), c.want).Kind != tree.File {
			t.Errorf("after %q and %q, %s is not saved", c.setUp, c.then, c.want)
		}
	}
}

// TestRepackDuringASnapshot has git replace a pack after its folder was listed.
func TestRepackDuringASnapshot(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Sh("git repack -adq; git commit -q --allow-empty -m two; git repack -dq").Succeeds()
	var packs []string
	limits, inPack := undo.DefaultLimits(undo.Timer), false
	limits.Room = func() (int64, int64) { // called before each file is read
		if inPack && packs == nil {
			packs = strings.Fields(w.Sh("git repack -adq; ls .git/objects/pack").Succeeds().Stdout)
		}
		return 1 << 40, 0
	}
	enter := func(dir nofollow.Dir) { inPack = sameFolder(dir, "../pack") }
	snap := take(w, undo.Request{Kind: undo.Timer, Limits: limits, Enter: enter})
	if len(packs) == 0 || slices.ContainsFunc(packs, func(name string) bool { return stored(w, snap, ".git/objects/pack/"+name).Kind != tree.File }) {
		t.Errorf("some of %v are not saved", packs)
	}
}

func sameFolder(dir nofollow.Dir, path string) bool {
	var a, b nofollow.Stat
	return dir.Lstat(".", &a) == nil && dir.Lstat(path, &b) == nil && a.Ino == b.Ino
}

func TestLinkedFolders(t *testing.T) {
	w := guardtest.New(t)
	w.Sh("mkdir one two unknown; echo '*.log' >.gitignore; touch one/a two/a unknown/a.log; ln two/a ../outside").Succeeds()
	settle()
	for range 2 { // the second time, from what is remembered
		got := map[string]bool{}
		take(w, undo.Request{Kind: undo.Start, Linked: func(folder string, linked bool) { got[folder] = linked }})
		if want := map[string]bool{w.Project: false, w.Path("one"): false, w.Path("two"): true}; !maps.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	}
}

func TestRulesChange(t *testing.T) {
	w := guardtest.New(t)
	w.Write("sub/a.log", "")
	for rules, want := range map[string]string{"": ".gitignore sub/a.log", "*.log": ".gitignore", "*.log\n!a.log": ".gitignore sub/a.log"} {
		w.Write(".gitignore", rules)
		settle()
		if got := names(w, take(w, undo.Request{Kind: undo.Timer})); got != want {
			t.Errorf("with %q: got %s", rules, got)
		}
	}
}

func TestBelowTheRepositoryRoot(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Sh("echo '*.log' >.gitignore; mkdir pkg; cd pkg; touch a.txt a.log forced.log; git add -f forced.log").Succeeds()
	w.Dir = w.Path("pkg")
	snap := take(w, undo.Request{Kind: undo.Start})
	if got := names(w, snap); got != "a.txt forced.log" || snap.Roots[1].Path != w.Path(".git") {
		t.Errorf("got %s in %+v", got, snap.Roots)
	}
}

func TestEditsThatHide(t *testing.T) {
	w := guardtest.New(t)
	for i := range 50 { // as fast as can be, with the same size and the same mtime
		guardtest.Check(t, os.Chtimes(w.Write("f", fmt.Sprintf("%02d", i)), time.Unix(1, 0), time.Unix(1, 0)))
		if i%10 == 0 {
			settle()
		}
		if got := contents(w, take(w, undo.Request{Kind: undo.Timer}))["f"]; got != fmt.Sprintf("%02d", i) {
			t.Fatalf("write %d was saved as %q", i, got)
		}
	}
}

func TestAnUnchangedLaunchWritesNothing(t *testing.T) {
	w := guardtest.New(t)
	if snap := take(w, undo.Request{Kind: undo.Start}); snap != nil || undotest.Files(t, project(w).Store()) != "" {
		t.Fatal("an empty folder got a store")
	}
	w.Repo()
	settle()
	first := take(w, undo.Request{Kind: undo.Start})
	take(w, undo.Request{Kind: undo.Start})
	store := undotest.Files(t, project(w).Store())
	if again := take(w, undo.Request{Kind: undo.Start}); again.ID != first.ID {
		t.Error("a second snapshot was made")
	}
	if after := undotest.Files(t, project(w).Store()); strings.Count(after, "\n") != strings.Count(store, "\n") {
		t.Errorf("the store was\n%s\nand is\n%s", store, after)
	}
	for line := range strings.Lines(store) {
		if !strings.Contains(line, "------ ") {
			t.Errorf("others can read %s", line)
		}
	}
}

func TestGrowsByTheChanges(t *testing.T) {
	w := guardtest.New(t)
	for i := range 2000 {
		w.Write(fmt.Sprintf("d%d/f%d", i%100, i), strings.Repeat(fmt.Sprintln(i), 500))
	}
	settle() // a file that is read just after its write is listed anew by the next snapshot
	first := take(w, undo.Request{Kind: undo.Start})
	w.Write("d7/f7", "changed")
	if added := take(w, undo.Request{Kind: undo.Timer}).Added; added > 12_000 || first.Added < 4e6 {
		t.Errorf("the first snapshot added %d bytes, and one small change %d", first.Added, added)
	}
}

func TestHostileTree(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/private/key", "private")
	w.Write("keep", "kept")
	w.Sh(`set -e; mkdir .git sub; mkfifo fifo .gitignore .git/index .git/config sub/.git; ln -s ~/private out; ln -s loop loop; ln -s ~/private/key sub/.gitignore
		dd if=/dev/null of=sparse bs=1 seek=5000000000 2>/dev/null; mkdir -p ` + strings.Repeat("d/", 250)).Succeeds()
	socket, err := net.Listen("unix", w.Path("socket"))
	guardtest.Check(t, err)
	defer socket.Close()
	snap := take(w, undo.Request{Kind: undo.Save, Scope: scope.Scope{Paths: []string{"out", "out/key"}, Unknown: true}})
	if got := contents(w, snap); names(w, snap) != "keep loop out sub/.gitignore" || got["out"] != w.Path("~/private") {
		t.Errorf("got %q", got)
	}
	if gaps := snap.Gaps(); !strings.Contains(gaps, "sparse (too large)") || !strings.Contains(gaps, "(nested too deeply)") {
		t.Errorf("got %q", gaps)
	}
}

// TestLimits checks that a save is refused only if what the command would destroy cannot be kept.
func TestLimits(t *testing.T) {
	limits := func(change func(*scan.Limits)) scan.Limits { l := undo.DefaultLimits(undo.Save); change(&l); return l }
	smallStore := limits(func(l *scan.Limits) { l.Store = 1e6 })
	smallTotal := limits(func(l *scan.Limits) { l.Added = 1e6 })
	full := limits(func(l *scan.Limits) { l.Room = func() (int64, int64) { return 2e6, 1e6 } })
	for _, c := range []struct {
		limits        scan.Limits
		scope         scope.Scope
		refusal, gaps string
	}{
		{smallStore, scope.Scope{Paths: []string{"main.txt"}}, "", "dir/big (too large)"},
		{smallStore, scope.Scope{Paths: []string{"dir"}}, "", ""},
		{smallTotal, scope.Scope{Paths: []string{"dir"}}, "cannot save dir/big first: too large", ""},
		{smallTotal, scope.Scope{Cleans: []string{"."}}, "too large", ""},
		{smallTotal, scope.Scope{Reverts: []string{"."}}, "", "dir/big (too large)"},
		{smallTotal, scope.Scope{Unknown: true}, "", "dir/big (too large)"},
		{full, scope.Scope{Paths: []string{"main.txt"}}, "", "dir/big (disk full)"},
		{full, scope.Scope{Unknown: true}, "disk full", ""},
	} {
		w := guardtest.New(t).Repo()
		w.Write("dir/big", strings.Repeat("x", 5e6))
		snap, err := undo.Take(t.Context(), project(w), undo.Request{Kind: undo.Save, Scope: c.scope.Map(w.Path), Limits: c.limits})
		if c.refusal != "" && !strings.Contains(fmt.Sprint(err), c.refusal) || c.refusal == "" && err != nil {
			t.Errorf("%+v: want the refusal %q, got %v", c.scope, c.refusal, err)
		} else if err == nil && (!strings.Contains(snap.Gaps(), c.gaps) || c.gaps == "" && snap.Gaps() != "") {
			t.Errorf("%+v: want the gap %q, got %q", c.scope, c.gaps, snap.Gaps())
		}
	}
}

func TestOutOfTime(t *testing.T) {
	w := guardtest.New(t)
	for _, name := range []string{"a/f", "b/f", "c/f"} {
		w.Write(name, name)
	}
	hurried := undo.DefaultLimits(undo.Save)
	hurried.Patience = 1
	slow := func(nofollow.Dir) { time.Sleep(100 * time.Millisecond) }
	snap := take(w, undo.Request{Kind: undo.Save, Scope: scope.Scope{Paths: []string{"b"}}, Limits: hurried, Enter: slow})
	if got := names(w, snap); got != "b/f" || !strings.Contains(snap.Gaps(), "a (too slow)") {
		t.Errorf("in a hurry it kept %q, and said %q", got, snap.Gaps())
	}

	ctx, cancel := context.WithCancel(t.Context())
	stop := func(dir nofollow.Dir) { cancel(); slow(dir) }
	_, err := undo.Take(ctx, project(w), undo.Request{Kind: undo.Save, Scope: scope.Scope{Paths: []string{w.Path("c")}}, Enter: stop})
	if !strings.Contains(fmt.Sprint(err), "too slow") {
		t.Errorf("got %v", err)
	}

	shown := make(chan struct{})
	var once sync.Once
	snap = take(w, undo.Request{Kind: undo.Timer, Enter: func(nofollow.Dir) { <-shown }, Progress: func(_, _ int64) { once.Do(func() { close(shown) }) }})
	if got := names(w, snap); got != "a/f b/f c/f" || snap.Gaps() != "" {
		t.Errorf("with time to spare it kept %q, and said %q", got, snap.Gaps())
	}
}

func TestFloodAndExpiry(t *testing.T) {
	w := guardtest.New(t)
	big := make([]byte, 1e6)
	_, _ = rand.Read(big)
	w.Write("precious", string(big))
	first := take(w, undo.Request{Kind: undo.Start})
	guardtest.Check(t, os.Remove(w.Path("precious")))
	between := time.Now()
	p := project(w)
	var flood sync.WaitGroup
	for i := range 4 {
		flood.Go(func() {
			for n := range 30 {
				w.Write(fmt.Sprint(i), fmt.Sprint(n))
				if _, err := undo.Take(t.Context(), p, undo.Request{Kind: undo.Save}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	flood.Wait()
	guardtest.Check(t, undo.Expire(t.Context(), p.Store(), time.Now().Add(undo.Lifetime-time.Minute)))
	if got := len(list(w)); got != 121 || contents(w, first)["precious"] != string(big) {
		t.Fatalf("%d snapshots are left, or the first is spoilt", got)
	}

	guardtest.Check(t, undo.Expire(t.Context(), p.Store(), between.Add(undo.Lifetime)))
	left := list(w)
	for _, snap := range left {
		contents(w, snap)
	}
	store := open(w)
	if size := store.Packs.Size(); len(left) != 120 || size > 200_000 {
		t.Errorf("%d snapshots take %d bytes", len(left), size)
	}
	store.Close()

	guardtest.Check(t, undo.Expire(t.Context(), p.Store(), time.Now().Add(undo.Lifetime+24*time.Hour)))
	if len(list(w)) != 0 || w.Sh("ls "+p.Store()+"/packs").Stdout != "" {
		t.Error("something outlived its time")
	}
	if got := contents(w, take(w, undo.Request{Kind: undo.Start})); got["0"] != "29" {
		t.Errorf("the next snapshot holds %q", got)
	}
}

func TestStoreDamage(t *testing.T) {
	for _, damage := range []string{"rm -r packs", "rm head", "echo junk >head", "rm -r snapshots", "for f in packs/* snapshots/*; do : >$f; done"} {
		w := guardtest.New(t).Repo()
		settle()
		take(w, undo.Request{Kind: undo.Start})
		w.Sh("cd " + project(w).Store() + " && " + damage).Succeeds()
		take(w, undo.Request{Kind: undo.Start})
		if all := list(w); len(all) == 0 || contents(w, all[0])["main.txt"] != "one\n" {
			t.Errorf("after %s, the next snapshot is not whole", damage)
		}
	}
}

func TestLaterFormatIsLeftAlone(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Write(project(w).Store()+"/format", "2\n")
	if _, err := undo.Take(t.Context(), project(w), undo.Request{Kind: undo.Start}); !strings.Contains(fmt.Sprint(err), `format "2"`) {
		t.Errorf("got %v", err)
	}
}

func TestHomeIsNoProject(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/notes/a", "")
	w.Write("~/notes/b", "")
	for _, dir := range []string{w.Home, "/"} {
		p := project(w)
		p.Dir = dir
		snap, err := undo.Take(t.Context(), p, undo.Request{Kind: undo.Save, Scope: scope.Scope{Paths: []string{w.Path("~/notes/a")}}})
		guardtest.Check(t, err)
		store, err := undo.Open(t.Context(), p.Store())
		guardtest.Check(t, err)
		path := dir
		for e := snap.Roots[0].Entry(); e.Kind == tree.Dir; {
			entries, _ := tree.Read(store.Packs, e)
			if len(entries) != 1 {
				t.Fatalf("%s holds %v", path, entries)
			}
			e, path = entries[0], tree.Join(path, entries[0].Name)
		}
		if store.Close(); path != w.Path("~/notes/a") {
			t.Errorf("it kept %s", path)
		}
	}
}
