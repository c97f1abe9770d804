// Package scan copies a project into the store, reading only what has changed.
//
// It trusts nothing in the project. It follows no symlink, opens only regular
// files and folders, and ends within its limits whatever it finds.
package scan

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"guard/internal/nofollow"
	"guard/internal/undo/pack"
	"guard/internal/undo/scope"
	"guard/internal/undo/tree"
)

// Options describe one scan.
type Options struct {
	Packs *pack.Store
	// Verified is when the earlier trees were read.
	Verified time.Time
	// WorkTree and GitDir are the project's repository, if it has one.
	WorkTree, GitDir string
	// Skip are folders never to enter: guard's own.
	Skip  []string
	Scope scope.Scope
	// OnlyScope leaves out all that Scope does not name.
	OnlyScope bool
	Limits    Limits
	// Enter, if set, is called with each folder before it is listed, from several goroutines.
	Enter func(nofollow.Dir)
}

// Scanner is one scan, of one or more folders.
type Scanner struct {
	Options
	paths, reverts, cleans, repos tree.Paths

	workers            chan struct{}
	hurry, stopped     atomic.Bool
	metDeletion        atomic.Bool
	seen, files, bytes atomic.Int64
	budget             budget
	release            func()

	mu      sync.Mutex
	omitted []Omission
	failure error
}

// New starts the scan's clock. When ctx ends, the scan winds up with what it has.
func New(ctx context.Context, o Options) *Scanner {
	s := &Scanner{
		Options: o,
		paths:   tree.NewPaths(o.Scope.Paths),
		reverts: tree.NewPaths(o.Scope.Reverts),
		cleans:  tree.NewPaths(o.Scope.Cleans),
		repos:   tree.NewPaths(o.Scope.Reverts, o.Scope.Cleans, o.Scope.Refs),
		workers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16)),
	}
	timer := time.AfterFunc(o.Limits.Patience, func() { s.hurry.Store(true) })
	forget := context.AfterFunc(ctx, func() { s.stopped.Store(true) })
	s.release = func() { timer.Stop(); forget() }
	return s
}

// Close stops the scan's clock.
func (s *Scanner) Close() { s.release() }

// Progress returns how many files and bytes have been read. It may be called at any time.
func (s *Scanner) Progress() (files, bytes int64) { return s.files.Load(), s.bytes.Load() }

// justNow is how long a deletion can be between two files.
const justNow = time.Second

// MetDeletion reports whether some folder had lost names only just before it was read.
func (s *Scanner) MetDeletion() bool { return s.metDeletion.Load() }

// Folder stores the folder at path. old is its entry in the last snapshot, or
// zero. The result is zero if the folder is gone.
func (s *Scanner) Folder(path string, isGitDir bool, old tree.Entry) (tree.Entry, error) {
	dir, err := nofollow.Open(path)
	if nofollow.Missing(err) {
		return tree.Entry{}, nil
	} else if err != nil {
		return tree.Entry{}, err
	}
	defer dir.Close()
	var st nofollow.Stat
	if err := dir.Lstat(".", &st); err != nil {
		return tree.Entry{}, err
	}
	e := s.folder(dir, s.top(path, isGitDir), tree.FromStat("", &st), old)
	return e, s.failure
}

