package snapshot

import (
	"context"
	"sync/atomic"

	"guard/internal/nofollow"
	"guard/internal/watch"
)

// maxWatches leaves most of the user's allowance to their editor.
const maxWatches = 8000

// changes waits for the first change in a set of folders. What changed is the scan's to find out.
type changes struct {
	watcher *watch.Watcher
	room    int
	partial atomic.Bool
	first   chan struct{}
}

func newChanges() *changes {
	c := &changes{first: make(chan struct{})}
	var err error
	if c.watcher, c.room, err = watch.New(); err != nil {
		c.partial.Store(true)
		return c
	}
	go func() {
		defer close(c.first)
		_, _ = c.watcher.Read() // after a failure, too, it is time to look
	}()
	return c
}

func (c *changes) add(dir nofollow.Dir) {
	if !c.partial.Load() && (c.watcher.Len() >= min(c.room, maxWatches) || c.watcher.AddOnce(dir) != nil) {
		c.partial.Store(true)
	}
}

// wait blocks until a change or the end of ctx. It returns false at once if it could miss one.
func (c *changes) wait(ctx context.Context) bool {
	select {
	case <-c.first:
		return true
	default:
		if c.partial.Load() || c.watcher.Len() == 0 {
			return false
		}
	}
	select {
	case <-c.first:
	case <-ctx.Done():
	}
	return true
}

func (c *changes) close() {
	if c.watcher != nil {
		c.watcher.Close()
	}
}
