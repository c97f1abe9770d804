package seal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/presets/armed"
)

var errMoved = errors.New("the file changed meanwhile")

// judge accepts a changed file, or takes its new parts out. It returns what is there afterwards.
func (c *checker) judge(path string, t target, v *version) *version {
	// An edit that lands while guard is at work gets a fresh look, but a steady stream of them cannot stall it.
	for patience := 3; v != nil; patience-- {
		s := c.suspect(path, t, v)
		if len(s) == 0 {
			if v.Size > 0 || !v.Mode.IsRegular() { // an empty file is being written, and is nothing to go back to
				_ = c.accept(path, t, v) // without a copy there is still what was read
			}
			return v
		}
		left, err := c.takeOut(path, t, v, s, patience > 0)
		if errors.Is(err, errMoved) {
			v = versionAt(path)
			continue
		} else if err != nil && !nofollow.Missing(err) {
			c.errs = append(c.errs, fmt.Errorf("cannot take out the change to %s: %w", c.show(path), err))
		}
		return left
	}
	return nil
}

func (c *checker) takeOut(path string, t target, v *version, s suspects, careful bool) (*version, error) {
	unchanged := func() bool { return !careful || v.equal(versionAt(path)) }
	if !unchanged() {
		return nil, errMoved
	}
	n := notice{path: path, shown: c.show(path), File: t.File, parts: s}
	earlier := c.Known[knownKey(path, t)].latest()
	if earlier != nil && earlier.Mode.IsRegular() && earlier.Source == "" && !earlier.loaded {
		c.say("%s was changed, and guard has no copy to put back: it was too large, or not readable", n.shown)
		if t.Format == armed.Frozen {
			return v, c.accept(path, t, v)
		}
		earlier = nil
	}
	left := c.without(t, v, earlier, s)

	c.unlock(filepath.Dir(path))
	d, err := nofollow.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if err = c.replace(d, t, v, left, n, unchanged); err != nil {
		return nil, err
	} else if left == nil && path == c.Repo.GitDir {
		c.moveGitBack(d)
	}
	return left, nil // not what is there by now, which nobody has judged
}

// replace holds v, puts left in its place, and reports that.
func (c *checker) replace(d nofollow.Dir, t target, v, left *version, n notice, unchanged func() bool) (err error) {
	if v.Mode != fs.ModeIrregular { // a FIFO has nothing to keep
		if n.id, err = c.hold(n.path, t, v, left, n.parts); err != nil {
			// A full disk, or a file too large to copy, must not keep it armed.
			if n.aside, err = c.remove(d, n.path, t); err != nil {
				return err
			}
			unchanged = regardless
		}
	}
	if err = put(d, filepath.Base(n.path), left, unchanged); errors.Is(err, errMoved) {
		return err
	} else if err != nil && n.aside == "" {
		n.aside, _ = c.remove(d, n.path, t) // err tells the user to look
	}
	c.tookOut = true
	c.report(n)
	return err
}

// remove gets a file out of the way without writing to the disk.
func (c *checker) remove(d nofollow.Dir, path string, t target) (aside string, err error) {
	c.unlock(t.site)
	if aside, err = setAside(d, filepath.Base(path), t.site); err != nil {
		aside, err = setAside(d, filepath.Base(path), filepath.Dir(path)) // it may be on another file system
	}
	return c.show(aside), err
}

// without returns a file with its new parts made as they were, and the harmless changes kept.
func (c *checker) without(t target, v, earlier *version, s suspects) *version {
	if earlier != nil && (earlier.Mode == fs.ModeIrregular || earlier.Link != "" && earlier.Link == v.Link) {
		return nil // it is the same symlink, but leads elsewhere now
	}
	if !v.readable() || earlier != nil && !earlier.readable() {
		return earlier
	}
	data, ok := t.Merge(v.content(), earlier.content(), keysOf(s))
	merged := versionOf(v.Mode, data)
	if !ok || len(armed.Except(s, c.parts(t, merged))) < len(s) || len(data) == 0 {
		return earlier
	}
	return merged
}

