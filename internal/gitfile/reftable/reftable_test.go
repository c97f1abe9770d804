package reftable_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
	"guard/internal/guardtest"
	"guard/internal/undo/undotest"
)

// history has enough refs for indexes and several blocks of each kind, and then small tables that delete some.
const history = `set -e; git commit -q --allow-empty -m one; git tag -am note v1
	seq 400 | sed 's|.*|create refs/heads/b& HEAD|' | git update-ref -m many --stdin; git pack-refs
	export GIT_TEST_REFTABLE_AUTOCOMPACTION=0; git branch -qD b7; GIT_COMMITTER_DATE='1700000000 -0830' git commit -q --allow-empty -m two`

func read(w *guardtest.World) *reftable.Stack {
	w.T.Helper()
	stack := reftable.Read(func(name string) string { return w.Read(".git/reftable/" + name) }, 1<<30, true)
	if stack == nil {
		w.T.Fatal("the stack cannot be read")
	}
	return stack
}

// agree compares all refs, and the logs of some, with git's view.
func agree(w *guardtest.World, stack *reftable.Stack, logs ...string) {
	w.T.Helper()
	var got strings.Builder
	for _, name := range slices.Sorted(maps.Keys(stack.Refs)) {
		if ref := stack.Refs[name]; gitfile.IsRefName(name) {
			if fmt.Fprintln(&got, ref.Value, name); ref.Peeled != "" {
				fmt.Fprintln(&got, ref.Peeled, name+"^{}")
			}
		}
	}
	want := w.Sh("git show-ref --dereference").Succeeds().Stdout
	for _, name := range logs {
		for _, m := range slices.Backward(stack.Log(name)) {
			fmt.Fprintln(&got, m.New, m.Who, m.Message)
		}
		want += w.Sh(`git log -g --date=raw --format='%H %gn <%ge> %gd %gs' ` + name + ` -- | sed 's/[^ ]*@{\([^}]*\)}/\1/'`).Stdout
	}
	undotest.Equal(w.T, want, got.String())
}

func TestAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		w := undotest.UseReftable(guardtest.New(t))
		w.Sh("git init -q --object-format=" + format + "; " + history).Succeeds()
		stack := read(w)
		agree(w, stack, "HEAD", "refs/heads/b1", "refs/heads/b7", "refs/heads/b99")

		many := map[string]reftable.Ref{"refs/tags/v2": stack.Refs["refs/tags/v1"]}
		for i := range 300 {
			many[fmt.Sprint("refs/heads/new", i)] = stack.Refs["refs/heads/main"]
		}
		moves := stack.Log("HEAD")
		for _, u := range []reftable.Update{
			{Refs: many},
			{Logs: map[string][]gitfile.Move{"HEAD": moves[:1], "refs/heads/b1": slices.Repeat(moves, 200)}},
			{Refs: map[string]reftable.Ref{"refs/heads/b7": stack.Refs["refs/heads/main"]}, Logs: map[string][]gitfile.Move{"refs/heads/b7": moves}},
		} {
			name, data, _ := stack.Table(u)
			w.Write(".git/reftable/"+name, string(data))
			w.Write(".git/reftable/tables.list", w.Read(".git/reftable/tables.list")+name+"\n")
			stack = read(w)
			agree(w, stack, slices.Collect(maps.Keys(u.Logs))...)
			for name, ref := range u.Refs {
				if stack.Refs[name] != ref {
					t.Fatalf("%s is %v", name, stack.Refs[name])
				}
			}
			for name, log := range u.Logs {
				if !slices.Equal(stack.Log(name), log) {
					t.Fatalf("the log of %s is %v", name, stack.Log(name))
				}
			}
		}
		w.Sh("git pack-refs && git fsck").Succeeds()
		agree(w, stack, "HEAD", "refs/heads/b1", "refs/heads/b7")
	}
}

func TestDamage(t *testing.T) {
	w := undotest.UseReftable(guardtest.New(t))
	w.Sh("git init -q; " + strings.Replace(history, "400", "8", 1) + "; git pack-refs").Succeeds()
	list := w.Read(".git/reftable/tables.list")
	sound := w.Read(".git/reftable/" + strings.TrimSpace(list))
	reads := func(table string, limit int) bool {
		return reftable.Read(func(name string) string { return map[bool]string{true: list, false: table}[name == reftable.List] }, limit, true) != nil
	}
	if !reads(sound, 1<<20) || reads(sound, len(sound)) {
		t.Error("the limit is not what decides")
	}
	for n := range len(sound) {
		if reads(sound[:n], 1<<20) {
			t.Errorf("the first %d bytes pass for a table", n)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 { // refs have no checksum, so some of these pass. None may panic.
		damaged := []byte(sound)
		damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		reads(string(damaged), 1<<20)
	}
}
