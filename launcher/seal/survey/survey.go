// Package survey finds the folders that hold certain names, in trees that someone hostile is changing.
//
// It remembers each folder between runs, and lists one again only if its inode or change time differs.
// No process in a sandbox can set either.
package survey

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/presets"
)

// Root is a tree to survey, down to Depth folders below it.
type Root struct {
	Path  string
	Depth int
}

// Options are what to look for, and where.
type Options struct {
	Roots []Root
	// Skip reports the folders never to enter.
	Skip func(path string) bool
	// Whole reports the folders whose children are entered, however deep they lie.
	Whole func(path string) bool
	// Marks picks the names to remember from a folder's.
	Marks func(path string, names []nofollow.Name) []string
	// Recipe is one line that differs whenever Marks would pick other names, or Listed do something else.
	Recipe string
	// Near reports the folders that Quick must look at, however deep they lie.
	Near func(path string) bool
	// Listed is told of each listing that Quick makes. A folder that is listed later is left for the next Quick to tell of.
	Listed func(d nofollow.Dir, path string, names []nofollow.Name)
	// Unlock is asked to make a folder readable.
	Unlock func(path string, marked bool) bool
	// Enter, if set, is called before a folder is looked at.
	Enter func(path string)
}

// Survey is what is known of the trees. It is for one goroutine at a time.
type Survey struct {
	Options
	// Partial says that Quick left folders out, and no Sweep has followed.
	Partial bool

	folders map[string]*folder
	marked  map[string][]string
	dirty   bool
	started bool // Quick has returned
	spare   int  // how many more names Quick may list without need

	path string
	file *os.File
	rest *bufio.Reader // the folders not loaded yet
}

type folder struct {
	stamp    stamp
	marks    []string
	children []string
	near     bool // Quick looks at it
	again    bool // Listed has not been told of its names
	empty    bool
	fresh    bool // it was missing or empty when the run began
}

// stamp is zero where it would not show a further change.
type stamp struct{ inode, changed uint64 }

func stampOf(st *unix.Stat_t) stamp { return stamp{st.Ino, uint64(st.Ctim.Nano())} }

// spareNames is how much of a project is listed at each launch, changed or not.
const spareNames = 256

// Reach is how far a look goes below a folder.
type Reach int

// The reaches.
const (
	quick   Reach = iota // below an unchanged folder, only the near ones
	Changes              // all of each child that has changed
	All
)

// Quick looks at the shallow, marked and near folders, and at all below them that has changed.
// So its cost does not grow with the project, but for the first time.
func (s *Survey) Quick() {
	s.spare = spareNames
	s.visitRoots(quick)
	s.started, s.spare = true, 0
}

// Sweep looks at every folder.
func (s *Survey) Sweep() {
	s.started, s.Partial = true, false
	s.loadRest()
	clear(s.marked)
	s.visitRoots(All)
}

// Changed looks at one folder, and below it.
func (s *Survey) Changed(path string, how Reach) {
	for errors.Is(unix.Lstat(path, new(unix.Stat_t)), fs.ErrPermission) { // Unlock is to hear of the folder in the way
		path = filepath.Dir(path)
	}
	left := -1
	for _, root := range s.Roots {
		if presets.Within(path, root.Path) {
			left = max(left, root.Depth-strings.Count(path[len(root.Path):], "/"))
		}
	}
	if f := s.folders[path]; f != nil && how == Changes {
		f.stamp = stamp{} // a file server's clock may hide the change
	}
	if left >= 0 || s.Whole(path) || s.Whole(filepath.Dir(path)) {
		s.visit(path, left, how)
	}
}

// Prune forgets the marks of the folders that were removed or moved since the last Sweep.
func (s *Survey) Prune() {
	for path := range s.marked {
		if d, err := nofollow.Open(path); err == nil {
			d.Close()
		} else if nofollow.Missing(err) {
			delete(s.marked, path)
		}
	}
}

// Marked returns the marks of each folder that has any.
func (s *Survey) Marked() map[string][]string { return s.marked }

// Fresh reports whether a folder was missing or empty when the run began.
func (s *Survey) Fresh(path string) bool { return s.folders[path] != nil && s.folders[path].fresh }

func (s *Survey) visitRoots(how Reach) {
	for _, root := range s.Roots {
		s.visit(root.Path, root.Depth, how)
	}
}

// visit has no need to fear symlinks on the way: it came through each parent, and a listing follows none.
func (s *Survey) visit(path string, left int, how Reach) {
	if s.Skip(path) {
		return
	}
	if s.Enter != nil {
		s.Enter(path)
	}
	var st unix.Stat_t
	err := unix.Lstat(path, &st)
	if err != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
		delete(s.marked, path)
		return
	}
	f := s.folders[path]
	if f == nil {
		s.loadRest()
		if f = s.folders[path]; f == nil {
			f = &folder{fresh: s.started}
			s.folders[path] = f
		}
	}
	f.fresh = f.fresh || s.started && f.empty
	now := stampOf(&st)
	changed := f.stamp != now || f.again && how == quick
	if changed || s.spare > 0 && !strings.Contains(path, "/.git") {
		if !nofollow.Before(&st, time.Now()) {
			now = stamp{}
		}
		s.list(path, f, now, left)
	}
	if delete(s.marked, path); len(f.marks) > 0 {
		s.marked[path] = f.marks
	}
	if left <= 0 && s.Whole(path) {
		left = 1
	}
	if left <= 0 {
		return
	}
	for _, name := range f.children {
		child := path + "/" + name
		switch known := s.folders[child]; {
		case how == All, how == quick && (changed || known != nil && known.near):
			s.visit(child, left-1, how)
		case how == quick:
			s.Partial = s.Partial || !s.Skip(child)
		case known == nil || unix.Lstat(child, &st) != nil || known.stamp != stampOf(&st):
			s.visit(child, left-1, All) // a move changes nothing below the folder that moves
		}
	}
}

func (s *Survey) list(path string, f *folder, now stamp, left int) {
	d, err := openSearchable(path)
	if errors.Is(err, fs.ErrPermission) && s.Unlock(path, len(f.marks) > 0 || slices.Contains(s.Roots, Root{path, left})) {
		d, err = openSearchable(path)
		now = stamp{}
	}
	var names []nofollow.Name
	if err == nil {
		defer d.Close()
		names, err = d.List()
	}
	if err != nil {
		f.stamp, s.Partial = stamp{}, s.Partial || !s.started
		return
	}
	s.spare -= len(names) + 8 // opening costs about as much as that many names
	f.children = nil
	for _, n := range names {
		if n.MaybeDir {
			f.children = append(f.children, n.Name)
		}
	}
	if !s.started {
		s.Listed(d, path, names)
	}
	s.dirty = s.dirty || f.stamp != now || f.again != s.started
	f.stamp, f.marks, f.again, f.empty = now, s.Marks(path, names), s.started, len(names) == 0
}

// openSearchable fails for a folder whose names can be listed but not used.
func openSearchable(path string) (nofollow.Dir, error) {
	d, err := nofollow.Open(path)
	if err == nil {
		if err = d.Lstat(".", new(nofollow.Stat)); err != nil {
			d.Close()
		}
	}
	return d, err
}
