package toolchain

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/presets"
)

// content is a file's text, or a link's target.
type content struct{ text, link string }

// placedList names the copies of the last run, so that one goes when the user's file does.
const placedList = "copies"

// place makes the project's cache hold the copies. It writes only those that differ, which is usually none.
func place(dirs presets.Dirs, copies map[string]content) error {
	cache, err := nofollow.Open(dirs.ProjectCache)
	if err != nil {
		return err
	}
	defer cache.Close()
	names := slices.Sorted(maps.Keys(copies))
	list := strings.Join(names, "\x00")
	if old, _ := cache.ReadFile(placedList, maxSettings); old != list {
		for name := range strings.SplitSeq(old, "\x00") {
			if _, wanted := copies[name]; !wanted && fs.ValidPath(name) {
				_ = within(cache, name, nofollow.Dir.Remove) // the sandbox may have removed it
			}
		}
		names, copies[placedList] = append(names, placedList), content{text: list}
	}
	for _, name := range names {
		err := within(cache, name, copies[name].put)
		if err != nil {
			// The sandbox has left something in the way, which must not stop the next run.
			if err = makeWay(dirs.ProjectCache, name); err == nil {
				err = within(cache, name, copies[name].put)
			}
		}
		if err != nil {
			return &fs.PathError{Op: "write", Path: dirs.ProjectCache + "/" + name, Err: err}
		}
	}
	return nil
}

func (c content) put(d nofollow.Dir, name string) error {
	if c.link != "" {
		if target, _ := d.Readlink(name); target == c.link {
			return nil
		}
		return d.Symlink(name, c.link)
	}
	if old, err := d.ReadFile(name, maxSettings); err == nil && old == c.text {
		return nil
	}
	return d.WriteFile(name, 0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, c.text)
		return err
	})
}

// within calls do with the folder of a path below d, which it makes, and the path's last name.
func within(d nofollow.Dir, name string, do func(nofollow.Dir, string) error) error {
	first, rest, deeper := strings.Cut(name, "/")
	if !deeper {
		return do(d, name)
	}
	sub, err := d.Sub(first)
	if errors.Is(err, fs.ErrNotExist) {
		sub, err = d.Mkdir(first)
	}
	if err != nil {
		return err
	}
	defer sub.Close()
	return within(sub, rest, do)
}

// makeWay removes the top folder of a path in the cache.
func makeWay(cache, name string) error {
	top, _, _ := strings.Cut(name, "/")
	return removeTree(path.Join(cache, top), func() bool { return false })
}

// removeTree removes a tree whose folders may be read-only, as Go's module cache is. It gives up once stop says so.
func removeTree(dir string, stop func() bool) error {
	parent, err := nofollow.Open(path.Dir(dir))
	if err != nil {
		return err
	}
	defer parent.Close()
	return removeIn(parent, path.Base(dir), stop)
}

func removeIn(parent nofollow.Dir, name string, stop func() bool) error {
	if stop() {
		return os.ErrDeadlineExceeded
	} else if err := parent.Remove(name); err == nil || errors.Is(err, unix.ENOENT) {
		return nil
	} else if err := parent.Unlock(name); err != nil {
		return err
	}
	d, err := parent.Sub(name)
	if err != nil {
		return err
	}
	defer d.Close()
	entries, err := d.List()
	for _, entry := range entries {
		if err == nil {
			err = removeIn(d, entry.Name, stop)
		}
	}
	if err != nil {
		return err
	}
	return parent.Rmdir(name)
}
