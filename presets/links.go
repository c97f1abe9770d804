package presets

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Link is a symlink that a granted path is reached through.
type Link struct {
	Path   string
	Target string
}

// Within reports whether path is dir or lies below it. Both must be clean and absolute.
func Within(path, dir string) bool {
	return dir == "/" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Real resolves the symlinks in an absolute path as the kernel would, and keeps the part that does not exist.
func Real(path string) string { return newLinker().follow(path).path }

// linker resolves symlinks and remembers what it saw, since presets name many paths with the same parents.
type linker struct{ seen map[string]entry }

type entry struct {
	exists bool
	target string
}

type followed struct {
	path   string
	links  []Link
	exists bool
}

const maxLinks = 40 // as in Linux

func newLinker() *linker { return &linker{seen: map[string]entry{}} }

func (l *linker) follow(path string) followed {
	f := followed{path: "/", exists: true}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		parent := f.path
		f.path = filepath.Join(parent, name)
		if name == ".." {
			f.exists = l.look(f.path).exists
		}
		if name == "" || name == "." || name == ".." || !f.exists {
			continue
		}
		e := l.look(f.path)
		f.exists = e.exists && len(f.links) < maxLinks
		if e.target != "" && f.exists {
			f.links = append(f.links, Link{f.path, e.target})
			f.path, rest = parent, e.target+"/"+rest
			if filepath.IsAbs(e.target) {
				f.path = "/"
			}
		}
	}
	return f
}

func (l *linker) look(path string) entry {
	e, ok := l.seen[path]
	if !ok {
		target, err := os.Readlink(path)
		e = entry{exists: err == nil || err.(*os.PathError).Err == syscall.EINVAL, target: target} //nolint:errorlint // documented type
		l.seen[path] = e
	}
	return e
}
