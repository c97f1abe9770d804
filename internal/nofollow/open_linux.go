package nofollow

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func open(path string) (Dir, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: dirFlags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) || errors.Is(err, unix.EINTR) { // some containers filter openat2
		return openByNames(path)
	}
	return Dir(fd), err
}

func openByNames(path string) (Dir, error) {
	const flags = unix.O_PATH | dirFlags // a folder on the way need not be readable
	fd, err := unix.Open("/", flags, 0)
	if err != nil {
		return -1, err
	}
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		parent := Dir(fd)
		fd, err = parent.open(name, flags, 0)
		parent.Close()
		if err != nil {
			return -1, err
		}
	}
	defer Dir(fd).Close()
	return Dir(fd).Sub(".")
}

// chmod goes through a descriptor because fchmodat follows symlinks before Linux 6.6.
func (d Dir) chmod(name string, perm uint32) error {
	fd, err := d.open(name, unix.O_PATH|dirFlags, 0)
	if err != nil {
		return err
	}
	defer Dir(fd).Close()
	return unix.Chmod(Dir(fd).Path(), perm)
}

// Path leads to d for as long as it is open, wherever it is moved.
func (d Dir) Path() string { return "/proc/self/fd/" + strconv.Itoa(int(d)) }

// StampsFolders reports whether d's file system is known to give a folder a new change time whenever its names change.
// FAT, and many network and FUSE file systems, do not.
func (d Dir) StampsFolders() bool {
	const zfs = 0x2fc12fc1
	var fs unix.Statfs_t
	if unix.Fstatfs(int(d), &fs) != nil {
		return false
	}
	switch fs.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}
