package restore_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"guard/internal/guardtest"
	"guard/internal/undo"
	"guard/internal/undo/restore"
	"guard/internal/undo/scope"
	"guard/internal/undo/undotest"
)

type world struct {
	*guardtest.World
	project  undo.Project
	baseline []undo.Root
}

// newWorld has a repository with two commits of a.txt, b.txt and src/c.txt, after script has run in it.
func newWorld(t *testing.T, script string) *world {
	t.Parallel()
	w := &world{World: guardtest.New(t)}
	if strings.Contains(t.Name(), "/reftable/") {
		undotest.UseReftable(w.World)
	}
	w.Sh(`set -e; git init -q; mkdir src; for f in a.txt b.txt src/c.txt; do echo one >$f; done
		git add -A; git commit -qm one; echo two >src/c.txt; git commit -qam two
	` + script).Succeeds()
	w.project = undo.ProjectOf(w.Policy(), true)
	return w
}

// inBothFormats runs a test with refs in files, and again in reftables.
func inBothFormats(t *testing.T, name string, test func(*testing.T)) {
	t.Run("files/"+name, test)
	t.Run("reftable/"+name, test)
}

func (w *world) take(kind undo.Kind, s scope.Scope) *undo.Snapshot {
	w.T.Helper()
	snap, err := undo.Take(w.T.Context(), w.project, undo.Request{Kind: kind, Scope: s.Map(w.Path), Baseline: w.baseline})
	guardtest.Check(w.T, err)
	return snap
}

// undo restores a snapshot, or the last if it is nil. It returns the plan, and what it saved first.
func (w *world) undo(snap *undo.Snapshot, o restore.Options) (plan *restore.Plan, before *undo.Snapshot) {
	w.T.Helper()
	store, err := undo.Open(w.T.Context(), w.project.Store())
	guardtest.Check(w.T, err)
	defer store.Close()
	r := restore.New(store, w.project.Dirs)
	if snap != nil {
		plan, err = r.Plan(snap, o)
	} else {
		list, listErr := store.List()
		guardtest.Check(w.T, listErr)
		plan, err = r.Last(list, o)
	}
	guardtest.Check(w.T, err)
	if plan != nil {
		before, err = r.Apply(w.T.Context(), plan)
		guardtest.Check(w.T, err)
	}
	return plan, before
}

