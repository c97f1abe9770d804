package watch

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// Watcher is a set of watches. It keeps out of Go's poller, which would wake a thread for every event.
type Watcher struct {
	fd int
	// closing becomes readable on Close, which then waits for reading.
	closing  int
	reading  sync.Mutex
	closed   bool
	lastRead time.Time
	buffer   []byte

	mu    sync.Mutex
	paths map[int]string
}

// New starts a Watcher, and says how many folders it may take. Editors and dev servers need the rest.
func New() (w *Watcher, room int, err error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, 0, os.NewSyscallError("inotify_init1", err)
	}
	closing, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, 0, errors.Join(os.NewSyscallError("eventfd", err), unix.Close(fd))
	}
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	most, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return &Watcher{fd: fd, closing: closing, buffer: make([]byte, 64<<10), paths: map[int]string{}}, max(most, 8192) / 8, nil
}

const arrivals = unix.IN_CREATE | unix.IN_MOVED_TO | unix.IN_ONLYDIR

// Add watches what is at path now, and reports whether that is news.
func (w *Watcher) Add(path string, isDir bool) (added bool, err error) {
	// A file is watched itself, since it can be written through a hard link in another folder.
	mask := uint32(unix.IN_MODIFY | unix.IN_CLOSE_WRITE)
	if isDir {
		mask = arrivals | unix.IN_DELETE | unix.IN_MOVED_FROM
	}
	return w.add(path, mask|unix.IN_ATTRIB|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
}

// AddArrivals watches a folder for new names alone, which costs a program that works there far less.
func (w *Watcher) AddArrivals(dir string) error {
	_, err := w.add(dir, arrivals|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	return err
}

// AddOnce watches for the first change to an open folder or to any file in it.
func (w *Watcher) AddOnce(dir nofollow.Dir) error {
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	_, err := w.add(dir.Path(), changes|unix.IN_ONESHOT)
	return err
}

func (w *Watcher) add(path string, mask uint32) (added bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false, os.ErrClosed
	}
	id, err := unix.InotifyAddWatch(w.fd, path, mask)
	if err != nil {
		return false, err
	}
	_, known := w.paths[id]
	w.paths[id] = path
	return !known, nil
}

// Read waits for events. It fails once the Watcher is closed.
func (w *Watcher) Read() ([]Event, error) {
	w.reading.Lock()
	defer w.reading.Unlock()
	for !w.closed {
		ready := []unix.PollFd{{Fd: int32(w.closing), Events: unix.POLLIN}, {Fd: int32(w.fd), Events: unix.POLLIN}}
		if rest := Gather - time.Since(w.lastRead); rest > 0 {
			_, _ = unix.Poll(ready[:1], int(rest.Milliseconds())) // a signal only makes it shorter
		}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return nil, err
		} else if ready[0].Revents != 0 {
			break
		}
		n, err := unix.Read(w.fd, w.buffer)
		if n < len(w.buffer)/2 { // else more are waiting
			w.lastRead = time.Now()
		}
		return w.parse(w.buffer[:max(n, 0)]), err
	}
	return nil, os.ErrClosed
}

func (w *Watcher) parse(data []byte) (events []Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(data) > 0 {
		id, mask := int(int32(binary.NativeEndian.Uint32(data))), binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
		if mask&unix.IN_IGNORED != 0 {
			delete(w.paths, id)
		} else {
			events = append(events, Event{w.paths[id], unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]), mask&unix.IN_ISDIR != 0})
		}
		data = data[end:]
	}
	return events
}

// Close ends the watches.
func (w *Watcher) Close() {
	w.mu.Lock()
	if !w.closed {
		_, _ = unix.Write(w.closing, binary.NativeEndian.AppendUint64(nil, 1)) // the counter is far from full
	}
	w.mu.Unlock()
	w.reading.Lock()
	defer w.reading.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.closed = true
		_ = unix.Close(w.closing)
		closeLater(w.fd)
	}
}

// closeLater leaves the last close to the kernel. That of an inotify descriptor sleeps for several clock ticks, and would
// hold up guard's exit. So fd is sent, with a socket, to that same socket. Nobody can reach either, and the kernel's
// collector of such cycles, which the last close here starts, frees both. If a step fails, this is a plain close.
func closeLater(fd int) {
	if pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
		defer unix.Close(pair[0])
		defer unix.Close(pair[1])
		_ = unix.Sendmsg(pair[0], []byte{0}, unix.UnixRights(fd, pair[1]), nil, 0)
	}
	_ = unix.Close(fd)
}
