package agent

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/launcher/run"
	"guard/presets"
)

// guardHistory has each symlink that a run makes in the shared history taken out, since the plain agent
// would follow it to read or overwrite any file. A mark dates the oldest run that is still to be
// checked, so the next run makes up for one that was killed. live is this run's shared lock.
func (c *config) guardHistory(r *run.Run, live *os.File) error {
	mark, err := os.OpenFile(c.own+".unchecked", os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer mark.Close()
	info, err := mark.Stat()
	if err != nil {
		return err
	}
	r.Defer(func() error {
		defer live.Close()
		turn, err := lock(c.own+".launch", syscall.LOCK_EX)
		if err != nil {
			return err
		}
		defer turn.Close()
		for _, top := range c.history {
			err = errors.Join(err, removeLinks(r, top, info.ModTime()))
		}
		if err == nil && syscall.Flock(int(live.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			_ = os.Remove(mark.Name()) // if it stays, the next check only reaches further back
		}
		return errors.Join(err, live.Close()) // while it is still this run's turn
	})
	return nil
}

func removeLinks(r *run.Run, top string, since time.Time) error {
	if _, err := os.Lstat(top); err != nil || presets.Real(top) != top {
		return nil // it was not granted, or is gone
	}
	if err := os.Chmod(top, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		switch path := filepath.Join(top, name); {
		case err != nil || entry.Type().IsRegular() || unix.Lstat(path, &stat) != nil:
		case entry.IsDir() && stat.Mode&0o700 != 0o700: // or it could hide one
			err = root.Chmod(name, 0o700)
		case entry.Type()&fs.ModeSymlink != 0 && !time.Unix(stat.Ctim.Unix()).Before(since):
			r.SayAtExit("removed the symlink %s, which the agent would follow outside guard", r.Policy.Dirs.Short(path))
			err = root.Remove(name)
		}
		if errors.Is(err, fs.ErrNotExist) { // another agent is at work there
			return nil
		}
		return err
	})
}
