// Package trash moves files that the sandbox could delete to the desktop's trash.
// It trusts no path that it is given, and nothing in the folders that the sandbox can write.
package trash

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// Start offers the trash to the sandbox.
func Start(r *run.Run) error {
	r.Briefing = append(r.Briefing, "`guard trash PATH…` moves files and folders to the user's trash, from where they can be restored.")
	wire.Handle(&r.Calls, wire.Trash, func(_ context.Context, path []byte) (wire.Empty, error) {
		host, entry := outside.Of(r), journal.Entry{Kind: journal.Ran, Source: "trash", Subject: "guard trash " + hint.Word(string(path))}
		err := Put(host, string(path))
		if errors.Is(err, errKept) {
			entry.Rule = "trash.path"
			return wire.Empty{}, outside.Refuse(r, entry, err)
		} else if err == nil {
			r.Record(entry)
		}
		return wire.Empty{}, err
	})
	return nil
}

var errKept = errors.New("cannot go to the trash")

// Put moves one file or folder to the trash. path is as the sandbox sees it, with no symlink before its last name.
func Put(host outside.Host, path string) error {
	path, err := locate(host, path)
	if err != nil {
		return err
	}
	parent, err := openParent(host.Policy, path)
	if err != nil {
		return err
	}
	defer parent.Close()
	if _, err := parent.Lstat(filepath.Base(path)); err != nil {
		return err
	}
	home := homeBin(host)
	if err := home.prepare(host); err != nil {
		return err
	}
	if err := home.take(path, func(to string) error { return rename(parent, filepath.Base(path), to) }); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	for _, b := range volumeBins(path) {
		if b.prepare(host) == nil && b.take(path, func(to string) error { return rename(parent, filepath.Base(path), to) }) == nil {
			return nil
		}
	}
	// The original goes only once the copy is whole and listed.
	if err := home.take(path, func(to string) error { return copyOut(parent, filepath.Base(path), to) }); err != nil {
		return err
	}
	return parent.RemoveAll(filepath.Base(path))
}

// locate returns where a path of the sandbox's lies outside, if it may go.
func locate(host outside.Host, path string) (string, error) {
	policy := host.Policy
	kept := func(next, why string) (string, error) { return "", hint.Errorf(next, "%s %w: %s", path, errKept, why) }
	const askUser = "Show the user the path, and ask them to remove it."
	if !filepath.IsAbs(path) || filepath.Clean(path) != path {
		return kept("Use `guard trash`.", "it is not a clean, absolute path")
	}
	if host.PrivateTemp && policy.IsTemp(path) && !policy.Within(path, policy.Dirs.Temp()) {
		rest, ok := strings.CutPrefix(path, "/tmp/")
		if !ok {
			return kept("Leave it: nothing there is kept.", "it exists only inside the sandbox")
		}
		path = filepath.Join(policy.Dirs.Temp(), rest)
	}
	for _, whole := range []string{policy.Project, policy.Repo.GitDir, policy.Repo.CommonDir, filepath.Join(policy.Repo.WorkTree, ".git")} {
		if whole != "" && policy.Within(whole, path) {
			return kept("Name the files inside it that should go.", "the project or its repository would go with it")
		}
	}
	if !policy.Writable(path) || !policy.Writable(filepath.Dir(path)) {
		return kept(askUser, "it is outside the paths that this run may change")
	}
	for _, rule := range policy.Tree() {
		if rule.Access == presets.Write || !policy.Within(rule.Path, path) {
			continue
		}
		if _, err := os.Lstat(rule.Path); !errors.Is(err, fs.ErrNotExist) {
			return kept(askUser, "it holds "+rule.Path+", which this run may not change")
		}
	}
	return path, nil
}

// openParent opens the folder that holds path. The sandbox may swap any writable folder on the
// way for a symlink, at any time, so each step is checked after it is opened.
func openParent(policy *presets.Policy, path string) (*os.Root, error) {
	names := strings.Split(filepath.Dir(path), "/")[1:]
	top := "/"
	for len(names) > 0 && !policy.Writable(top) {
		top, names = filepath.Join(top, names[0]), names[1:]
	}
	if presets.Real(top) != top {
		return nil, fmt.Errorf("%s is reached through a symlink", top)
	}
	dir, err := os.OpenRoot(top)
	for _, name := range names {
		if err != nil {
			break
		}
		parent := dir
		dir, err = openFolder(parent, name)
		parent.Close()
	}
	return dir, err
}

// openFolder opens a folder in parent that is not a symlink.
func openFolder(parent *os.Root, name string) (*os.Root, error) {
	dir, err := parent.OpenRoot(name + "/.") // with the dot, a named pipe is an error and not a wait
	if err != nil {
		return nil, err
	}
	opened, err1 := dir.Stat(".")
	named, err2 := parent.Lstat(name)
	if err1 != nil || err2 != nil || !os.SameFile(opened, named) {
		return nil, errors.Join(fmt.Errorf("%s is a symlink, or has just been replaced", name), dir.Close())
	}
	return dir, nil
}

func rename(parent *os.Root, name, to string) error {
	dir, err := parent.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Renameat(int(dir.Fd()), name, unix.AT_FDCWD, to); err != nil {
		return &fs.PathError{Op: "move", Path: name, Err: err}
	}
	return nil
}
