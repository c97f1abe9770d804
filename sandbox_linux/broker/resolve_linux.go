package broker

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// caller keeps the latest caller's /proc/N/fd open, since calls come in long runs and finding it is much of their cost.
// The folder belongs to the thread, not to its number: once the thread has ended it is empty.
type caller struct {
	thread uint32 // 0 while no folder is open
	folder int
}

// descriptor opens the file behind one of the caller's descriptors, as a path only.
func (c *call) descriptor(fd int) (int, error) {
	if fd == unix.AT_FDCWD {
		return c.openProc("cwd", unix.O_PATH)
	}
	open := func() (int, error) {
		return c.own(unix.Openat(c.last.folder, strconv.Itoa(fd), unix.O_PATH|unix.O_CLOEXEC, 0))
	}
	if c.last.thread == c.thread {
		if file, err := open(); err == nil {
			return file, nil
		}
	}
	folder, err := c.openProc("fd", unix.O_PATH)
	if err != nil {
		return -1, err
	}
	// It takes the place of the old folder, which is closed with the call.
	if c.opened = c.opened[:len(c.opened)-1]; c.last.thread != 0 {
		c.opened = append(c.opened, c.last.folder)
	}
	*c.last = caller{c.thread, folder}
	file, err := open()
	if errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	}
	return file, err
}

// resolve opens, as a path only, the file that a name means to the caller. Whatever it is, it can no
// longer change, so the broker judges it by pathOf and acts on it through handle.
func (c *call) resolve(dir int, name string, follow bool) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if !follow {
		how.Flags |= unix.O_NOFOLLOW
	}
	// Here "self" would be the supervisor.
	for _, prefix := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			number, below, _ := strings.Cut(rest, "/")
			if fd, err := strconv.Atoi(number); err == nil && below == "" {
				return c.descriptor(fd)
			} else if err == nil {
				dir, name = fd, "./"+below
			}
		}
	}
	if !strings.HasPrefix(name, "/") {
		base, err := c.descriptor(dir)
		if err != nil {
			return -1, err
		}
		return c.own(unix.Openat2(base, name, how))
	}
	root, err := c.openProc("root", unix.O_PATH)
	if err != nil {
		return -1, err
	}
	how.Resolve |= unix.RESOLVE_IN_ROOT
	for range 100 { // the kernel asks for another try if anything is renamed meanwhile
		if fd, err := c.own(unix.Openat2(root, name, how)); !errors.Is(err, unix.EAGAIN) {
			return fd, err
		}
	}
	return -1, unix.EAGAIN
}

// handle is a name for exactly the file that fd is open on.
func handle(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// ownDescriptors is /proc/self/fd. Without it, paths are unknown and so refused.
var ownDescriptors = sync.OnceValue(func() int {
	folder, _ := unix.Open("/proc/self/fd", unix.O_PATH|unix.O_CLOEXEC, 0)
	return folder
})

// pathOf says where an open file is, or "" if that is not known.
func pathOf(fd int) string {
	var path [unix.PathMax]byte
	n, _ := unix.Readlinkat(ownDescriptors(), strconv.Itoa(fd), path[:])
	return string(path[:max(n, 0)])
}

func inodeOf(fd int) (uint32, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return uint32(stat.Ino), err
}
