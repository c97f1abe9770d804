package snapshot_test

import (
	"encoding/json"
	"flag"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/undo/undotest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

const (
	files = `
mkdir -p src/deep docs
for f in a.txt b.txt old.txt src/lib.c src/deep/x.c docs/guide.md; do echo "$f" >$f; done
printf '#!/bin/sh\n' >run.sh; chmod 755 run.sh; ln -s a.txt link
printf '.env\n*.log\n' >.gitignore
`
	history = files + `
git add -A; git commit -qm one
git checkout -qb side; echo side >a.txt; echo side >side.txt; git add -A; git commit -qm side
git checkout -q main; echo main >a.txt; echo two >two.txt; git add -A; git commit -qm two
git config branch.side.remote .; git config branch.side.merge refs/heads/main
for n in 1 2; do echo "stash $n" >>b.txt; git stash -q; done
git worktree add -q --detach wt; echo unsaved >wt/a.txt; echo /wt >>.git/info/exclude
`
	untracked = `
echo new >new.txt; mkdir -p notes/empty; echo idea >notes/idea; chmod 600 notes/idea
echo KEY=1 >.env; echo trace >src/debug.log
`
	dirty = untracked + `
echo edited >>b.txt; echo edited >>src/lib.c; chmod 644 run.sh; rm link docs/guide.md; ln -s b.txt link
`
	staged = dirty + `
git add b.txt; echo again >>b.txt; echo added >src/added.c; git add src/added.c; git mv old.txt renamed.txt
echo later >later.txt; git add -N later.txt
`
)

// states are scripts that build a repository, each with the project's folder if that is not where it starts.
var states = []struct{ name, script, project string }{
	{"clean", history + untracked, ""},
	{"staged", history + staged, ""},
	{"merge conflict", history + "git merge -q side || true" + dirty, ""},
	{"rebase conflict", history + "git rebase -q side || true" + dirty, ""},
	{"no commits", files + "git add -A" + staged, ""},
	{"detached", history + "git checkout -q --detach; echo d >d.txt; git add d.txt; git commit -qm detached" + staged, ""},
	{"packed", history + "git gc -q; git update-index --index-version 4" + staged, ""},
	{"linked worktree", history + "git worktree add -q -b linked ../linked; cd ../linked" + staged, "~/code/linked"},
	{"reftable", history + "git rebase -q side || true" + dirty, ""},
	{"reftable, linked worktree", history + "git worktree add -q -b linked ../linked; cd ../linked" + staged, "~/code/linked"},
	{"submodule", history + `
git init -q ../lib; (cd ../lib; echo lib >lib.txt; git add -A; git commit -qm lib)
git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm sub
(cd sub; echo more >more.txt; git add -A; git commit -qm unpushed; echo edited >>lib.txt; echo new >new.txt)` + staged, ""},
	{"odd names", history + `
odd() { for f in 'two words' -rf '*' "it's" 'a"b' 'back\slash' 'ünï 名' "$(printf 'new\nline')" "$(printf 'esc\033[2J')" "$(printf 'latin\351')"; do echo "$2" >>"$1/$f" || true; done; }
odd . one; odd src one; git add -A; git commit -qm odd; odd . two; odd src two; mkdir loose; odd loose three` + staged, ""},
}

// discards are the commands of the verdict table. One that has nothing to destroy in a state is passed over there.
var discards = []string{
	"git reset --hard", "git reset --hard HEAD~1", "git checkout -- b.txt", "git checkout side -- a.txt src", "git checkout side -- .",
	"git restore .", "git restore --staged --worktree src", "git clean -fdq", "git clean -fdx", "git switch -f side",
	"git stash drop 'stash@{1}'", "git stash clear", "git branch -D side", "git worktree remove -f wt",
	"git reset --hard && git clean -fd",
	"rm -rf src notes b.txt", "rm -rf ./*", `rm -r "$(echo src | cat -u)"`, "find . -name '*.c' -delete",
}

// special are more commands, each for one state.
var special = map[string][]string{
	"staged":          {"git checkout -f main && git reset --hard HEAD~1", "git switch -f -C side", "git rm -rf src", "rm .env src/debug.log"},
	"merge conflict":  {"git checkout -f", "git stash clear && git reflog expire --expire=now --all && git gc -q --prune=now"},
	"rebase conflict": {"git rebase --abort"},
	"reftable":        {"git rebase --abort"},
	"submodule":       {"git -C sub reset --hard HEAD~1", "git reset --hard --recurse-submodules", "git submodule deinit -f sub"},
}

// hook gives guard's hook a Bash command as Claude Code would, outside any run, and returns what it answers.
func hook(w *guardtest.World, command string) string {
	w.T.Helper()
	cmd := w.GuardCommand("hook")
	cmd.Stdin = strings.NewReader(payload(w, command))
	return w.Wait(cmd).Succeeds().Stdout
}

func payload(w *guardtest.World, command string) string {
	data, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "cwd": w.Dir, "tool_name": "Bash", "tool_input": map[string]string{"command": command},
	})
	guardtest.Check(w.T, err)
	return string(data)
}

var idPattern = regexp.MustCompile(`guard undo ([0-9a-f]{8})`)

// discard runs a command that the hook must save for and let pass, and returns the snapshot's id.
func discard(w *guardtest.World, command string) string {
	w.T.Helper()
	answer := hook(w, command)
	id := idPattern.FindStringSubmatch(answer)
	if id == nil || strings.Contains(answer, "permissionDecision") {
		w.T.Fatalf("%s: want a snapshot and a pass, but the hook said %q", command, answer)
	}
	w.Sh(command)
	return id[1]
}

// TestDiscardThenUndo runs each state's commands one after another, so each also starts from a restored project.
func TestDiscardThenUndo(t *testing.T) {
	var cases atomic.Int32
	t.Run("in", func(t *testing.T) {
		for _, state := range states {
			t.Run(state.name, func(t *testing.T) {
				t.Parallel()
				w := guardtest.New(t)
				if strings.HasPrefix(state.name, "reftable") {
					undotest.UseReftable(w)
				}
				w.Sh("set -e; git init -q" + state.script).Succeeds()
				if state.project != "" {
					w.Project = w.Path(state.project)
					w.Dir = w.Project
				}
				before := undotest.State(w)
				for _, command := range slices.Concat(discards, special[state.name]) {
					discard(w, command)
					if undotest.State(w) == before {
						continue
					}
					t.Log(command, "\n", w.Guard("undo", "last").Succeeds().Stdout)
					undotest.Equal(t, before, undotest.State(w))
					cases.Add(1)
				}
			})
		}
	})
	if t.Log(cases.Load(), "cases"); cases.Load() < 120 && flag.Lookup("test.run").Value.String() == "" {
		t.Errorf("only %d cases destroyed anything", cases.Load())
	}
}
