package trash

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// copyOut copies a file or folder to another file system, whole or not at all.
func copyOut(parent nofollow.Dir, name, to string) error {
	if err := copyEntry(parent, name, to); err != nil {
		return errors.Join(&fs.PathError{Op: "copy", Path: name, Err: err}, os.RemoveAll(to))
	}
	return nil
}

func copyEntry(parent nofollow.Dir, name, to string) error {
	var stat nofollow.Stat
	err := parent.Lstat(name, &stat)
	if err != nil {
		return err
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		target, err := parent.Readlink(name)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case unix.S_IFDIR:
		if err = os.Mkdir(to, 0o700); err == nil {
			copyAttributes(parent, name, to)
			err = each(parent, name, func(dir nofollow.Dir, child string) error { return copyEntry(dir, child, to+"/"+child) })
		}
	case unix.S_IFREG:
		if err = copyFile(parent, name, to); err == nil {
			copyAttributes(parent, name, to)
		}
	case unix.S_IFIFO:
		err = unix.Mkfifo(to, 0o600)
	default: // a socket holds nothing, but each entry of the trash needs a file
		err = os.WriteFile(to, nil, 0o600)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, fs.FileMode(stat.Mode).Perm()), os.Chtimes(to, time.Unix(stat.Atim.Unix()), time.Unix(stat.Mtim.Unix())))
}

func copyFile(parent nofollow.Dir, name, to string) error {
	from, err := parent.File(name)
	if err != nil {
		return err
	}
	defer from.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, from)
	return errors.Join(err, f.Sync(), f.Close())
}

// copyAttributes copies the extended attributes that a user can set, as far as both file systems have them.
func copyAttributes(parent nofollow.Dir, name, to string) {
	from, err := unix.Openat(int(parent), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(from)
	buffer := make([]byte, 64<<10) // Linux's limit for the list, and for a value
	size, _ := unix.Flistxattr(from, buffer)
	for key := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		if size, err := unix.Fgetxattr(from, key, buffer); err == nil && strings.HasPrefix(key, userAttribute) {
			_ = unix.Setxattr(to, key, buffer[:size], 0)
		}
	}
}

func removeAll(parent nofollow.Dir, name string) error {
	var stat nofollow.Stat
	if err := parent.Lstat(name, &stat); err != nil {
		return err
	} else if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return parent.Remove(name)
	}
	_ = parent.Unlock(name) // it may be open enough as it is
	if err := each(parent, name, removeAll); err != nil {
		return err
	}
	return parent.Rmdir(name)
}

// each visits the entries of a folder in parent.
func each(parent nofollow.Dir, name string, visit func(dir nofollow.Dir, child string) error) error {
	dir, err := parent.Sub(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	children, err := dir.List()
	for _, child := range children {
		if err := visit(dir, child.Name); err != nil {
			return err
		}
	}
	return err
}
