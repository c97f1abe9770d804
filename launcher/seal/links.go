package seal

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/launcher/seal/hardlink"
)

const (
	// manyLinks take long enough to copy that the user is told.
	manyLinks     = 100
	progressEvery = time.Second
	// sampledObjects is how many of each folder's entries in .git/objects stand for all. Two are info and pack.
	sampledObjects = 4
)

// isPackageStore knows the folders in which an install shows, so that every launch looks at them.
func isPackageStore(path string) bool {
	name := filepath.Base(path)
	return (name == "node_modules" || name == "site-packages") && !strings.Contains(filepath.Dir(path), "/node_modules") || name == ".pnpm" || name == ".bun"
}

// links unshares the project's hard-linked files. Most are found before the command starts, by looks that are taken anyway.
type links struct {
	bounds
	finder hardlink.Finder
	// walked is closed once finder has the first snapshot's word.
	walked chan struct{}
}

func newLinks(b bounds) *links {
	b.Areas = slices.Clone(b.Areas) // the checker changes its own
	l := &links{bounds: b, walked: make(chan struct{})}
	l.finder.Wanted = func(path string, _ *nofollow.Stat) bool { return !l.ShareLinks && l.ours(path) }
	return l
}

// listed looks at each folder that the survey lists at launch.
func (l *links) listed(d nofollow.Dir, path string, names []nofollow.Name) {
	if l.finder.Wanted(path, nil) {
		l.finder.Folder(d, path, names)
	}
}

// afterSurvey copies the files that the survey came across.
func (l *links) afterSurvey(marked map[string][]string, say func(format string, args ...any)) error {
	// A local clone links all the objects of a repository, so a few tell.
	for dir := range marked {
		if strings.HasSuffix(dir, "/.git") && l.finder.Tree(context.Background(), dir+"/objects", sampledObjects) {
			l.finder.Tree(context.Background(), dir+"/objects", 0)
		}
	}
	return unshare(l.finder.Shared(), say)
}

// afterSnapshot copies those that the first snapshot came across. It has looked at all but the ignored files.
// The checker must not take the copying for the run's work, so it waits, and then adopts the copies.
func (s *shifts) afterSnapshot(linked map[string]bool, say func(format string, args ...any)) error {
	l := s.c.links
	defer close(l.walked)
	l.finder.Linked = linked
	for dir, has := range linked {
		if has {
			l.finder.Open(dir, 0)
		}
	}
	paths := l.finder.Shared()
	if len(paths) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopWatch()
	defer s.startWatch()
	err := unshare(paths, say)
	if s.over { // nothing is adopted yet
		return err
	}
	return errors.Join(err, s.c.adopt())
}

func unshare(paths []string, say func(format string, args ...any)) error {
	if len(paths) == 0 {
		return nil
	} else if len(paths) >= manyLinks {
		say("copying %d files that are hard-linked from outside the project, once, so that a write here cannot reach the other copies", len(paths))
	}
	var done atomic.Int64
	result := make(chan error)
	go func() { result <- hardlink.Unshare(context.Background(), paths, &done) }()
	for progress := time.Tick(progressEvery); ; {
		select {
		case <-progress:
			say("copied %d of %d", done.Load(), len(paths))
		case err := <-result:
			return explainUnshare(err)
		}
	}
}

// rest finds what the launch had no time for: an ignored file in an unchanged folder that has gained a name elsewhere.
// It leaves alone what the run has touched, since a program may have that open.
func (l *links) rest(ctx context.Context, start time.Time) error {
	select {
	case <-ctx.Done():
		return nil
	case <-l.walked:
	}
	finder := hardlink.Finder{Linked: l.finder.Linked, Wanted: func(path string, st *nofollow.Stat) bool {
		return l.finder.Wanted(path, st) && (st == nil || nofollow.Before(st, start))
	}}
	for _, root := range l.roots() {
		if finder.Wanted(root.Path, nil) {
			finder.Tree(ctx, root.Path, 0)
		}
	}
	return explainUnshare(hardlink.Unshare(ctx, finder.Shared(), new(atomic.Int64)))
}

func explainUnshare(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return nil
	}
	return hint.Errorf("Free some space, or set `unshare-links: false` in a preset to leave such files shared.",
		"cannot copy a file that is hard-linked from outside the project: %w", err)
}
