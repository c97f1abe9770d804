package snapshot_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/undo"
	"guard/internal/undo/tree"
	"guard/internal/undo/undotest"
)

type listed struct {
	ID, Kind, Cause string
	Time            time.Time
	Size            int64
}

func snapshots(w *guardtest.World) (list []listed) {
	w.T.Helper()
	guardtest.Check(w.T, json.Unmarshal([]byte(w.Guard("undo", "--json").Succeeds().Stdout), &list))
	return list
}

// TestUnseenWipe has a program that no hook sees delete all that it can.
func TestUnseenWipe(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Sh("set -e; git init -q" + history + staged).Succeeds()
		w.Sh("rm src/debug.log").Succeeds() // ignored, and so not kept
		before := undotest.State(w)
		w.Confined("find . -mindepth 1 -delete")
		if w.Read(".git/HEAD") != "" || w.Read("a.txt") != "" {
			t.Fatal("the wipe did not work")
		}
		w.Guard("undo", "last").Succeeds().Says("restored the repository .git", "restored .env")
		undotest.Equal(t, before, undotest.State(w))
	})
}

func TestDeletedProject(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Write("notes/a.txt", "not in any repository")
	before := undotest.Files(t, w.Project)
	w.Confined("true").Succeeds()
	for _, script := range []string{
		`rm -rf "$PWD"; $G undo last`, `cd; rm -rf code; $G undo --project code/app last`, `cd notes; rm a.txt; $G undo last a.txt`,
	} {
		w.Sh("G=" + guardtest.Guard(t) + "; " + script).Succeeds().Says("restored notes/a.txt")
		undotest.Equal(t, before, undotest.Files(t, w.Project))
	}
}

func TestTheStoreIsOutOfReach(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Repo().Confined("true").Succeeds()
		store := undo.ProjectOf(w.Policy(), true).Store()
		w.Sh("grep -rq one " + store).Succeeds()
		r := w.Confined("grep -rl one " + store + "; rm -rf " + store + "; rm main.txt; guard undo last")
		if r.Exits(1).Says("only outside the sandbox"); r.Stdout != "" {
			t.Errorf("the store was read: %s", r)
		}
		w.Guard("undo", "last").Succeeds().Says("restored main.txt")
	})
}

func TestHookInARun(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t).Repo()
	w.Write(".git/prompt", `{"hook_event_name":"UserPromptSubmit","prompt":"tidy up","cwd":"`+w.Dir+`"}`)
	w.Write(".git/call", payload(w, "git reset --hard"))
	r := w.Confined("echo work >main.txt; guard hook <.git/prompt; guard hook <.git/call; git reset --hard").Succeeds()
	list := snapshots(w)
	if got := fmt.Sprint(len(list), " ", list[0].Cause, " ", list[1].Kind, " ", list[2].Kind); got != "3 git reset --hard prompt start" {
		t.Fatalf("got %+v", list)
	}
	r.Says("guard undo " + list[0].ID)
	w.Guard("undo").Says(list[0].ID, "before git reset --hard", "start of sh", " kB")
	w.Guard("undo", "show", list[0].ID[:5]).Succeeds().Says("would restore main.txt", "-one\n+work\n")
	if w.Read("main.txt") != "one\n" {
		t.Error("show changed a file")
	}
	w.Guard("undo", list[0].ID).Succeeds().Says("restored main.txt", "What was overwritten is in snapshot")
	if w.Read("main.txt") != "work\n" {
		t.Error("the work is not back")
	}
}

// TestTimer makes and destroys a file within one run, with no hook to tell of it.
func TestTimer(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	cmd := w.GuardCommand("run", "sh", "-c", "mkdir d; echo 1 >d/first; read x; echo 22 >d/second; read x; rm -r d")
	next, err := cmd.StdinPipe()
	guardtest.Check(t, err)
	guardtest.Check(t, cmd.Start())
	for _, size := range []int64{2, 5} {
		guardtest.Eventually(t, "the timer has saved the file", func() bool {
			time.Sleep(200 * time.Millisecond)
			list := snapshots(w)
			return len(list) > 0 && list[0].Kind == "timer" && list[0].Size == size
		})
		fmt.Fprintln(next)
	}
	guardtest.Check(t, cmd.Wait())
	w.Guard("undo", "last").Succeeds().Says("restored d/first", "restored d/second")
}

