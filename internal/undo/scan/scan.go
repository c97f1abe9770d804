// Package scan copies a project into the store, reading only what has changed.
//
// It trusts nothing in the project. It follows no symlink, opens only regular
// files and folders, and ends when it is told to, whatever it finds.
package scan

import (
	"context"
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
	// Since is when the earlier trees were read.
	Since time.Time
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
	// Linked, if set, is told whether a folder holds a file with several names, where the scan happens to know.
	// It is called from several goroutines.
	Linked func(folder string, linked bool)
}

// Scanner is one scan, of one or more folders.
type Scanner struct {
	Options
	paths, reverts, cleans, repos tree.Paths
	began                         time.Time
	// stamping says that the folders on device get a new stamp whenever their names change.
	stamping bool
	device   uint64

	crew           crew
	hurry, stopped atomic.Bool
	metDeletion    atomic.Bool
	files, bytes   atomic.Int64
	budget         budget
	release        func()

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
		began:   time.Now(),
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
	s.stamping, s.device = dir.StampsFolders(), uint64(st.Dev)
	e := s.folder(&folder{Dir: dir, place: s.top(path, isGitDir)}, tree.FromStat("", &st), old)
	return e, s.failure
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
