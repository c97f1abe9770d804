package snapshot

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// maxWatches leaves most of the user's allowance of inotify watches to their editor.
const maxWatches = 8000

// watch waits for the first change in a set of folders. What changed is the scan's to find out.
type watch struct {
	fd      int
	events  *os.File
	count   atomic.Int64
	partial atomic.Bool
}

func newWatch() *watch {
	w := new(watch)
	var err error
	if w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		w.partial.Store(true)
	} else {
		w.events = os.NewFile(uintptr(w.fd), "inotify")
	}
	return w
}

func (w *watch) add(dir nofollow.Dir) {
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	if w.partial.Load() {
		return
	}
	if _, err := unix.InotifyAddWatch(w.fd, dir.Path(), changes|unix.IN_ONESHOT); err != nil || w.count.Add(1) > maxWatches {
		w.partial.Store(true)
	}
}

// wait blocks until a change or the end of ctx. It returns false at once if it could miss one.
func (w *watch) wait(ctx context.Context) bool {
	if w.partial.Load() || w.count.Load() == 0 {
		return false
	}
	defer context.AfterFunc(ctx, func() { _ = w.events.SetReadDeadline(time.Now()) })()
	_, err := w.events.Read(make([]byte, 4096))
	return err == nil
}

func (w *watch) close() {
	if w.events != nil {
		_ = w.events.Close()
	}
}