func keysOf(parts []armed.Part) []string {
	var keys []string
	for _, p := range parts {
		keys = append(keys, p.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// putBack restores a read-only file that was removed or moved away.
func (c *checker) putBack(k *known) {
	d, err := c.makeRoom(k.Path)
	if err == nil {
		defer d.Close()
		if versionAt(k.Path) != nil { // it came back after the pass
			return
		}
		err = put(d, filepath.Base(k.Path), k.latest(), regardless)
	}
	if err != nil {
		k.Keep = false
		c.say("%s was removed, and guard cannot put it back: %v", c.show(k.Path), err)
		return
	}
	c.tookOut = true
	c.report(notice{path: k.Path, shown: c.show(k.Path), File: k.File, removed: true})
}

// moveGitBack returns the project's repository to its place, after a pointer or symlink stood there.
func (c *checker) moveGitBack(workTree nofollow.Dir) {
	for dir := range c.survey.Marked() {
		parent, err := nofollow.Open(filepath.Dir(dir))
		if err != nil {
			continue
		}
		if st := new(nofollow.Stat); parent.Lstat(filepath.Base(dir), st) == nil && st.Ino == c.GitInode {
			_ = unix.Renameat(int(parent), filepath.Base(dir), int(workTree), ".git") // where it is, it is still checked
		}
		parent.Close()
	}
}

// makeRoom opens the folder for a file that is to be written, and gets any folder of the file's name out of the way.
func (c *checker) makeRoom(path string) (nofollow.Dir, error) {
	d, err := c.makeFolder(filepath.Dir(path))
	if name := filepath.Base(path); err == nil && versionAt(path) == nil && d.Lstat(name, new(nofollow.Stat)) == nil && d.Rmdir(name) != nil {
		if _, err = setAside(d, name, c.Project); err != nil {
			d.Close()
		}
	}
	return d, err
}

// makeFolder opens a folder for writing in it, and makes it if need be, unless it is the project itself.
func (c *checker) makeFolder(path string) (nofollow.Dir, error) {
	c.unlock(path)
	d, err := nofollow.Open(path)
	if !nofollow.Missing(err) || c.isTop(path) || !c.writable(filepath.Dir(path)) {
		return d, err
	}
	parent, err := c.makeFolder(filepath.Dir(path))
	if err != nil {
		return parent, err
	}
	defer parent.Close()
	if versionAt(path) != nil {
		if _, err := setAside(parent, filepath.Base(path), c.Project); err != nil {
			return parent, err
		}
	}
	return parent.Mkdir(filepath.Base(path))
}

// setAside renames what cannot be held. It goes to the top of a folder, where nothing runs a file by such a name.
func setAside(d nofollow.Dir, name, folder string) (string, error) {
	to, err := nofollow.Open(folder)
	if err != nil {
		return "", err
	}
	defer to.Close()
	aside := name[:min(len(name), 200)] + "." + rand.Text()[:6] + ".guard-held"
	if err := unix.Renameat(int(d), name, int(to), aside); err != nil {
		return "", err
	}
	return filepath.Join(folder, aside), nil
}

func regardless() bool { return true }

// put replaces or removes a name in one step, if at the last moment it is unchanged.
func put(d nofollow.Dir, name string, v *version, unchanged func() bool) error {
	check := func() error {
		if !unchanged() {
			return errMoved
		}
		return nil
	}
	if v != nil && v.Link == "" {
		return d.WriteFile(name, uint32(v.Mode.Perm()), func(w io.Writer) error { return errors.Join(v.copyTo(w), check()) })
	} else if err := check(); err != nil {
		return err
	} else if v != nil {
		return d.Symlink(name, v.Link)
	} else if err := d.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
