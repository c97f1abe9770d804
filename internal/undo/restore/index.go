package restore

import (
	"encoding/hex"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitobj"
	"guard/internal/nofollow"
	"guard/internal/undo/tree"
)

const (
	gitRegular = 0o100644
	gitProgram = 0o100755
	gitSymlink = 0o120000
)

type index struct {
	gitfile.Index
	valid  bool
	names  tree.Paths
	byName map[string][]gitfile.IndexEntry
}

func parseIndex(data string) (x index) {
	x.Index, x.valid = gitfile.ParseIndex(data)
	x.byName = make(map[string][]gitfile.IndexEntry, len(x.Entries))
	for _, e := range x.Entries {
		x.names, x.byName[e.Name] = append(x.names, e.Name), append(x.byName[e.Name], e)
	}
	return x
}

// file is zero for a path that is not tracked, and matches no real file for one in conflict.
func (x index) file(name string) gitobj.File {
	stages := x.byName[name]
	if len(stages) == 0 {
		return gitobj.File{}
	} else if stages[0].Stage() != 0 {
		return gitobj.File{Mode: 1}
	}
	return gitobj.File{Mode: stages[0].Mode(), ID: stages[0].ID()}
}

// files is the tree of a commit. It is nil if that cannot be read.
type files map[string]gitobj.File

func (r *repo) filesOf(commit string) files {
	if commit == "" {
		return files{}
	}
	objects := gitobj.Open(r.common)
	defer objects.Close()
	if all, ok := objects.Files(commit); ok {
		return all
	}
	return nil
}

// leftFile is what a reset would have put at a path. If the commit is out of reach, the index is the best witness.
func (r *repo) leftFile(name string) gitobj.File {
	if r.left() == nil {
		return r.newIndex().file(name)
	}
	return r.left()[name]
}

// isBlob reports whether the file that e describes and copy writes is what git would check out for f.
func isBlob(f gitobj.File, e tree.Entry, copyTo func(io.Writer) error) bool {
	mode := uint32(gitRegular)
	if e.Kind == tree.Symlink {
		mode = gitSymlink
	} else if e.Perm&0o100 != 0 {
		mode = gitProgram
	}
	if f.Mode != mode || e.Kind != tree.File && e.Kind != tree.Symlink {
		return false
	}
	h := gitfile.ObjectHash("blob", len(f.ID), e.Size)
	return copyTo(h) == nil && string(h.Sum(nil)) == f.ID
}

