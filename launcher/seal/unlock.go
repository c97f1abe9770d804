package seal

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/presets"
)

// unlocked is a folder whose mode guard has changed, with the mode that it had.
type unlocked struct {
	path string
	mode uint32
	// byRun says that it may have got that mode during the run.
	byRun bool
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
	c.unlocked = append(c.unlocked, unlocked{path, uint32(st.Mode), !nofollow.Before(&st, c.Start)})
	return true
}

// keepOpen leaves open each folder that the run has closed on the way to a file of restrictions.
func (c *checker) keepOpen(path string) {
	way := append(presets.LinksTo(path), presets.Link{Path: presets.Real(path)})
	c.unlocked = slices.DeleteFunc(c.unlocked, func(u unlocked) bool {
		hides := u.byRun && u.mode&0o500 != 0o500 && slices.ContainsFunc(way, func(l presets.Link) bool { return presets.Within(l.Path, u.path) })
		if hides {
			c.say("opened %s again, since its mode hid the rules in %s", hint.Line(c.show(u.path)), hint.Line(c.show(path)))
		}
		return hides
	})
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
