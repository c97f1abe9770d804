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

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/nofollow"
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
	// The sandbox may swap a folder on the way for a symlink, at any time.
	parent, err := nofollow.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	name := filepath.Base(path)
	move := func(to string) error {
		if err := unix.Renameat(int(parent), name, unix.AT_FDCWD, to); err != nil {
			return &fs.PathError{Op: "move", Path: path, Err: err}
		}
		return nil
	}
	home := homeBin(host)
	if err := home.prepare(host); err != nil {
		return err
	}
	if err := home.take(path, move); !errors.Is(err, unix.EXDEV) {
		return err
	}
	for _, b := range volumeBins(path) {
		if b.prepare(host) == nil && b.take(path, move) == nil {
			return nil
		}
	}
	// The original goes only once the copy is whole and listed.
	if err := home.take(path, func(to string) error { return copyOut(parent, name, to) }); err != nil {
		return err
	}
	if err := removeAll(parent, name); err != nil {
		return fmt.Errorf("%s was copied to the trash, but cannot be removed: %w", path, err)
	}
	return nil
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