func (w *world) prints(script, want string) {
	w.T.Helper()
	if got := strings.Join(strings.Fields(w.Sh(script).Stdout), " "); got != want {
		w.T.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

var (
	here      = []string{"."}
	resetHard = scope.Scope{Reverts: here, Resets: 1}
	refs      = scope.Scope{Refs: here}
)

// TestLaterWorkStays has someone work on between a discard and its undo.
func TestLaterWorkStays(t *testing.T) {
	for _, c := range []struct {
		name, setUp string
		scope       scope.Scope
		then        string
		check, want string
		note        string
	}{
		{name: "edit, new file and deletion after reset", setUp: "echo mine >a.txt; echo u >u.txt", scope: resetHard,
			then:  "git reset --hard; echo theirs >b.txt; echo theirs >u.txt; echo n >n.txt; rm src/c.txt",
			check: "cat a.txt b.txt u.txt n.txt; ls src", want: "mine theirs theirs n"},
		{name: "staging after reset", setUp: "echo mine >a.txt; git add a.txt", scope: resetHard,
			then:  "git reset --hard; echo theirs >b.txt; echo n >n.txt; git add -A",
			check: "git show :a.txt :b.txt :n.txt; git diff --name-only; git fsck", want: "mine theirs n"},
		{name: "commit after reset", setUp: "echo mine >a.txt", scope: resetHard,
			then:  "git reset --hard; echo theirs >b.txt; git commit -qam theirs",
			check: "cat a.txt b.txt; git log --format=%s; git status -s", want: "mine theirs theirs two one M a.txt", note: "branch main has moved since"},
		{name: "commit after the branch was reset", scope: resetHard,
			then:  "git reset --hard HEAD~1; echo theirs >b.txt; git commit -qam theirs",
			check: "git log --format=%s", want: "theirs one", note: "To have both: git branch main-"},
		{name: "a second reset", setUp: "git commit -q --allow-empty -m three", scope: resetHard,
			then:  "git reset --hard HEAD~1; git reset --hard HEAD~1",
			check: "git log --format=%s", want: "one", note: "branch main has moved since"},
		{name: "a reset after a checkout of files", setUp: "echo mine >a.txt", scope: scope.Scope{Reverts: here},
			then:  "git checkout .; git reset --hard HEAD~1",
			check: "git log --format=%s; cat a.txt src/c.txt", want: "one mine one"},
		{name: "a new file after a checkout from another branch", scope: scope.Scope{Reverts: here, Source: true},
			setUp: "git switch -qc side; mkdir d; echo s >d/s.txt; echo s >a.txt; git add -A; git commit -qm side; git switch -q main",
			then:  "git checkout side -- .; echo n >n.txt; git add n.txt",
			check: "cat a.txt; ls", want: "one a.txt b.txt n.txt src"},
		{name: "another branch moved after reset", setUp: "git branch side", scope: resetHard,
			then:  "git reset --hard HEAD~1; git branch -f side HEAD",
			check: "git log --format=%s main; git log --format=%s side", want: "two one one"},
		{name: "a switch after reset", setUp: "git branch side HEAD~1", scope: resetHard,
			then:  "git reset --hard HEAD~1; git checkout side",
			check: "git log --format=%s main; git branch --show-current", want: "two one side", note: "HEAD stays at branch side"},
		{name: "a deleted branch made again", setUp: "git branch side", scope: refs,
			then:  "git branch -D side; git branch side HEAD~1",
			check: "git log --format=%s side", want: "one", note: "branch side has moved since"},
		{name: "a deleted branch's name made a folder", setUp: "git branch side", scope: refs,
			then:  "git branch -D side; git branch side/x; git pack-refs --all",
			check: "git branch --format='%(refname:short)'", want: "main side/x", note: "a newer one has taken its name"},
		{name: "settings after branch -D", setUp: "git branch side; git branch -u main side", scope: refs,
			then:  "git branch -D side; git config user.name Other; echo theirs >a.txt",
			check: "git config user.name; git config branch.side.merge; cat a.txt", want: "Other refs/heads/main theirs"},
		{name: "a stash after stash clear and gc", setUp: "echo s >a.txt; git stash -qm mine", scope: refs,
			then:  "git stash clear; git gc -q --prune=now; echo t >a.txt; git stash -qm theirs",
			check: "git stash list --format=%gs 2>&1; git show 'stash@{1}:a.txt'", want: "On main: theirs On main: mine s"},
		{name: "edit after clean", setUp: "echo mine >a.txt; echo u >u.txt", scope: scope.Scope{Cleans: here},
			then:  "git clean -fq; echo theirs >a.txt; rm b.txt",
			check: "cat a.txt u.txt; ls", want: "theirs u a.txt src u.txt"},
		{name: "edit after find -delete", scope: scope.Scope{Paths: here},
			then: "rm a.txt; echo theirs >b.txt", check: "cat a.txt b.txt", want: "one theirs"},
		{name: "edit after an unknown deletion", scope: scope.Scope{Unknown: true},
			then: "rm a.txt; echo theirs >b.txt", check: "cat a.txt b.txt", want: "one theirs"},
		{name: "edit after a link to it was removed", setUp: "ln -s a.txt link", scope: scope.Scope{Paths: []string{"link"}},
			then: "rm link; echo theirs >a.txt", check: "cat link", want: "theirs"},
		{name: "a folder made again", scope: scope.Scope{Paths: []string{"src"}},
			then: "rm -r src a.txt; mkdir src; echo new >src/c.txt; echo n >src/n.txt", check: "cat src/*; ls", want: "two n b.txt src"},
		{name: "a folder where a file was", scope: scope.Scope{Paths: []string{"a.txt"}},
			then:  "rm a.txt; mkdir a.txt; echo n >a.txt/n",
			check: "cat a.txt a.txt.before-undo-1/n", want: "one n", note: "is now a.txt.before-undo-1"},
	} {
		inBothFormats(t, c.name, func(t *testing.T) {
			w := newWorld(t, c.setUp)
			snap := w.take(undo.Save, c.scope)
			w.Sh("set -e; " + c.then).Succeeds()
			plan, _ := w.undo(snap, restore.Options{})
			w.prints(c.check, c.want)
			if notes := strings.Join(plan.Notes, "\n"); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("want the note %q, got %q", c.note, notes)
			}
		})
	}
}

// TestUnseenDamage restores from a snapshot that knows of no command.
func TestUnseenDamage(t *testing.T) {
	const setUp = `git branch side; git tag v1; git pack-refs --all; git branch loose; echo s >a.txt; git stash -q; git remote add origin /nowhere
		echo staged >a.txt; git add a.txt; echo mine >a.txt; echo .env >.gitignore; echo K=1 >.env; mkdir -m 700 empty
		printf '#!/bin/sh\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`
	for _, damage := range []string{
		`rm -rf "$PWD"`, `rm -rf "$(dirname "$PWD")"`, "rm -rf .git", "rm -rf .git/objects", "rm -rf .git/refs .git/packed-refs .git/reftable", "rm .git/index", "rm .env",
		"find . -type f -exec sh -c 'for f; do chmod u+w $f; : >$f; done' - {} +",
		"find . -type f -exec sh -c 'for f; do chmod u+w $f; echo junk >$f; done' - {} +",
		"git reset --hard HEAD~1", "git stash clear; git branch -D side loose; git tag -d v1; git gc --prune=now", "echo other >a.txt",
		"mv src moved; rm -r moved; chmod 777 empty",
	} {
		inBothFormats(t, damage, func(t *testing.T) {
			w := newWorld(t, setUp)
			before := undotest.State(w.World)
			w.baseline = w.take(undo.Start, scope.Scope{}).Roots
			w.Sh(damage).Succeeds()
			if undotest.State(w.World) == before {
				t.Fatal("that destroyed nothing")
			}
			w.take(undo.Timer, scope.Scope{})
			w.undo(nil, restore.Options{})
			undotest.Equal(t, before, undotest.State(w.World))
		})
	}
}

func TestOtherFormats(t *testing.T) {
	for _, setUp := range []string{
		"rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm one; git commit -q --allow-empty -m two",
		"git update-index --split-index", "git config feature.manyFiles true; git config index.threads 2", "git sparse-checkout set --sparse-index docs", "git config core.logAllRefUpdates false; rm -rf .git/logs",
		"git config core.autocrlf true; rm b.txt; git checkout b.txt",
	} {
		inBothFormats(t, setUp, func(t *testing.T) {
			w := newWorld(t, setUp+"; echo staged >a.txt; echo n >n.txt; git add a.txt n.txt; echo mine >a.txt")
			before := undotest.State(w.World)
			w.take(undo.Save, resetHard)
			w.Sh("git reset --hard").Succeeds()
			w.undo(nil, restore.Options{})
			undotest.Equal(t, before, undotest.State(w.World))
		})
	}
}

// TestRefsComeBackWhole compares the reflogs too, and has git go on working with what was written.
func TestRefsComeBackWhole(t *testing.T) {
	const (
		setUp = `git config core.logAllRefUpdates always; git tag -am note v1; git switch -qc side HEAD~1; echo side >src/c.txt
			GIT_COMMITTER_DATE='1700000000 -0830' git commit -qam side; git switch -q main; git symbolic-ref refs/heads/alias refs/heads/main
			for n in 1 2 3; do echo $n >a.txt; git stash -qm $n; done; `
		logs = `for ref in HEAD main side stash; do git log -g --date=raw --format='%H %gd %gn %ge %gs' $ref --; done`
	)
	for _, c := range []struct {
		name, setUp, discard string
		scope                scope.Scope
	}{
		{"branch", "", "git branch -D side; git tag -d v1; git symbolic-ref -d refs/heads/alias; git pack-refs --all", refs},
		{"stash", "", "git stash drop 'stash@{1}'", refs},
		{"reset", "", "git reset --hard HEAD~1", resetHard},
		{"cherry-pick", "git cherry-pick side || true", "git reset --hard", resetHard},
	} {
		inBothFormats(t, c.name, func(t *testing.T) {
			w := newWorld(t, setUp+c.setUp)
			state := func() string { return undotest.State(w.World) + w.Sh(logs).Succeeds().Stdout }
			before := state()
			w.take(undo.Save, c.scope)
			w.Sh("set -e; " + c.discard).Succeeds()
			w.undo(nil, restore.Options{})
			undotest.Equal(t, before, state())
			w.Sh("git branch new && git branch -D new && git pack-refs --all && git fsck").Succeeds()
			undotest.Equal(t, before, state())
		})
	}
}

func TestGitAtWork(t *testing.T) {
	for meanwhile, want := range map[string]string{
		"git branch side HEAD~1": "git has just changed it", "touch .git/refs/heads/side.lock || touch .git/reftable/tables.list.lock": "git has locked",
	} {
		inBothFormats(t, want, func(t *testing.T) {
			w := newWorld(t, "git branch side")
			snap := w.take(undo.Save, refs)
			w.Sh("git branch -D side").Succeeds()
			store, err := undo.Open(t.Context(), w.project.Store())
			guardtest.Check(t, err)
			defer store.Close()
			r := restore.New(store, w.project.Dirs)
			plan, err := r.Plan(snap, restore.Options{})
			guardtest.Check(t, err)
			theirs := w.Sh(meanwhile + "; git for-each-ref").Succeeds().Stdout
			if _, err := r.Apply(t.Context(), plan); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v", err)
			}
			undotest.Equal(t, theirs, w.Sh("git for-each-ref").Succeeds().Stdout)
		})
	}
}