// folder stores the open folder that e describes.
func (s *Scanner) folder(dir nofollow.Dir, at place, e, old tree.Entry) tree.Entry {
	if s.Enter != nil && !at.build {
		s.Enter(dir)
	}
	names, err := dir.List()
	if err != nil {
		s.unreadable(&at, at.path, err)
		return tree.Entry{}
	}
	s.enter(&at, dir, names)
	before, err := tree.Read(s.Packs, old)
	if err != nil {
		old = tree.Entry{} // a damaged cache is no cache
	}

	entries := s.entries(dir, &at, names, before)
	if len(entries) < len(before) && time.Since(time.Unix(0, e.MTime)) < justNow {
		s.metDeletion.Store(true)
	}
	if at.ignored && len(entries) == 0 && (!at.doomed || at.build) {
		return tree.Entry{}
	}
	if e.Size = 0; !at.immutable() {
		e.Stamp = tree.Stamp{} // or each lock file that came and went would make a new snapshot
	}
	extra := at.ignored
	for i := range entries {
		e.Size += entries[i].Size
		extra = extra && entries[i].Flags&tree.Extra != 0
	}
	if extra {
		e.Flags |= tree.Extra
	}
	if e.Ref = old.Ref; old.Kind != tree.Dir || !slices.Equal(entries, before) {
		e.Ref, err = tree.Write(s.Packs, entries)
		s.fail(err)
	}
	return e
}

// entries stores the names of one folder, given its last listing.
func (s *Scanner) entries(dir nofollow.Dir, at *place, names []nofollow.Name, before []tree.Entry) []tree.Entry {
	entries := make([]tree.Entry, len(names))
	var wg sync.WaitGroup
	var last []int
	s.seen.Add(int64(len(names)))
	rest := before
	for i, name := range names {
		for len(rest) > 0 && rest[0].Name < name.Name {
			rest = rest[1:]
		}
		var was tree.Entry
		if len(rest) > 0 && rest[0].Name == name.Name {
			was = rest[0]
		}
		switch {
		case at.git && (name.Name == "objects" || name.Name == "pack" || name.Name == "packed-refs"):
			last = append(last, i)
		case name.MaybeDir && s.hire():
			s.inBackground(&wg, dir, at, name, was, &entries[i])
		default:
			entries[i] = s.entry(dir, at, name, &was)
		}
	}
	wg.Wait()
	// git writes an object before the ref that names it, and packs a thing before it removes the loose
	// one. Reading in the opposite order gives a sound repository even while git is at work.
	for _, i := range slices.Backward(last) {
		was := tree.Find(before, names[i].Name)
		entries[i] = s.entry(dir, at, names[i], &was)
	}
	return slices.DeleteFunc(entries, func(e tree.Entry) bool { return e.Kind == tree.None })
}

