package presets

import (
	"errors"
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

// Below returns the name of path from dir, if it lies below that. Both must be clean and absolute.
// Otherwise it returns path as it is.
func Below(path, dir string) (name string, ok bool) {
	if path == dir || !Within(path, dir) {
		return path, false
	}
	return strings.TrimPrefix(path[len(dir):], "/"), true
}

// ExpandHome replaces a leading ~. Another user's, as in ~root, stays.
func ExpandHome(path, home string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// LinksTo returns the symlinks on the way to an absolute path, which need not exist.
func LinksTo(path string) []Link { return newLinker().follow(path).links }

// Real resolves the symlinks in an absolute path as the kernel would, and keeps the part that does not exist.
func Real(path string) string { return newLinker().follow(path).path }

// linker resolves symlinks and remembers what it saw, since presets name many paths with the same parents.
type linker struct {
	seen   map[string]entry
	buffer [4096]byte // the longest target
}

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
		switch name {
		case "", ".":
			continue
		case "..":
			f.path = filepath.Dir(parent)
			f.exists = l.look(f.path).exists
			continue
		}
		if f.path = strings.TrimSuffix(parent, "/") + "/" + name; !f.exists {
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
		n, err := syscall.Readlink(path, l.buffer[:])
		e = entry{exists: err == nil || errors.Is(err, syscall.EINVAL), target: string(l.buffer[:max(n, 0)])}
		l.seen[path] = e
	}
	return e
}