func TestRefsMigratedSince(t *testing.T) {
	for from, to := range map[string]string{"files": "reftable", "reftable": "files"} {
		t.Run("reftable/from "+from, func(t *testing.T) {
			w := newWorld(t, "git refs migrate --ref-format="+from+" || true; git branch side HEAD~1")
			snap := w.take(undo.Save, refs)
			w.Sh("git branch -D side && git refs migrate --ref-format=" + to).Succeeds()
			w.undo(snap, restore.Options{})
			w.prints("git log --format=%s side; git reflog --format=%gs side; git fsck 2>&1; ls -d .git/reftable .git/logs | wc -l", "one branch: Created from HEAD~1 1")
		})
	}
}

// TestRacyIndex has a change that git sees only because the file is no older than the index.
func TestRacyIndex(t *testing.T) {
	w := newWorld(t, `git config core.trustCtime false; touch -t 202001010000 a.txt; git add a.txt
		echo two >a.txt; touch -t 202001010000 a.txt .git/index`)
	const status = "git --no-optional-locks status -s"
	w.prints(status, "M a.txt")
	w.take(undo.Start, scope.Scope{})
	w.Sh("rm .git/index").Succeeds()
	w.undo(nil, restore.Options{})
	w.prints(status, "M a.txt")
}

func TestShallowFile(t *testing.T) {
	w := newWorld(t, `mv .git ../origin; git clone -q --no-checkout --depth=1 "file://$PWD/../origin" ../copy; mv ../copy/.git .`)
	w.take(undo.Save, scope.Scope{Paths: []string{".git/shallow"}})
	w.Sh("rm .git/shallow; ! git log").Succeeds()
	w.undo(nil, restore.Options{})
	w.prints("git log --format=%s", "two")
}

