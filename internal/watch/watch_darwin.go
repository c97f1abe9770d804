package watch

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// Watcher is a set of watches. Each holds a descriptor.
type Watcher struct {
	queue  int
	mu     sync.Mutex
	paths  map[int]string
	open   map[string]int
	closed bool
}

// New starts a Watcher, and says how many folders it may take. The proxy needs descriptors too.
func New() (w *Watcher, room int, err error) {
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return nil, 0, err
	}
	queue, err := unix.Kqueue() // a child does not inherit it
	if err != nil {
		return nil, 0, os.NewSyscallError("kqueue", err)
	}
	w = &Watcher{queue: queue, paths: map[int]string{}, open: map[string]int{}}
	if err := w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD | unix.EV_CLEAR}); err != nil {
		return nil, 0, errors.Join(err, unix.Close(queue))
	}
	return w, int(min(files.Cur/4, 4096)), nil
}

func (w *Watcher) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(w.queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

// Add watches what is at path now, and reports whether that is news. It must not race with Close.
func (w *Watcher) Add(path string, _ bool) (added bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if fd, ok := w.open[path]; ok {
		var was, is unix.Stat_t
		if unix.Fstat(fd, &was) == nil && unix.Lstat(path, &is) == nil && was.Dev == is.Dev && was.Ino == is.Ino {
			return false, nil
		}
		w.drop(fd)
	}
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, err
	}
	const notes = unix.NOTE_WRITE | unix.NOTE_EXTEND | unix.NOTE_ATTRIB | unix.NOTE_DELETE | unix.NOTE_RENAME
	if err := w.change(unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: notes}); err != nil {
		return false, errors.Join(err, unix.Close(fd))
	}
	w.paths[fd], w.open[path] = path, fd
	return true, nil
}

// AddArrivals watches a folder for new names.
func (w *Watcher) AddArrivals(dir string) error {
	_, err := w.Add(dir, true)
	return err
}

// AddOnce cannot be done here: FSEvents needs cgo, and kqueue a descriptor for every file.
func (w *Watcher) AddOnce(nofollow.Dir) error { return errors.ErrUnsupported }

func (w *Watcher) drop(fd int) {
	delete(w.open, w.paths[fd])
	delete(w.paths, fd)
	_ = unix.Close(fd)
}

// Read waits for events. It fails once the Watcher is closed, and then frees the descriptors.
func (w *Watcher) Read() ([]Event, error) {
	var buffer [256]unix.Kevent_t
	n, err := unix.Kevent(w.queue, nil, buffer[:], nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		for fd := range w.paths {
			w.drop(fd)
		}
		return nil, errors.Join(os.ErrClosed, unix.Close(w.queue))
	} else if errors.Is(err, unix.EINTR) {
		return nil, nil
	}
	var events []Event
	for _, event := range buffer[:max(n, 0)] {
		if path, ok := w.paths[int(event.Ident)]; ok {
			events = append(events, Event{Path: path})
			if event.Fflags&unix.NOTE_DELETE != 0 {
				w.drop(int(event.Ident))
			}
		}
	}
	return events, err
}

// Close ends the watches.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	_ = w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
}
