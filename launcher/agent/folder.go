package agent

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/launcher/login"
	"guard/launcher/run"
	"guard/presets"
)

// folder is the agent's config folder for one project. Runs share it and can write to it, so the
// supervisor touches it only through an os.Root, and each launch builds it again.
type folder struct{ *os.Root }

// prepare builds the folder. Locks and records lie beside it, out of the sandbox's reach.
func (c *config) prepare(r *run.Run) (*folder, error) {
	if err := os.Chmod(c.own, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.own)
	if err != nil {
		return nil, err
	}
	r.Defer(root.Close)
	own := &folder{root}
	turn, err := lock(c.own+".launch", syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	// While another run is live, its working files must stay.
	if alone, err := lock(c.own+".runs", syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		if err := errors.Join(own.clear(c.lasting()), alone.Close()); err != nil {
			return nil, err
		}
	}
	live, err := lock(c.own+".runs", syscall.LOCK_SH)
	if err != nil {
		return nil, err
	}
	if err := c.guardHistory(r, live); err != nil {
		return nil, errors.Join(err, live.Close())
	}
	for _, l := range c.links {
		if err := own.link(l, c.policy); err != nil {
			return nil, err
		}
	}
	return own, c.writeSettings(own)
}

func lock(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), how); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// lasting returns the patterns of the names that are not cleared.
func (c *config) lasting() []string {
	names := slices.Clone(c.kept)
	for _, file := range c.files {
		names = append(names, file.name)
	}
	return names
}

// clear removes all but the real files and folders that match a pattern, or lie on the way to one.
func (f *folder) clear(patterns []string) error {
	return fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		plain := entry.IsDir() || entry.Type().IsRegular()
		if plain && slices.ContainsFunc(patterns, func(p string) bool { ok, _ := filepath.Match(p, name); return ok }) {
			return skip(entry)
		} else if entry.IsDir() && slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(p, name+"/") }) {
			return f.Chmod(name, 0o700)
		} else if err := f.remove(name); err != nil {
			return err
		}
		return skip(entry)
	})
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// remove is RemoveAll for folders that may have been made read-only.
func (f *folder) remove(name string) error {
	if f.RemoveAll(name) == nil {
		return nil
	}
	_ = fs.WalkDir(f.FS(), name, func(name string, entry fs.DirEntry, err error) error { // RemoveAll reports what is left
		if err == nil && entry.IsDir() {
			return f.Chmod(name, 0o700)
		}
		return err
	})
	return f.RemoveAll(name)
}

// replace puts what create makes in place of name, in one step, since another run may be reading it.
func (f *folder) replace(name string, create func(draft string) error) error {
	if dir := filepath.Dir(name); dir != "." {
		for _, parent := range []string{filepath.Dir(dir), dir} {
			if info, err := f.Lstat(parent); err == nil && !info.IsDir() {
				_ = f.Remove(parent) // MkdirAll reports it
			}
		}
		if err := f.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if info, err := f.Lstat(name); err == nil && info.IsDir() {
		if err := f.remove(name); err != nil {
			return err
		}
	}
	draft := ".guard-" + rand.Text()
	if err := create(draft); err != nil {
		return err
	}
	return f.Rename(draft, name)
}

func (f *folder) link(l link, policy *presets.Policy) error {
	target := presets.Real(l.target)
	if _, err := os.Lstat(target); err != nil || !l.ungranted && !policy.Readable(target) {
		return nil //nolint:nilerr // the user has no such file
	} else if now, _ := f.Readlink(l.name); now == target {
		return nil
	}
	return f.replace(l.name, func(draft string) error { return f.Symlink(target, draft) })
}

func (f *folder) write(name string, data []byte) error {
	return f.replace(name, func(draft string) error { return f.WriteFile(draft, data, 0o600) })
}

func (f *folder) writeLogin(inside login.Inside) error {
	if inside.Credentials == nil {
		return f.remove(inside.File)
	}
	return f.write(inside.File, inside.Credentials)
}

func (f *folder) writeDocument(name string, doc document) error {
	data, err := encode(name, doc)
	if err != nil {
		return err
	}
	return f.write(name, data)
}