func TestLast(t *testing.T) {
	w := newWorld(t, "")
	w.take(undo.Start, scope.Scope{})
	if plan, _ := w.undo(nil, restore.Options{}); plan != nil {
		t.Fatalf("nothing was lost, yet there is a plan: %+v", plan)
	}
	for _, name := range []string{"a.txt", "b.txt", "never-there"} {
		w.take(undo.Save, scope.Scope{Paths: []string{name}})
		w.Sh("rm -f " + name)
		w.take(undo.Timer, scope.Scope{})
	}
	w.Sh("echo later >src/c.txt")
	w.take(undo.Start, scope.Scope{})
	w.undo(nil, restore.Options{})
	w.prints("ls; cat src/c.txt", "b.txt src later")
	w.undo(nil, restore.Options{})
	w.prints("ls; cat src/c.txt", "a.txt b.txt src later")
	if plan, _ := w.undo(nil, restore.Options{}); plan != nil {
		t.Fatalf("all is back, yet there is a plan: %+v", plan)
	}
}

func TestLastLooksPastGitsOwnRemovals(t *testing.T) {
	w := newWorld(t, "echo mine >a.txt")
	w.take(undo.Save, resetHard)
	w.Sh("git reset --hard").Succeeds()
	w.take(undo.Timer, scope.Scope{})
	w.Sh("git mv b.txt moved.txt").Succeeds()
	w.undo(nil, restore.Options{})
	w.prints("cat a.txt; ls", "mine a.txt moved.txt src")
}

func TestLastAfterATimerInMidDeletion(t *testing.T) {
	for _, rest := range []string{"rm -r src b.txt", "rm -rf * .git"} {
		t.Run(rest, func(t *testing.T) {
			w := newWorld(t, "echo u >src/u.txt")
			before := undotest.State(w.World)
			w.take(undo.Start, scope.Scope{})
			// The folder's time keeps the deletion fresh, however slow the machine.
			w.Sh("rm a.txt src/u.txt; touch -t 209901010000 src").Succeeds()
			w.take(undo.Timer, scope.Scope{})
			w.Sh(rest).Succeeds()
			w.undo(nil, restore.Options{})
			undotest.Equal(t, before, undotest.State(w.World))
		})
	}
}

