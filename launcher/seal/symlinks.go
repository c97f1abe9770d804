package seal

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/gitfile"
	"guard/internal/nofollow"
	"guard/presets"
	"guard/presets/armed"
)

// git writes through a symlink in its folder: a reflog that leads to ~/.bashrc gains a line with the next commit.
// The survey remembers which folders of a git folder hold one, so that an unchanged launch lists none of them.

// linkMark marks such a folder.
const linkMark = "symlink"

// isGitsOwn reports whether dir is a git folder or one that git keeps in it. A bare one may hold work trees too.
func isGitsOwn(gitDir, dir string) bool {
	if !presets.Within(dir, gitDir) {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(dir[len(gitDir):], "/"), "/")
	return first == "" || slices.Contains(armed.GitSubfolders, strings.ToLower(first))
}

// inGitFolder is isGitsOwn for the git folders that can be told by their path.
func (b *bounds) inGitFolder(dir string) bool {
	for end := 0; ; {
		i := strings.Index(dir[end:], ".git")
		if i < 0 {
			return b.Repo.CommonDir != "" && isGitsOwn(b.Repo.CommonDir, dir)
		} else if end += i + len(".git"); isGitsOwn(dir[:end], dir) {
			return true
		}
	}
}

// isLooseObjects knows the 256 folders in which git only ever adds files, and so writes through no link.
func isLooseObjects(dir string) bool {
	return len(dir) > 2 && strings.HasSuffix(dir[:len(dir)-2], ".git/objects/")
}

// symlinks visits those of a git folder.
func (f *finder) symlinks(gitDir string, t target) {
	t.File, t.names, t.literal = armed.GitLink, nil, true
	if _, surveyed := f.marked[gitDir]; !surveyed || !f.inGitFolder(gitDir) {
		f.symlinksBelow(gitDir, t, func(dir string) bool { return isGitsOwn(gitDir, dir) && !isLooseObjects(dir) })
		return
	}
	for dir, marks := range f.marked {
		if slices.Contains(marks, linkMark) && isGitsOwn(gitDir, dir) {
			f.symlinksBelow(dir, t, func(string) bool { return false })
		}
	}
}

func (f *finder) symlinksBelow(dir string, t target, enters func(dir string) bool) {
	if !f.writable(dir) {
		return
	}
	t.site = dir
	for _, n := range f.list(dir) {
		path := dir + "/" + n.Name
		if n.MaybeLink && isSymlink(path) {
			f.look(dir, n.Name, t)
		} else if n.MaybeDir && enters(path) {
			f.symlinksBelow(path, t, enters)
		}
	}
}

func isSymlink(path string) bool {
	var st nofollow.Stat
	return unix.Lstat(path, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFLNK
}

// isSymbolicRef knows a HEAD as git writes it under core.preferSymlinkRefs.
func isSymbolicRef(path string, v *version) bool {
	return filepath.Base(path) == "HEAD" && gitfile.IsRefName(v.Link) && v.Leads == filepath.Join(filepath.Dir(path), v.Link) &&
		filepath.Base(filepath.Dir(path)) != "logs"
}
