package restore

import (
	"bytes"
	"fmt"

	"github.com/rogpeppe/go-internal/diff"

	"guard/internal/undo"
	"guard/internal/undo/tree"
)

const maxDiff = 1 << 20

// Diff shows what a step would do to a file, as a unified diff. The text is untrusted.
func (r *Restorer) Diff(plan *Plan, step Step) (string, error) {
	name := plan.Snapshot.Short(step.Path)
	if step.Want.Kind == tree.Dir {
		return "", nil
	} else if size := max(step.Now.Size, step.Want.Size); size > maxDiff {
		return fmt.Sprintf("%s: too large to show (%s)\n", name, undo.Bytes(size)), nil
	}
	var now, want bytes.Buffer
	if step.Now.Kind == tree.File || step.Now.Kind == tree.Symlink {
		if err := copyNow(&now, step.Path, step.Now.Kind); err != nil {
			return fmt.Sprintf("%s: %v\n", name, err), nil
		}
	}
	if step.Want.Kind != tree.None {
		if err := r.copyWanted(&want, step); err != nil {
			return "", err
		}
	}
	mode := ""
	if step.Now.Kind == tree.File && step.Want.Kind == tree.File && step.Now.Perm != step.Want.Perm {
		mode = fmt.Sprintf("%s: mode %o, in the snapshot %o\n", name, step.Now.Perm, step.Want.Perm)
	}
	if bytes.Contains(now.Bytes(), []byte{0}) || bytes.Contains(want.Bytes(), []byte{0}) {
		return mode + fmt.Sprintf("%s: binary (%s)\n", name, undo.Bytes(step.Want.Size)), nil
	}
	_, hunks, _ := bytes.Cut(diff.Diff("", now.Bytes(), "", want.Bytes()), []byte("\n+++ \n"))
	if len(hunks) == 0 {
		return mode, nil
	}
	return fmt.Sprintf("%s--- now/%s\n+++ snapshot/%[2]s\n%s", mode, name, hunks), nil
}
