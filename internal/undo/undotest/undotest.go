// Package undotest describes a project's state for tests, without the code that they test.
package undotest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"guard/internal/guardtest"
)

// UseReftable gives w a git that keeps the refs of new repositories in reftables.
func UseReftable(w *guardtest.World) *guardtest.World {
	w.T.Helper()
	w.Env["PATH"] = filepath.Dir(guardtest.Tool(w.T, "git")) + ":" + w.Env["PATH"]
	w.Env["GIT_DEFAULT_REF_FORMAT"] = "reftable"
	if !strings.Contains(w.Sh("git init -h").Stdout, "ref-format") {
		guardtest.Skip(w.T, "reftables need git 2.45; `make tools` installs one")
	}
	return w
}

// Files lists the name, type, mode and content of all below dir, .git aside.
func Files(t testing.TB, dir string) string {
	t.Helper()
	var b strings.Builder
	guardtest.Check(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if os.IsNotExist(err) {
			return nil
		} else if err != nil {
			return err
		}
		if e.Name() == ".git" && e.IsDir() {
			return fs.SkipDir
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			content = fmt.Sprintf("%.20s %.4x", data, sha256.Sum256(data))
		}
		fmt.Fprintf(&b, "%q %v %q\n", path[len(dir):], info.Mode(), content)
		return nil
	}))
	return b.String()
}

// describe has git tell all that it knows, and read every object that the refs and the index need.
const describe = `
export GIT_OPTIONAL_LOCKS=0
describe() {
	d=$(git rev-parse --absolute-git-dir) || return
	git status --porcelain=v2 --branch --untracked-files=all
	git ls-files --stage -v
	git show-ref --dereference
	git for-each-ref --format='%(refname) %(symref)'
	git rev-parse -q --verify CHERRY_PICK_HEAD; git rev-parse -q --verify REBASE_HEAD
	git stash list --format='%H %gs'
	git config --local --list | sort
	git rev-list --objects --all --indexed-objects --quiet
	(cd "$d" && grep -r '' HEAD MERGE_HEAD MERGE_MSG REBASE_HEAD CHERRY_PICK_HEAD rebase-merge hooks/pre-commit worktrees/*/HEAD 2>/dev/null | sort)
}
describe
if [ -e sub/.git ]; then cd sub && describe; fi`

// State is Files, and the state of the repository and of its submodule "sub".
func State(w *guardtest.World) string {
	w.T.Helper()
	state := Files(w.T, w.Project)
	if _, err := os.Stat(w.Dir); err == nil {
		r := w.Sh(describe)
		state += r.Stdout + r.Stderr
	}
	return state
}

// Equal fails the test, and shows how, unless two states are the same.
func Equal(t testing.TB, want, got string) {
	t.Helper()
	if want != got {
		t.Fatalf("the project is not as it was:\n%s", diff.Diff("want", []byte(want), "got", []byte(got)))
	}
}
