package nofollow

import "golang.org/x/sys/unix"

// The kernel refuses O_NOFOLLOW_ANY together with O_NOFOLLOW.
func open(path string) (Dir, error) {
	fd, err := Dir(unix.AT_FDCWD).open(path, dirFlags&^unix.O_NOFOLLOW|unix.O_NOFOLLOW_ANY, 0)
	return Dir(fd), err
}

func (d Dir) chmod(name string, perm uint32) error {
	return unix.Fchmodat(int(d), name, perm, unix.AT_SYMLINK_NOFOLLOW)
}

// StampsFolders reports whether d's file system is known to give a folder a new change time whenever its names change.
func (d Dir) StampsFolders() bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(int(d), &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
