package seal

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// unlocked is a folder whose mode guard has changed, with the mode that it had.
type unlocked struct {
	path string
	mode uint32
}

// closedFolder opens a folder that the survey cannot list. While the run goes on, most are only watched until they open.
func (c *checker) closedFolder(path string, marked bool) (tryAgain bool) {
	if (marked || c.ending) && c.unlock(path) {
		return true
	} else if c.watcher != nil {
		c.watcher.follow(filepath.Dir(path), filepath.Base(path))
	}
	return c.watcher != nil
}

// unlock gives the owner the use of a folder until the run ends. A mode that hides a file from guard need not hide it from git.
func (c *checker) unlock(path string) bool {
	var st unix.Stat_t
	if !c.writable(path) || unix.Lstat(path, &st) != nil || st.Mode&0o700 == 0o700 || chmodDir(path, uint32(st.Mode)|0o700) != nil {
		return false
	}
	c.unlocked = append(c.unlocked, unlocked{path, uint32(st.Mode)})
	return true
}

// chmodDir sets the mode of a folder, whatever it is now, and follows no symlink.
func chmodDir(path string, mode uint32) error {
	d, err := nofollow.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		var parent nofollow.Dir
		if parent, err = nofollow.Open(filepath.Dir(path)); err != nil {
			return err
		}
		defer parent.Close()
		if err = parent.Unlock(filepath.Base(path)); err == nil {
			d, err = parent.Sub(filepath.Base(path))
		}
	}
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Chmod(mode & 0o7777)
}

func (c *checker) relock() error {
	for _, u := range slices.Backward(c.unlocked) {
		if err := chmodDir(u.path, u.mode); err != nil && !nofollow.Missing(err) {
			return err
		}
	}
	return nil
}