func (r *repo) wasBlob(f gitobj.File, e tree.Entry) bool {
	if isBlob(f, e, func(w io.Writer) error { return r.past.packs.Copy(w, e.Ref) }) {
		return true
	}
	// git may have turned the line endings as it checked the file out.
	text := strings.ReplaceAll(r.past.text(e), "\r\n", "\n")
	shorter := e.Kind == tree.File && int64(len(text)) < e.Size
	e.Size = int64(len(text))
	return shorter && isBlob(f, e, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

func isBlobNow(f gitobj.File, path string, e tree.Entry) bool {
	return isBlob(f, e, func(w io.Writer) error { return copyNow(w, path, e.Kind) })
}

// copyNow writes the content of a file or symlink in the project.
func copyNow(w io.Writer, path string, kind tree.Kind) error {
	dir, err := nofollow.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if kind == tree.Symlink {
		target, err := dir.Readlink(filepath.Base(path))
		if err == nil {
			_, err = io.WriteString(w, target)
		}
		return err
	}
	f, err := dir.File(filepath.Base(path))
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

// reverted reports whether a reset or checkout accounts for a change: git would not have left the file as it was.
func (r *repo) reverted(c change) bool {
	name := r.name(c.path)
	if c.was.Kind == tree.Dir {
		// git removes a folder along with the last tracked file in it, even one that was gone already.
		return c.displaced || c.missing() && c.was.Size == 0 && r.oldIndex().names.Below(name)
	}
	staged, left, stagedNow := r.oldIndex().file(name), r.leftFile(name), r.newIndex().file(name)
	var none gitobj.File
	switch {
	case !r.direct && !c.missing() && !isBlobNow(stagedNow, c.path, c.now):
		return false // a submodule, which the command may not have entered
	case c.displaced:
		return true
	case r.oldIndex().Split: // it does not tell what was tracked
		return c.missing() || left != none && !r.wasBlob(left, c.was)
	case staged == none && left == none: // untracked
		return r.scope.Source && stagedNow != none || c.missing() && r.committed()[name] != none
	case r.scope.Source, c.now.Ref == c.was.Ref && c.now.Perm&0o100 == c.was.Perm&0o100: // git keeps no other mode bit
		return true
	case !r.wasBlob(staged, c.was):
		return true
	}
	return staged != left && (r.moved || stagedNow != staged)
}

// planRemovals takes away the files that the discard itself brought back from git, such as the old name of a
// renamed file. They are no one's newer work: each is exactly a version that git has.
func (r *repo) planRemovals() {
	if !r.direct || !r.sameHead || len(r.snap.Omitted) > 0 {
		return
	}
	names := tree.NewPaths(slices.Collect(maps.Keys(r.left())), r.oldIndex().names)
	inHistory := func(string) bool { return false }
	if r.scope.Source { // from another commit. Staged since is not enough: that may be someone's new file.
		refs, _ := gitobj.Refs(r.common) // fewer refs only mean fewer removals
		objects, tips := gitobj.Open(r.common), slices.Sorted(maps.Values(refs))
		defer objects.Close()
		names = tree.NewPaths(names, r.newIndex().names)
		inHistory = func(name string) bool {
			staged := hex.EncodeToString([]byte(r.newIndex().file(name).ID))
			for blob := range objects.Versions(tips, nil, name) {
				if blob.ID == staged {
					return true
				}
			}
			return false
		}
	}
	for _, name := range names {
		path := r.workTree + "/" + name
		if filepath.Clean(path) != path || r.was(path).Kind == tree.File || r.was(path).Kind == tree.Symlink ||
			!r.reverts.Covers(path) || r.owner(path) != nil {
			continue
		}
		// An ignored file may have been there all along, without being in the snapshot.
		if _, tracked := r.oldIndex().byName[name]; !tracked && r.committed()[name] == (gitobj.File{}) && !r.writtenSince(path) {
			continue
		}
		now := r.present.find(path)
		if !r.hasTwin(path, now) && (isBlobNow(r.left()[name], path, now) || isBlobNow(r.oldIndex().file(name), path, now) ||
			r.scope.Source && isBlobNow(r.newIndex().file(name), path, now) && inHistory(name)) {
			r.add(Step{Path: path, Now: now, Want: r.was(path), checkedOut: true})
		}
	}
}

func (r *repo) writtenSince(path string) bool { return !r.present.find(path).SettledBy(r.snap.Time) }

// hasTwin reports whether the snapshot has a file under another spelling that this file system takes for the same.
func (r *repo) hasTwin(path string, now tree.Entry) bool {
	dir := filepath.Dir(path)
	siblings, _ := r.past.list(r.was(dir))
	return slices.ContainsFunc(siblings, func(e tree.Entry) bool {
		twin := e.Inode == now.Inode || strings.EqualFold(e.Name, now.Name)
		return twin && r.present.find(dir+"/"+e.Name).Inode == now.Inode && r.steps[dir+"/"+e.Name].Path == ""
	})
}

// planIndex restores the staged state of what the command touched, and keeps what has been staged since.
func (r *repo) planIndex() {
	path := r.gitDir + "/index"
	inScope := r.reach != touched || r.scope.Unknown || r.reverting || r.paths.Touches(r.workTree) || r.paths.Covers(path)
	if !inScope || !r.asked() || r.steps[path].Path != "" || r.oldText(path) == r.present.text(path) {
		return
	}
	old, now := r.oldIndex(), r.newIndex()
	step := Step{Label: "the staged state"}
	if r.workTree != r.snap.WorkTree {
		step.Label += " of " + r.snap.Short(r.workTree)
	}
	if !now.valid || r.was(path).Kind == tree.None {
		if step.loss = true; old.valid {
			r.put(path, nil, step)
		}
		return
	}
	var merged []gitfile.IndexEntry
	taken, kept := 0, 0
	for _, name := range tree.NewPaths(old.names, now.names) {
		entries := now.byName[name]
		if !slices.EqualFunc(old.byName[name], entries, gitfile.IndexEntry.Same) {
			if r.restages(name) {
				entries, taken = old.byName[name], taken+1
			} else {
				kept++
			}
		}
		merged = append(merged, entries...)
	}
	partial := old.Split || now.Split || old.Sparse || now.Sparse || old.IDSize != now.IDSize
	switch {
	case taken == 0 && (!partial || !r.direct):
	case !r.sameHead:
		if r.direct || r.reach == whole {
			r.note("What is staged stays as it is, because HEAD has moved since.")
		}
	case kept == 0 || partial || clashes(merged):
		r.put(path, nil, step)
	default:
		r.put(path, gitfile.Index{Entries: merged, IDSize: now.IDSize}.Encode(), step)
	}
}

// restages reports whether a path gets its old entry in the index back.
func (r *repo) restages(name string) bool {
	path := r.workTree + "/" + name
	if r.reach == whole || r.steps[path].Path != "" || r.paths.Has(path) {
		return true
	}
	return r.reverts.Covers(path) && (r.scope.Source || r.newIndex().file(name) == r.leftFile(name))
}

// clashes reports whether a name is both a file and a folder, which git does not allow.
func clashes(entries []gitfile.IndexEntry) bool {
	names := make(tree.Paths, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	return slices.ContainsFunc(names, names.Below)
}