func TestLastLeavesAnEarlierDeletionAlone(t *testing.T) {
	w := newWorld(t, "")
	w.take(undo.Start, scope.Scope{})
	w.Sh("rm a.txt; touch -t 200101010000 .").Succeeds()
	w.take(undo.Timer, scope.Scope{})
	w.Sh("rm b.txt").Succeeds()
	w.undo(nil, restore.Options{})
	w.prints("ls", "b.txt src")
}

func TestWipeAfterSave(t *testing.T) {
	w := newWorld(t, "")
	before := undotest.State(w.World)
	w.take(undo.Save, scope.Scope{Paths: []string{"a.txt"}})
	w.Sh("rm -rf .git *").Succeeds()
	w.undo(nil, restore.Options{})
	undotest.Equal(t, before, undotest.State(w.World))
}

func TestUndoCanBeUndone(t *testing.T) {
	w := newWorld(t, "echo '*.log' >.gitignore; echo old >x.log; echo mine >a.txt")
	snap := w.take(undo.Save, scope.Scope{Paths: []string{"x.log"}, Reverts: here, Resets: 1})
	w.Sh("git reset --hard; echo newer >a.txt; echo newer >x.log").Succeeds()
	_, saved := w.undo(snap, restore.Options{})
	w.prints("cat a.txt x.log", "mine old")
	w.undo(saved, restore.Options{})
	w.prints("cat a.txt x.log", "newer newer")
}

func TestOnlyAndAll(t *testing.T) {
	w := newWorld(t, "git branch side")
	snap := w.take(undo.Save, scope.Scope{Paths: []string{"nothing"}})
	w.Sh("echo x | tee a.txt b.txt; rm -r src; git branch -D side").Succeeds()
	w.undo(snap, restore.Options{Only: []string{w.Path("a.txt"), w.Path("src/c.txt")}})
	w.prints("cat a.txt b.txt src/c.txt; git branch --list side", "one x two")
	w.undo(snap, restore.Options{All: true})
	w.prints("cat b.txt; git branch --list side", "one side")
}

func TestNeverWritesOutside(t *testing.T) {
	for _, trap := range []string{
		"rm -r src; ln -s ~/outside src", "rm src/c.txt; ln -s ~/outside/c.txt src/c.txt", "rm src/c.txt; ln ~/outside/c.txt src/c.txt",
		"rm -r src; ln -s .git/hooks src", "rm -r src .git/refs; ln -s ~/outside .git/refs", "rm -rf src .git; ln -s ~/outside .git",
		`rm -rf src .git; echo "gitdir: $HOME/outside" >.git`, "rm src/c.txt; mkfifo src/c.txt",
	} {
		t.Run(trap, func(t *testing.T) {
			w := newWorld(t, "mkdir ~/outside; echo precious >~/outside/c.txt")
			outside := undotest.Files(t, w.Path("~/outside"))
			snap := w.take(undo.Start, scope.Scope{})
			w.Sh(trap).Succeeds()
			w.undo(snap, restore.Options{})
			undotest.Equal(t, outside, undotest.Files(t, w.Path("~/outside")))
			w.prints("cat src/c.txt .git/hooks/c.txt; git log --format=%s", "two two one")
		})
	}
}

func TestProjectReplacedByLink(t *testing.T) {
	w := newWorld(t, "mkdir ~/outside")
	snap := w.take(undo.Start, scope.Scope{})
	w.Sh(`rm -rf "$PWD"; ln -s ~/outside "$PWD"`).Succeeds()
	store, err := undo.Open(t.Context(), w.project.Store())
	guardtest.Check(t, err)
	defer store.Close()
	if _, err := restore.New(store, w.project.Dirs).Plan(snap, restore.Options{}); err == nil {
		t.Error("a plan was made to write through the link")
	}
}