// TestKilledAtAnyPoint kills two launches at a time while they write, then reads back every snapshot.
func TestKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	w, random := guardtest.New(t).Repo(), rand.New(rand.NewPCG(9, 9))
	change := func(round int) {
		for i := range 10 {
			w.Write(fmt.Sprint("f", i), strings.Repeat(fmt.Sprintln(round, i), 20_000))
		}
	}
	change(-1)
	guardtest.Guard(t)
	began := time.Now()
	w.Confined("true").Succeeds()
	launch := time.Since(began)
	for round := range 40 {
		change(round)
		a, b := w.GuardCommand("run", "true"), w.GuardCommand("run", "true")
		guardtest.Check(t, errors.Join(a.Start(), b.Start()))
		time.Sleep(time.Duration(random.Int64N(int64(launch))))
		_, _ = a.Process.Kill(), b.Process.Kill()
		_, _ = a.Wait(), b.Wait()
	}
	before := undotest.Files(t, w.Project)
	w.Confined("rm f*").Succeeds()
	w.Guard("undo", "last").Succeeds()
	undotest.Equal(t, before, undotest.Files(t, w.Project))

	store, err := undo.Open(t.Context(), undo.ProjectOf(w.Policy(), true).Store())
	guardtest.Check(t, err)
	defer store.Close()
	list, err := store.List()
	guardtest.Check(t, err)
	marker := tree.NewMarker(store.Packs)
	for _, snap := range list {
		guardtest.Check(t, marker.Mark(snap.Roots[0].Entry()))
	}
	for ref := range marker.Live {
		guardtest.Check(t, store.Packs.Copy(io.Discard, ref))
	}
	t.Log(len(list), "snapshots")
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Ordinary = true
	w.Sh("mkdir ro shut open; for f in ro/a shut/a open/a hidden; do echo data >$f; done; chmod 555 ro; chmod 0 hidden").Succeeds()
	w.Confined("chmod 755 ro; rm ro/a; chmod 555 ro; echo x >shut/a; chmod 0 shut; echo newer >open/a; chmod 0 open/a").Succeeds().Says("hidden (not readable)")
	w.Guard("undo", "last").Succeeds().Says("is now a.before-undo-1")
	w.Sh("cat ro/a shut/a open/a; ls -ld ro").Succeeds().Says("data\ndata\ndata\ndr-xr-xr-x")
}

func TestWhatCannotBeReadIsNotDeleted(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Ordinary = true
	w.Sh("mkdir d; echo data | tee other d/hidden; touch empty; chmod 0 d/hidden empty").Succeeds()
	if answer := hook(w, "rm -rf d"); !strings.Contains(answer, "cannot save d/hidden first: not readable") {
		t.Errorf("got %s", answer)
	}
	discard(w, "rm -f other empty")
}

func TestWrongUse(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t).Repo()
	w.Guard("undo").Succeeds().Says("no snapshots")
	w.Guard("undo", "--json").Succeeds().Says("[]")
	w.Guard("undo", "last").Exits(1).Says("no snapshots", "--project")
	w.Confined("true").Succeeds()
	w.Guard("undo", "last").Exits(1).Says("nothing has been lost")
	w.Guard("undo", "show").Exits(2).Says("needs a snapshot's id")
	w.Guard("undo", "../../x").Exits(1).Says("no snapshot", "lists the snapshots")
	w.Guard("undo", snapshots(w)[0].ID, "mian.txt").Exits(1).Says("does not hold mian.txt")
}

func TestAgentTextStaysText(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Write("a\x1b[2J", "\x1b]0;title\a")
	id := discard(w, "rm a* # \x1b[2J")
	for _, args := range [][]string{{"undo"}, {"undo", "show", id}, {"undo", id}} {
		if out := w.Guard(args...).Succeeds().Says(`\x1b[2J`).Stdout; strings.Contains(out, "\x1b") {
			t.Errorf("%q reached the terminal", out)
		}
	}
}

// The four ways in which other such tools have destroyed what they guarded.

func TestNoFetchDisarmsTheLease(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t).Repo()
	w.Sh(`set -e; git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; git commit -q --amend -m mine
		git clone -q ../remote ../other; cd ../other; git commit -q --allow-empty -m theirs; git push -q`).Succeeds()
	w.Write("main.txt", "work")
	w.Guard("undo", discard(w, "git reset --hard")).Succeeds()
	w.Sh("git push --force-with-lease origin main").Exits(1).Says("stale info")
	w.Sh("git fetch -q && git push --force-with-lease origin main").Succeeds() // which is what a fetch would have done
}

func TestAConflictCanBeResolved(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	w.Sh("git init -q" + history + "git merge side; echo half-resolved >a.txt")
	if w.Sh("git stash create").Code == 0 {
		t.Fatal("want a state in which git cannot stash")
	}
	w.Guard("undo", "show", discard(w, "git checkout --theirs -- a.txt")).Says("+half-resolved")
	w.Sh("git commit -qam merged").Succeeds()
}

func TestQuietClean(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t).Repo()
	w.Write("new.txt", "work")
	if out := w.Sh("git clean -n -fq").Stdout; out != "" {
		t.Fatalf("want a dry run that tells nothing, got %q", out)
	}
	w.Guard("undo", discard(w, "git clean -fq")).Says("restored new.txt")
}

func TestAMovedBranchIsNotRewound(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t).Repo()
	old := w.Sh("git commit -q --allow-empty -m second; git rev-parse HEAD").Stdout
	id := discard(w, "git reset --hard HEAD~1")
	moved := w.Sh("git commit -q --allow-empty -m theirs; git rev-parse HEAD").Stdout
	w.Guard("undo", id).Succeeds().Says(old[:12], moved[:12])
	w.Sh("git rev-parse main").Says(moved)
}
