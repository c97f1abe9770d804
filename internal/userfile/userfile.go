// Package userfile changes a file that the user also edits by hand, such as a dotfile.
// It trusts the path, and follows its symlinks.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/presets"
)

const (
	maxSize  = 16 << 20
	patience = 30 * time.Second
)

// Read returns a file's content, which is nil only if there is no file.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return nil, fmt.Errorf("%s is not a regular file of at most %d MB", path, maxSize>>20)
	}
	return os.ReadFile(path)
}

// Same reports whether two results of Read are equal. A missing file differs from an empty one.
func Same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// Edit replaces a file's content, in one step, with what change makes of it. Nil stands for no file.
// Edits of one file take turns. The file keeps its mode and owner, and a symlink to it stays one.
func Edit(path string, change func(old []byte) ([]byte, error)) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	path = presets.Real(path)
	dir, err := lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	old, err := Read(path)
	if err != nil {
		return err
	}
	text, err := change(old)
	switch {
	case err != nil || Same(old, text):
		return err
	case text == nil:
		return os.Remove(path)
	}
	if err := replace(path, text); err != nil {
		return hint.Errorf("Make it writable, or make the change where it is managed.", "cannot change %s: %w", path, err)
	}
	return nil
}

// Replace is Edit for a change that was worked out beforehand. It fails if the file no longer holds old.
func Replace(path string, old, text []byte) error {
	return Edit(path, func(now []byte) ([]byte, error) {
		if !Same(now, old) {
			return nil, hint.Errorf("Run the command again.", "%s was changed meanwhile, and is left as it is", path)
		}
		return text, nil
	})
}

// lock takes the folder, since a lock on the file would not outlast its replacement.
func lock(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// Any other error is that of a file system without locks.
	for start := time.Now(); errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			dir.Close()
			return nil, fmt.Errorf("another program keeps %s locked", path)
		}
	}
	return dir, nil
}

func replace(path string, text []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".guard-draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if info, missing := os.Stat(path); missing == nil {
		owner := info.Sys().(*syscall.Stat_t)
		_ = draft.Chown(int(owner.Uid), int(owner.Gid)) // only root can, and only root needs to
		err = errors.Join(unix.Access(path, unix.W_OK), draft.Chmod(info.Mode().Perm()))
	}
	_, writeErr := draft.Write(text)
	if err := errors.Join(err, writeErr, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
