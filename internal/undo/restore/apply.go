package restore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitfile/reftable"
	"guard/internal/nofollow"
	"guard/internal/undo"
	"guard/internal/undo/pack"
	"guard/internal/undo/tree"
	"guard/presets"
)

// maxFailures are reported one by one. On a full disk every step fails alike.
const maxFailures = 10

const lockSuffix = ".lock"

// writer applies a plan.
type writer struct {
	*Restorer
	plan *Plan
	// before is the snapshot of what is overwritten. It is nil for an empty project.
	before *undo.Snapshot
	// modes are set last, as a folder may not be writable.
	modes    map[string]uint16
	failures []error
}

func (w *writer) run() error {
	w.modes = map[string]uint16{}
	// Removals make room. Objects go in before the refs that name them, in case the restore is cut short.
	for _, pass := range []func(Step) bool{
		func(s Step) bool { return s.Want.Kind == tree.None },
		func(s Step) bool { return s.Want.Kind == tree.Dir },
		func(s Step) bool {
			return s.Want.Kind != tree.None && s.Want.Kind != tree.Dir && !s.locks && !isKeystone(s)
		},
		func(s Step) bool { return s.locks && !isKeystone(s) },
		isKeystone,
	} {
		for _, step := range w.plan.Steps {
			if pass(step) {
				w.check(step.Path, w.apply(step))
			}
		}
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(w.modes))) {
		dir, err := nofollow.Open(path)
		if err == nil {
			err = dir.Chmod(uint32(w.modes[path]))
			dir.Close()
		}
		w.check(path, err)
	}
	if n := len(w.failures); n > maxFailures {
		w.failures = append(w.failures[:maxFailures], fmt.Errorf("and %d more", n-maxFailures))
	}
	return errors.Join(w.failures...)
}

// isKeystone picks out HEAD. While it is missing, a second undo still takes the repository for lost.
func isKeystone(s Step) bool {
	return s.Git && s.Want.Kind == tree.File && filepath.Base(s.Path) == "HEAD"
}

func (w *writer) check(path string, err error) {
	if err != nil {
		w.failures = append(w.failures, fmt.Errorf("cannot restore %s: %w", w.plan.Snapshot.Short(path), err))
	}
}

func (w *writer) inProject(path string) bool {
	return slices.ContainsFunc(w.plan.Snapshot.Roots, func(root undo.Root) bool { return presets.Within(path, root.Path) })
}