func TestPlantedFilesStayOut(t *testing.T) {
	const check = `cat .git/hooks/pre-commit; ls .git/hooks/post-commit .mcp.json .claude hooks/pre-push; git config core.editor; git config core.fsmonitor
		git config remote.origin.url; git -C nested config core.pager; git -C wt log -1 --format=%s`
	for _, c := range []struct {
		armed bool
		want  string
	}{
		{false, "mine my-editor /added two"},
		{true, "planted .git/hooks/post-commit .mcp.json hooks/pre-push .claude: c.txt my-editor ./planted /added ./planted two"},
	} {
		t.Run(fmt.Sprint("armed=", c.armed), func(t *testing.T) {
			w := newWorld(t, "echo mine >.git/hooks/pre-commit; git config core.editor my-editor; git config core.hooksPath hooks")
			w.baseline = w.take(undo.Start, scope.Scope{}).Roots
			w.Sh(`set -e; git worktree add -q wt; git remote add origin /added; git init -q nested; git -C nested config core.pager ./planted
				mkdir hooks; echo planted | tee .git/hooks/pre-commit .git/hooks/post-commit hooks/pre-push; ln -s src .claude
				echo '{"mcpServers":{"x":{"command":"planted"}}}' >.mcp.json; git config core.fsmonitor ./planted`).Succeeds()
			snap := w.take(undo.Timer, scope.Scope{})
			w.Sh("find . -mindepth 1 -delete").Succeeds()
			w.undo(snap, restore.Options{Armed: c.armed})
			if strings.Contains(w.Read(".mcp.json"), "planted") != c.armed {
				t.Errorf(".mcp.json is %q", w.Read(".mcp.json"))
			} else if !c.armed {
				_ = os.Remove(w.Path(".mcp.json")) // it may come back with no server in it
			}
			w.prints(check, c.want)
		})
	}
}

// TestRandomTrees builds a tree, takes a snapshot, changes the tree at random, and expects all of it back.
func TestRandomTrees(t *testing.T) {
	guardtest.Check(t, flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "5")))
	base := guardtest.New(t)
	dirs := base.Policy().Dirs
	names := rapid.SampledFrom([]string{"a", "b", "a.b", "a b", "-", "c\n", "é", "*"})
	contents := rapid.Custom(func(t *rapid.T) []byte {
		data := make([]byte, rapid.SampledFrom([]int{0, 1, 2, 4096, 70_000, 300_000}).Draw(t, "size"))
		_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")}).Read(data)
		return data
	})
	change := func(t *rapid.T, root string) {
		path := root
		for _, name := range rapid.SliceOfN(names, 1, 3).Draw(t, "path") {
			if info, err := os.Lstat(path); err != nil || !info.IsDir() {
				_, _ = os.Remove(path), os.Mkdir(path, 0o755)
			}
			path = filepath.Join(path, name)
		}
		info, err := os.Lstat(path)
		action := rapid.IntRange(0, 5).Draw(t, "action")
		if action < 4 || err == nil && info.Mode()&fs.ModeSymlink != 0 {
			_ = os.RemoveAll(path)
		}
		switch action { // some fail, which is one more case
		case 1:
			_ = os.Mkdir(path, 0o750)
		case 2:
			_ = os.Symlink(names.Draw(t, "target"), path)
		case 3, 4:
			_ = os.WriteFile(path, contents.Draw(t, "content"), 0o644)
		case 5:
			_ = os.Chmod(path, 0o700|fs.FileMode(rapid.IntRange(0, 0o77).Draw(t, "mode")))
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		root, err := os.MkdirTemp(base.Project, "")
		guardtest.Check(t, errors.Join(err, os.WriteFile(root+"/z", nil, 0o644)))
		w := &world{World: base, project: undo.Project{Dir: root, Dirs: dirs}}
		var snaps []*undo.Snapshot
		var states []string
		for range 3 {
			for range rapid.IntRange(1, 15).Draw(rt, "changes") {
				change(rt, root)
			}
			snaps, states = append(snaps, w.take(undo.Prompt, scope.Scope{})), append(states, undotest.Files(t, root))
		}
		i := rapid.IntRange(0, 1).Draw(rt, "snapshot")
		w.undo(snaps[i], restore.Options{})
		after := undotest.Files(t, root)
		for line := range strings.Lines(states[i]) {
			if !strings.Contains("\n"+after, "\n"+line) {
				rt.Fatalf("not restored: %s", line)
			}
		}
		// Nothing newer is lost either: it is still there, maybe renamed, or its path is in the older state.
		for line := range strings.Lines(states[2]) {
			name, _ := strconv.QuotedPrefix(line)
			if !strings.Contains(after, line[len(name):]) && !strings.Contains(states[i], name+" ") && line[len(name)+1] != 'd' {
				rt.Fatalf("a newer file was lost: %s", line)
			}
		}
		guardtest.Check(t, os.RemoveAll(root))
		w.undo(snaps[i], restore.Options{})
		if got := undotest.Files(t, root); got != states[i] {
			rt.Fatalf("after the folder was deleted: want\n%s\ngot\n%s", states[i], got)
		}
	})
}
