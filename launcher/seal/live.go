package seal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"guard/internal/watch"
	"guard/launcher/seal/survey"
)

// docs/seal.md gives these times to the user.
const (
	// watchAfter spares a short run the watches. The check at exit covers it.
	watchAfter = 200 * time.Millisecond
	// settle lets a program finish writing a file before it is judged.
	settle = 25*time.Millisecond - watch.Gather
	// sweepAfter is how soon after any activity the folders without a watch are looked at.
	sweepAfter = 5 * time.Second
	// pollEvery is for a host that has no watches left.
	pollEvery = time.Second
)

// watcher is the watches of a run, and which of their events matter.
type watcher struct {
	*watch.Watcher
	*bounds
	room int
	// wanted are the paths that were looked for, and the folders, with a slash, in which any name counts.
	wanted map[string]bool
	// grew says that something gained its watch only after it may have been read.
	grew bool
	// partial says that a folder has no watch, and blind that a file which runs later has none.
	partial, blind bool
}

func (w *watcher) add(path string, isDir bool) {
	added, err := w.Add(path, isDir)
	w.grew = w.grew || added
	w.blind = w.blind || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE)
}

// follow watches a name in a folder, or all of them.
func (w *watcher) follow(dir, name string) {
	if w.writable(dir) || w.writable(dir+"/"+name) {
		w.wanted[dir+"/"+name] = true
		w.add(dir, true)
	}
}

// enter watches a folder for new marks while there is room. Installed packages get half of it at most.
func (w *watcher) enter(dir string) {
	if used := w.Len(); used >= w.room || used >= w.room/2 && w.isDependency(dir) {
		w.partial = true
	} else if errors.Is(w.AddArrivals(dir), syscall.ENOSPC) {
		w.partial = true
	}
}

// watch checks in the background, once the run has lasted a moment, until stop is called.
func (c *checker) watch(end func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Add(1)
	timer := time.AfterFunc(watchAfter, func() {
		defer group.Done()
		group.Go(func() {
			if err := c.links.rest(ctx, c.Start); err != nil {
				end(err)
			}
		})
		c.noteOthers()
		if err := c.live(ctx); err != nil {
			end(err)
		}
	})
	return func() {
		if cancel(); !timer.Stop() {
			group.Wait()
		}
	}
}

func (c *checker) live(ctx context.Context) error {
	events := make(chan []watch.Event, 64)
	if w, room, err := watch.New(); err == nil {
		c.watcher = &watcher{Watcher: w, room: room, wanted: map[string]bool{}, bounds: &c.bounds}
		c.survey.Enter = c.watcher.enter
		defer func() {
			c.watcher, c.survey.Enter = nil, nil
			w.Close()
		}()
		go forward(ctx, w, events)
	}
	var sweepDue <-chan time.Time
	var before map[string]survey.Reach
	for next := (todo{sweep: true}); ctx.Err() == nil; next = c.await(ctx, events, &sweepDue) {
		if next.sweep {
			c.survey.Sweep()
		}
		// The last round's folders were too new for their listing to be kept. Listing them now spares the exit that.
		for _, folders := range []map[string]survey.Reach{next.folders, before} {
			for dir, reach := range folders {
				c.survey.Changed(dir, reach)
			}
		}
		before = next.folders
		c.survey.Prune()
		if err := c.round(); err != nil {
			return err
		}
	}
	return nil
}

// todo is what the survey must look at before a round.
type todo struct {
	sweep   bool
	folders map[string]survey.Reach
}

// await returns when a round is due. sweepDue outlasts it, so that a stream of rounds cannot put a sweep off.
func (c *checker) await(ctx context.Context, events <-chan []watch.Event, sweepDue *<-chan time.Time) todo {
	w, next := c.watcher, todo{folders: map[string]survey.Reach{}}
	var due <-chan time.Time
	if w != nil && w.grew {
		w.grew, due = false, time.After(settle)
	}
	if (w == nil || w.blind) && *sweepDue == nil {
		*sweepDue = time.After(pollEvery)
	}
	for {
		select {
		case <-ctx.Done():
			return next
		case <-due:
			return next
		case <-*sweepDue:
			next.sweep, *sweepDue = true, nil
			return next
		case batch := <-events:
			for _, e := range batch {
				if next.sweep = next.sweep || e.Path == ""; (w.matters(e, next.folders) || next.sweep) && due == nil {
					due = time.After(settle)
				}
			}
			if w.partial && *sweepDue == nil {
				*sweepDue = time.After(sweepAfter)
			}
		}
	}
}

// matters reports whether an event calls for a round, and notes the folders that the survey must look at.
func (w *watcher) matters(e watch.Event, changed map[string]survey.Reach) bool {
	path := e.Path + "/" + e.Name
	relist := e.Name == "" || isMark(e.Name) || slices.Contains([]string{"head", "commondir", "objects", "refs"}, strings.ToLower(e.Name)) ||
		!e.IsDir && w.inGitFolder(e.Path) && isSymlink(path)
	if relist {
		changed[e.Path] = max(changed[e.Path], survey.Changes)
	}
	if e.IsDir && e.Name != "" { // it may have been moved here or opened, with anything in it
		changed[path] = survey.All
	}
	return relist || e.IsDir || w.wanted[e.Path+"/"] || w.wanted[path]
}

func forward(ctx context.Context, w *watch.Watcher, events chan<- []watch.Event) {
	for {
		batch, err := w.Read()
		if err != nil {
			return
		}
		select {
		case events <- batch:
		case <-ctx.Done():
		}
	}
}
