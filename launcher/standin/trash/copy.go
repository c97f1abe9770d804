package trash

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// copyOut copies a file or folder to another file system, whole or not at all.
func copyOut(parent *os.Root, name, to string) error {
	if err := copyEntry(parent, name, to); err != nil {
		return errors.Join(err, os.RemoveAll(to))
	}
	return nil
}

func copyEntry(parent *os.Root, name, to string) error {
	info, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := parent.Readlink(name)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case fs.ModeDir:
		err = copyFolder(parent, name, to)
	case 0:
		err = copyFile(parent, name, to, info)
	default: // a socket or a pipe holds nothing
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func copyFolder(parent *os.Root, name, to string) error {
	dir, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyEntry(dir, entry.Name(), to+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(parent *os.Root, name, to string, listed fs.FileInfo) error {
	from, err := parent.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	if opened, err := from.Stat(); err != nil || !os.SameFile(opened, listed) {
		return fmt.Errorf("%s has just been replaced", name)
	}
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, from)
	return errors.Join(err, f.Sync(), f.Close())
}
