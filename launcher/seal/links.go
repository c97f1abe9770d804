package seal

import (
	"context"
	"path/filepath"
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

// listed looks for hard links in each folder that the survey lists at launch.
func (c *checker) listed(d nofollow.Dir, path string, names []nofollow.Name) {
	if !c.ShareLinks && c.ours(path) {
		c.links.Folder(d, path, names)
	}
}

// unshareAtLaunch copies the hard-linked files that the survey came across.
func (c *checker) unshareAtLaunch(say func(format string, args ...any)) error {
	if c.ShareLinks {
		return nil
	}
	// A local clone links all the objects of a repository, so a few tell.
	ctx := context.Background()
	for dir := range c.survey.Marked() {
		if strings.HasSuffix(dir, "/.git") && c.links.Tree(ctx, dir+"/objects", sampledObjects) {
			c.links.Tree(ctx, dir+"/objects", 0)
		}
	}
	paths := c.links.Shared()
	if len(paths) == 0 {
		return nil
	} else if len(paths) >= manyLinks {
		say("copying %d files that are hard-linked from outside the project, once, so that a write here cannot reach the other copies", len(paths))
	}
	var done atomic.Int64
	result := make(chan error)
	go func() { result <- hardlink.Unshare(ctx, paths, &done) }()
	for progress := time.Tick(progressEvery); ; {
		select {
		case <-progress:
			say("copied %d of %d", done.Load(), len(paths))
		case err := <-result:
			if err != nil {
				return hint.Errorf("Free some space, or set `unshare-links: false` in a preset to leave such files shared.",
					"cannot copy a file that is hard-linked from outside the project: %w", err)
			}
			return nil
		}
	}
}

// unshareRest finds what the launch had no time for: a file in an unchanged folder that has gained a name elsewhere.
// It leaves alone what the run has touched, since a program may have that open.
func unshareRest(ctx context.Context, b *bounds, start time.Time) error {
	links := hardlink.Finder{Wanted: func(path string, st *nofollow.Stat) bool {
		return b.ours(path) && (st == nil || nofollow.Before(st, start))
	}}
	for _, root := range b.roots() {
		if b.ours(root.Path) {
			links.Tree(ctx, root.Path, 0)
		}
	}
	return hardlink.Unshare(ctx, links.Shared(), new(atomic.Int64))
}
