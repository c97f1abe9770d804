package gitobj_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/gitobj"
	"guard/internal/guardtest"
	"guard/internal/undo/undotest"
)

const history = `mkdir a; for i in 1 2 3 4 5 6; do { echo $i; seq 20000; } > a/f; git add a; git commit -qm $i; done
	git tag -am tag v1 HEAD~2; `

// firstLines returns the first line of each version of a/f.
func firstLines(gitDir string, tips []string, skip map[string]string) (lines string) {
	store := gitobj.Open(gitDir)
	defer store.Close()
	for blob := range store.Versions(tips, skip, "a/f") {
		lines += string(blob.Data[:1])
	}
	return lines
}

func TestReadsWhatGitWrote(t *testing.T) {
	for name, script := range map[string]string{
		"loose":         "git init -q; " + history,
		"offset deltas": "git init -q; " + history + "git gc -q",
		"id deltas":     "git init -q; " + history + "git -c repack.useDeltaBaseOffset=false gc -q",
		"reftable":      "git init -q; " + history,
		"SHA-256":       "git init -q --object-format=sha256; " + history + "git gc -q",
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.New(t)
			if name == "reftable" {
				undotest.UseReftable(w)
			}
			w.Sh(script).Succeeds()
			gitDir := w.Path(".git")
			refs, whole := gitobj.Refs(gitDir)
			if !whole {
				t.Error("the refs were not read whole")
			}
			ids := strings.Fields(w.Sh("git rev-parse main v1 main~4").Stdout)
			if want := map[string]string{"refs/heads/main": ids[0], "refs/tags/v1": ids[1]}; !maps.Equal(refs, want) {
				t.Errorf("got refs %v, want %v", refs, want)
			}
			got := []string{firstLines(gitDir, ids[:1], nil), firstLines(gitDir, ids[1:2], nil), firstLines(gitDir, ids[:1], map[string]string{ids[0]: ids[2]})}
			if want := []string{"654321", "4321", "21"}; !slices.Equal(got, want) {
				t.Errorf("got versions %v, want %v", got, want)
			}

			w.Sh("git worktree add -qb linked ../linked main~4; git worktree add -q --detach ../detached main").Succeeds()
			store := gitobj.Open(gitDir)
			defer store.Close()
			got = []string{
				gitobj.Head(gitDir), gitobj.Head(gitDir + "/worktrees/linked"), gitobj.Head(gitDir + "/worktrees/detached"), gitobj.Head(w.Home),
				store.Base(ids[2], ids[:1], nil), store.Base(ids[0], ids[:1], map[string]string{ids[0]: ids[2]}), store.Base(ids[0], nil, nil),
			}
			if want := []string{ids[0], ids[2], ids[0], "", ids[2], ids[2], ""}; !slices.Equal(got, want) {
				t.Errorf("got heads and bases %q, want %q", got, want)
			}
		})
	}
}

func TestDamageOnlyHidesVersions(t *testing.T) {
	w := guardtest.New(t)
	w.Sh("git init -q; " + strings.Replace(history, "20000", "50", 1) + "git gc -q; chmod -R u+w .git").Succeeds()
	refs, _ := gitobj.Refs(w.Path(".git"))
	tips := slices.Collect(maps.Values(refs))
	files, _ := filepath.Glob(w.Path(".git/objects/pack/*.[ip][da]*"))
	random, hidden := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 600 {
		file := files[i%len(files)]
		sound := w.Read(file)
		damaged := []byte(sound)
		for range 3 {
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		}
		guardtest.Check(t, os.WriteFile(file, damaged, 0o600))
		if got := firstLines(w.Path(".git"), tips, nil); strings.Trim(got, "123456") != "" {
			t.Fatalf("got versions %q", got)
		} else if len(got) < 6 {
			hidden++
		}
		w.Write(file, sound)
	}
	if hidden == 0 {
		t.Error("no damage was noticed")
	}
}
