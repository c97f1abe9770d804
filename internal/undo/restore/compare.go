package restore

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/internal/undo"
	"guard/internal/undo/pack"
	"guard/internal/undo/tree"
)

// change is an entry of a snapshot that the project no longer has as it was.
type change struct {
	path     string
	was, now tree.Entry
	// displaced marks one whose place, or whose folder's place, is taken by another kind of thing.
	displaced bool
	// locked marks a folder whose new mode hides what is in it.
	locked bool
}

func (c *change) missing() bool { return c.now.Kind == tree.None }

// difference is the result of comparing one stored folder with the project.
type difference struct {
	changes []change
	dotGits []string
	// untouched says that some file below has not been written or replaced since.
	untouched bool
}

type stored struct {
	path string
	ref  pack.Ref
}

// present looks at the project. Snapshots share most of their folders, so it compares each only once.
type present struct {
	compared map[stored]difference
	texts    map[string]string
}

func newPresent() present { return present{map[stored]difference{}, map[string]string{}} }

// text returns a file's content, or "" for anything else.
func (p present) text(path string) string {
	text, ok := p.texts[path]
	if !ok {
		text, _ = nofollow.ReadFile(path, maxRead)
		p.texts[path] = text
	}
	return text
}

// find returns the entry at an absolute path, without its Ref, or zero.
func (present) find(path string) tree.Entry {
	dir, err := nofollow.Open(filepath.Dir(path))
	if err != nil {
		return tree.Entry{}
	}
	defer dir.Close()
	return lstat(dir, filepath.Base(path))
}

// holdsFile reports whether path is a folder with more than folders below it.
func (p present) holdsFile(path string) bool {
	dir, err := nofollow.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.List()
	return slices.ContainsFunc(names, func(n nofollow.Name) bool { return lstat(dir, n.Name).Kind != tree.Dir || p.holdsFile(path+"/"+n.Name) })
}

func lstat(dir nofollow.Dir, name string) tree.Entry {
	var st nofollow.Stat
	if dir < 0 || dir.Lstat(name, &st) != nil {
		return tree.Entry{}
	}
	return tree.FromStat(name, &st)
}

// compare returns how the project differs from a snapshot, parents first. Newer files are no difference.
func (r *Restorer) compare(snap *undo.Snapshot) (all difference, err error) {
	for _, root := range snap.Roots {
		dir, err := nofollow.Open(root.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return all, hint.Errorf("Make it a readable folder again, or move it away.", "cannot restore into %s, which is no longer a plain folder: %w", root.Path, err)
		} else if err != nil {
			all.changes = append(all.changes, change{path: root.Path, was: root.Entry()})
		}
		d, err := r.compareFolder(dir, root.Path, root.Entry(), false)
		if dir.Close(); err != nil {
			return all, err
		}
		all.add(d)
	}
	return all, nil
}

func (d *difference) add(o difference) {
	d.changes, d.dotGits = append(d.changes, o.changes...), append(d.dotGits, o.dotGits...)
	d.untouched = d.untouched || o.untouched
}

// compareFolder takes a negative dir for a folder that is not there.
func (r *Restorer) compareFolder(dir nofollow.Dir, path string, folder tree.Entry, displaced bool) (difference, error) {
	d, ok := r.present.compared[stored{path, folder.Ref}]
	if ok {
		return d, nil
	}
	entries, err := r.past.list(folder)
	if err != nil {
		return d, err
	}
	for _, was := range entries {
		c := change{path: tree.Join(path, was.Name), was: was, now: lstat(dir, was.Name)}
		c.displaced = displaced || !c.missing() && (c.now.Kind == tree.Dir) != (was.Kind == tree.Dir)
		if was.Name == ".git" {
			d.dotGits = append(d.dotGits, c.path)
		}
		if was.Kind != tree.Dir {
			d.untouched = d.untouched || was.Stamp == c.now.Stamp
			if !was.Unchanged(&c.now) && !sameContent(dir, &c) {
				d.changes = append(d.changes, c)
			}
			continue
		}
		if c.now.Kind != tree.Dir || c.now.Perm != was.Perm {
			d.changes = append(d.changes, c)
		}
		sub := nofollow.Dir(-1)
		if c.now.Kind == tree.Dir {
			if sub, err = dir.Sub(was.Name); err != nil || lstat(sub, ".").Kind == tree.None {
				sub.Close()
				if n := len(d.changes); n > 0 && d.changes[n-1].path == c.path {
					d.changes[n-1].locked = true
				}
				continue
			}
		}
		below, err := r.compareFolder(sub, c.path, was, c.displaced)
		if sub.Close(); err != nil {
			return d, err
		}
		d.add(below)
	}
	r.present.compared[stored{path, folder.Ref}] = d
	return d, nil
}

func sameContent(dir nofollow.Dir, c *change) bool {
	if c.now.Kind != c.was.Kind || c.now.Size != c.was.Size {
		return false
	}
	if c.now.Kind == tree.Symlink {
		target, _ := dir.Readlink(c.was.Name)
		c.now.Ref, _ = pack.Sum(strings.NewReader(target))
	} else if f, err := dir.File(c.was.Name); err == nil {
		c.now.Ref, _ = pack.Sum(f) // what cannot be read differs
		f.Close()
	}
	return c.now.Ref == c.was.Ref && c.now.Perm == c.was.Perm
}

// wiped reports whether the project has lost its repository, or every file, since a snapshot.
func (r *Restorer) wiped(snap *undo.Snapshot) bool {
	if head := snap.GitDir + "/HEAD"; snap.GitDir != "" && r.past.find(snap.Roots, head).Kind != tree.None && r.present.find(head).Kind == tree.None {
		return true
	}
	root := snap.Roots[0]
	entries, _ := r.past.list(root.Entry())
	for _, e := range entries {
		if e.Name != ".git" && r.present.find(root.Path+"/"+e.Name).Kind != tree.None {
			return false
		}
	}
	return len(entries) > 2 // with fewer, one ordinary command looks the same
}