// hire takes a free worker, if there is one. A small project is done before a thread could start.
func (s *Scanner) hire() bool {
	if s.seen.Load() < 500 {
		return false
	}
	select {
	case s.workers <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *Scanner) inBackground(wg *sync.WaitGroup, dir nofollow.Dir, at *place, name nofollow.Name, old tree.Entry, result *tree.Entry) {
	wg.Go(func() {
		*result = s.entry(dir, at, name, &old)
		<-s.workers
	})
}

// entry stores one name. It returns zero for what is not kept.
func (s *Scanner) entry(dir nofollow.Dir, at *place, name nofollow.Name, old *tree.Entry) tree.Entry {
	if s.stopped.Load() {
		s.omit(at, at.path, TooSlow, s.needed(at, at.path) || s.Scope.Unknown)
		return *old
	}
	// A file that was not ignored last time, under the same rules, is not now.
	var flags tree.Flags
	judged := !name.MaybeDir && (old.Kind == tree.None || old.Flags != 0 || at.newRules || at.ignored)
	if judged {
		var keep bool
		if flags, keep = s.keepFile(at, name.Name); !keep {
			return tree.Entry{}
		}
	}
	var st nofollow.Stat
	if err := dir.Lstat(name.Name, &st); err != nil {
		s.unreadable(at, at.join(name.Name), err)
		return tree.Entry{}
	}
	e := tree.FromStat(name.Name, &st)
	switch {
	case e.Kind == tree.Special:
		return tree.Entry{}
	case e.Kind == tree.Dir:
		return s.subfolder(dir, at, e, *old)
	case name.MaybeDir:
		return s.entry(dir, at, nofollow.Name{Name: name.Name}, old)
	}
	if e.Flags = flags; old.Unchanged(&e, s.Verified) {
		e.Ref = old.Ref
		return e
	}
	return s.file(dir, at, e, old)
}

func (s *Scanner) subfolder(dir nofollow.Dir, parent *place, e, old tree.Entry) tree.Entry {
	at, keep := s.keepFolder(parent, e.Name)
	if at.ignored {
		e.Flags = tree.Ignored
	}
	switch {
	case !keep, s.OnlyScope && !s.needed(&at, at.path) && !s.repos.Touches(at.path):
		return tree.Entry{}
	case at.immutable() && old.Unchanged(&e, s.Verified):
		return old
	case at.depth > maxDepth:
		s.omit(&at, at.path, TooDeep, s.needed(&at, at.path))
		return tree.Entry{}
	case s.hurry.Load() && !s.Scope.Unknown && !s.needed(&at, at.path):
		s.omit(&at, at.path, TooSlow, false)
		return old
	}
	sub, err := dir.Sub(e.Name)
	if err != nil {
		s.unreadable(&at, at.path, err)
		return tree.Entry{}
	}
	defer sub.Close()
	return s.folder(sub, at, e, old)
}

// file stores a new or changed file or symlink.
func (s *Scanner) file(dir nofollow.Dir, at *place, e tree.Entry, old *tree.Entry) tree.Entry {
	path := at.join(e.Name)
	needed := s.neededFile(at, path, e.Flags)
	if s.OnlyScope && !needed && !at.git {
		return tree.Entry{}
	} else if e.Flags&tree.Extra != 0 && !needed {
		if s.hurry.Load() || !s.budget.spare(e.Size) || s.admit(e.Size, false, false) != "" {
			return tree.Entry{}
		}
	} else if why := s.admit(e.Size, needed, at.git); why != "" {
		s.omit(at, path, why, needed || s.Scope.Unknown && why != TooLarge)
		return *old
	}

	var content io.Reader
	if e.Kind == tree.Symlink {
		target, err := dir.Readlink(e.Name)
		if err != nil {
			s.unreadable(at, path, err)
			return tree.Entry{}
		}
		content = strings.NewReader(target)
	} else {
		f, err := dir.File(e.Name)
		if err != nil {
			s.unreadable(at, path, err)
			return tree.Entry{}
		}
		defer f.Close()
		// If it changes from here on, so does its stamp, and the next scan reads it again.
		opened := tree.FromStat(e.Name, &f.Stat)
		opened.Flags, opened.Size = e.Flags, min(opened.Size, 2*e.Size+1<<20) // about what was admitted
		e, content = opened, io.LimitReader(f, opened.Size)
	}
	s.files.Add(1)
	source := &source{Reader: content, scanner: s}
	ref, err := s.Packs.PutFrom(source)
	switch {
	case errors.Is(source.err, context.DeadlineExceeded):
		s.omit(at, path, TooSlow, needed || s.Scope.Unknown)
		return *old
	case source.err != nil:
		s.unreadable(at, path, source.err)
		return *old
	}
	s.fail(err)
	e.Ref = ref
	return e
}

// source tells a failure to read the project from a failure to write the store.
type source struct {
	io.Reader
	scanner *Scanner
	err     error
}

func (r *source) Read(p []byte) (n int, err error) {
	if err = context.DeadlineExceeded; !r.scanner.stopped.Load() {
		n, err = r.Reader.Read(p)
	}
	if r.scanner.bytes.Add(int64(n)); err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// fail ends the scan if the store could not be written.
func (s *Scanner) fail(err error) {
	if err == nil {
		return
	}
	s.stopped.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
}

// immutable reports whether p holds loose objects. Git never changes one in
// place, so while the folder's own stamp holds, none needs a look.
func (p *place) immutable() bool {
	return p.git && len(filepath.Base(p.path)) == 2 && filepath.Base(filepath.Dir(p.path)) == "objects" && !strings.Contains(p.path, "/refs/")
}
