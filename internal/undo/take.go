package undo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/internal/undo/scan"
	"guard/internal/undo/scope"
	"guard/internal/undo/tree"
)

const (
	maxCause = 300
	// A record stands in for later ones of the same state for this long, which it loses from its life.
	reuseFor = time.Hour
)

// DefaultLimits are those of a kind of snapshot.
func DefaultLimits(kind Kind) scan.Limits {
	limits := scan.Limits{Patience: math.MaxInt64, Added: 4e9, Store: 10e9}
	if kind == Prompt || kind == Save { // the agent gives up on a hook that takes long
		limits.Patience = 20 * time.Second
	}
	return limits
}

// Request asks for a snapshot.
type Request struct {
	Kind  Kind
	Cause string
	// Scope is untrusted.
	Scope    scope.Scope
	Undoes   string
	Baseline []Root
	// Limits are DefaultLimits if zero.
	Limits scan.Limits
	// Progress, if set, is called now and then while a snapshot takes long.
	Progress func(files, bytes int64)
	// Enter and Linked are passed to the scan.
	Enter  func(nofollow.Dir)
	Linked func(folder string, linked bool)
}

// Take takes a snapshot of p, or returns the last one if that will do. It returns nil if p is empty.
// When ctx ends it keeps what it has. It fails if something that the scope puts at risk could not be kept.
func Take(ctx context.Context, p Project, req Request) (*Snapshot, error) {
	if p.Repo.CommonDir == "" && req.Enter == nil && isEmpty(p.Dir) {
		return nil, nil
	}
	s, err := Open(ctx, p.Store())
	if err != nil {
		return nil, explain(err)
	}
	defer s.Close()
	return s.Take(ctx, p, req)
}

func isEmpty(path string) bool {
	dir, err := nofollow.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, err := dir.List()
	return err == nil && len(names) == 0
}

// Take is the function Take for a store that is open already.
func (s *Store) Take(ctx context.Context, p Project, req Request) (*Snapshot, error) {
	snap := &Snapshot{
		Time: time.Now(), Kind: req.Kind, Cause: hint.Cut(req.Cause, maxCause), Scope: p.confine(req.Scope), Undoes: req.Undoes,
		WorkTree: p.Repo.WorkTree, GitDir: p.Repo.GitDir, Baseline: req.Baseline,
	}
	last := s.readHead()
	next, err := s.scan(ctx, p, req, snap, last)
	if err != nil {
		return nil, explain(err)
	}
	if len(snap.Roots) == 0 || p.Repo.CommonDir == "" && isEmpty(p.Dir) {
		return nil, nil
	}
	if snap.Added, err = s.Packs.Commit(); err != nil {
		return nil, explain(err)
	}
	if next.Trees == last.Trees && s.standsIn(last, snap) {
		if snap.ID = string(last.ID[:]); last.Packs != s.Packs.Fingerprint() {
			s.writeHead(last)
		}
		return snap, nil
	}

	// Even a snapshot that falls short is kept, so that the next one starts further on.
	snap.ID = fmt.Sprintf("%0*x", idLength, rand.Uint32())
	if err := s.writeRecord(*snap); err != nil {
		return nil, explain(err)
	}
	_ = s.Packs.Merge() // the snapshot is safe either way, and the next one tries again
	next.ID = [idLength]byte([]byte(snap.ID))
	s.writeHead(next)
	for _, o := range snap.Omitted {
		if o.Needed && (snap.Kind != Undo || o.Reason != scan.Unreadable) { // an undo renames such a file
			return nil, refusal(snap, o)
		}
	}
	return snap, nil
}

// scan fills in the roots of snap.
func (s *Store) scan(ctx context.Context, p Project, req Request, snap *Snapshot, last head) (head, error) {
	limits := req.Limits
	if limits.Patience == 0 {
		limits = DefaultLimits(req.Kind)
	}
	if limits.Room == nil {
		limits.Room = sync.OnceValues(s.room)
	}
	scanner := scan.New(ctx, scan.Options{
		Packs: s.Packs, Since: time.Unix(0, last.Time), WorkTree: p.Repo.WorkTree, GitDir: p.Repo.GitDir,
		Skip: []string{p.Dirs.State, p.Dirs.Cache}, Scope: snap.Scope, OnlyScope: p.IsHome(), Limits: limits, Enter: req.Enter, Linked: req.Linked,
	})
	defer scanner.Close()
	if req.Progress != nil {
		defer report(func() { req.Progress(scanner.Progress()) })()
	}
	next := head{Time: snap.Time.UnixNano(), Kind: kindBytes(snap.Kind)}
	for i, folder := range p.folders() {
		e, err := scanner.Folder(folder, i > 0, last.tree(i))
		if err != nil {
			return head{}, err
		}
		if next.Trees[i] = e.Ref; e.Kind == tree.Dir {
			snap.Roots = append(snap.Roots, Root{folder, e.Perm, e.Size, e.Ref})
		} else if i == 0 {
			break // the project's folder is gone
		}
	}
	snap.Omitted, snap.MidDeletion = scanner.Omitted(), snap.Kind == Timer && scanner.MetDeletion()
	return next, nil
}

// report calls show four times a second, until stop returns.
func report(show func()) (stop func()) {
	const every = 250 * time.Millisecond
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(every, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			show()
			timer.Reset(every)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// standsIn reports whether the last record, which has the same trees, serves for snap as well.
func (s *Store) standsIn(last head, snap *Snapshot) bool {
	taken := time.Unix(0, last.Time)
	switch {
	case snap.Kind == Save || snap.Kind == Undo: // each has its own scope
		return false
	case snap.Kind == Start && !last.is(Start), snap.Kind == Prompt && (last.is(Save) || last.is(Undo)):
		return false
	case snap.Time.Sub(taken) > reuseFor && snap.Kind != Timer, snap.Time.Sub(taken) > Lifetime/2:
		return false
	}
	return unix.Access(filepath.Join(s.dir, recordsDir, recordName(taken, string(last.ID[:]))), unix.F_OK) == nil
}

func (s *Store) room() (free, reserve int64) {
	var fs unix.Statfs_t
	if err := unix.Statfs(s.dir, &fs); err != nil || fs.Blocks == 0 {
		return 1 << 62, 0 // a write will tell
	}
	size := uint64(fs.Bsize)
	return int64(fs.Bavail * size), int64(min(fs.Blocks*size/50, 500e6))
}

const freeSpace = "Ask the user to free some disk space, then try again."

func explain(err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return hint.Errorf(freeSpace, "%s: %w", scan.DiskFull, err)
	}
	return err
}

func refusal(snap *Snapshot, o scan.Omission) error {
	next := "Show the user the whole command and ask them to run it in another terminal."
	switch o.Reason {
	case scan.DiskFull:
		next = freeSpace
	case scan.Unreadable:
		next = "Make it readable with chmod, then try again. If it is another user's, ask the user to remove it."
	case scan.TooSlow:
		next = "Try again: the next snapshot carries on from this one. Or name fewer files."
	}
	return hint.Errorf(next, "cannot save %s first: %s", snap.Short(o.Path), o.Reason)
}