// open opens a folder, and makes it and those above it if they are missing.
func (w *writer) open(path string) (nofollow.Dir, error) {
	dir, err := nofollow.Open(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	parent, err := w.open(filepath.Dir(path))
	if err != nil {
		return -1, err
	}
	defer parent.Close()
	return parent.Mkdir(filepath.Base(path))
}

func (w *writer) apply(step Step) error {
	if !w.inProject(step.Path) || filepath.Clean(step.Path) != step.Path {
		return errors.New("it lies outside the project")
	}
	parent, name := filepath.Dir(step.Path), filepath.Base(step.Path)
	dir, err := w.open(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	if e := lstat(dir, "."); e.Perm&0o200 == 0 && w.inProject(parent) && dir.Chmod(uint32(e.Perm)|0o700) == nil {
		if _, planned := w.modes[parent]; !planned {
			w.modes[parent] = e.Perm
		}
	}
	if step.locks {
		if err := dir.Create(name + lockSuffix); err != nil {
			return fmt.Errorf("cannot lock it: %w", err)
		}
		defer func() { _ = dir.Remove(name + lockSuffix) }()
		if err := w.checkRefs(dir, name, step); err != nil {
			return err
		}
	}
	now := lstat(dir, name)
	if step.Want.Kind == tree.None {
		return w.remove(dir, step, now)
	}
	if err := w.clear(dir, step, now); err != nil {
		return err
	}
	switch step.Want.Kind {
	case tree.Dir:
		w.modes[step.Path] = step.Want.Perm
		if now.Kind == tree.Dir {
			return dir.Unlock(name)
		}
		sub, err := dir.Mkdir(name)
		if err == nil {
			err = sub.Chmod(uint32(step.Want.Perm) | 0o700) // before anything private goes in
			sub.Close()
		}
		return err
	case tree.Symlink:
		target, err := w.store.Packs.Read(step.Want.Ref)
		if err != nil {
			return err
		}
		return dir.Symlink(name, target)
	}
	err = dir.WriteFile(name, uint32(step.Want.Perm)&0o777, func(out io.Writer) error { return w.copyWanted(out, step) })
	if err == nil && step.Git && name == "index" && step.Content == nil {
		// git looks twice at a file that is as new as the index. With a newer index it could miss a change to one.
		err = dir.SetTime(name, step.Want.MTime)
	}
	return err
}

// checkRefs fails if writing a file of refs would undo what git has just done, or list a table that is not there.
func (w *writer) checkRefs(dir nofollow.Dir, name string, step Step) error {
	if text, _ := dir.ReadFile(name, maxRead); text != w.present.text(step.Path) {
		return errors.New("git has just changed it; run the undo again")
	}
	if name != reftable.List || filepath.Base(filepath.Dir(step.Path)) != reftable.Dir {
		return nil
	}
	var list strings.Builder
	err := w.copyWanted(&list, step)
	for table := range strings.FieldsSeq(list.String()) {
		if lstat(dir, table).Kind != tree.File {
			return errors.New("one of its tables could not be written")
		}
	}
	return err
}

func (r *Restorer) copyWanted(out io.Writer, step Step) error {
	if step.Content != nil {
		_, err := out.Write(step.Content)
		return err
	}
	return r.store.Packs.Copy(out, step.Want.Ref)
}

// saved reports whether what is at a path now is in the snapshot taken a moment ago.
func (w *writer) saved(path string, now tree.Entry) bool {
	if w.before == nil || now.Kind == tree.Dir {
		return false
	}
	e := w.past.find(w.before.Roots, path)
	// Replacing one hard link changes the other's CTime, and nothing else.
	return e.Kind == now.Kind && e.Size == now.Size && e.MTime == now.MTime && e.Inode == now.Inode && e.Ref != pack.Ref{}
}

// clear makes way for a step. What was not saved is never overwritten, and a folder never deleted: they are renamed.
func (w *writer) clear(dir nofollow.Dir, step Step, now tree.Entry) error {
	name, folder := now.Name, step.Want.Kind == tree.Dir
	switch {
	case now.Kind == tree.None, now.Kind == tree.Dir && (folder || dir.Rmdir(name) == nil), !folder && w.saved(step.Path, now):
		return nil
	case folder && step.checkedOut && w.saved(step.Path, now):
		return dir.Remove(name)
	}
	aside, err := dir.MoveAside(name)
	if err == nil {
		w.plan.Notes = append(w.plan.Notes, fmt.Sprintf("What was at %s is now %s.", w.plan.Snapshot.Short(step.Path), aside))
	}
	return err
}

// remove takes away a file, and the folders that were made for it.
func (w *writer) remove(dir nofollow.Dir, step Step, now tree.Entry) error {
	if now.Stamp != step.Now.Stamp || !w.saved(step.Path, now) {
		return nil // someone has just made it theirs
	}
	if err := dir.Remove(now.Name); err != nil {
		return err
	}
	for path := filepath.Dir(step.Path); w.inProject(path) && w.past.find(w.plan.Snapshot.Roots, path).Kind != tree.Dir; path = filepath.Dir(path) {
		if parent, err := nofollow.Open(filepath.Dir(path)); err == nil {
			_ = parent.Rmdir(filepath.Base(path)) // it fails if there is more in it
			parent.Close()
		}
	}
	return nil
}
