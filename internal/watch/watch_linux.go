package watch

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// Watcher is a set of watches.
type Watcher struct {
	fd     int
	file   *os.File
	buffer []byte
	mu     sync.Mutex
	paths  map[int]string
}

// New starts a Watcher, and says how many folders it may take. Editors and dev servers need the rest.
func New() (w *Watcher, room int, err error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, 0, os.NewSyscallError("inotify_init1", err)
	}
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	most, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	w = &Watcher{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), buffer: make([]byte, 64<<10), paths: map[int]string{}}
	return w, max(most, 8192) / 8, nil
}

// Add watches what is at path now, and reports whether that is news. It must not race with Close.
func (w *Watcher) Add(path string, isDir bool) (added bool, err error) {
	// A file is watched itself, since it can be written through a hard link in another folder.
	mask := uint32(unix.IN_MODIFY | unix.IN_CLOSE_WRITE)
	if isDir {
		mask = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR
	}
	return w.add(path, mask|unix.IN_ATTRIB|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
}

func (w *Watcher) add(path string, mask uint32) (added bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id, err := unix.InotifyAddWatch(w.fd, path, mask)
	if err != nil {
		return false, err
	}
	_, known := w.paths[id]
	w.paths[id] = path
	return !known, nil
}

// AddOnce watches for the first change to an open folder or to any file in it.
func (w *Watcher) AddOnce(dir nofollow.Dir) error {
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	_, err := w.add(dir.Path(), changes|unix.IN_ONESHOT)
	return err
}

// Read waits for events. It fails once the Watcher is closed.
func (w *Watcher) Read() ([]Event, error) {
	n, err := w.file.Read(w.buffer)
	w.mu.Lock()
	defer w.mu.Unlock()
	var events []Event
	for data := w.buffer[:n]; len(data) > 0; {
		id, mask := int(int32(binary.NativeEndian.Uint32(data))), binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
		if mask&unix.IN_IGNORED != 0 {
			delete(w.paths, id)
		} else {
			events = append(events, Event{w.paths[id], unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]), mask&unix.IN_ISDIR != 0})
		}
		data = data[end:]
	}
	return events, err
}

// Close ends the watches. The kernel takes milliseconds over it.
func (w *Watcher) Close() { _ = w.file.Close() }
