package presets

import (
	"bytes"
	"cmp"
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
	return (len(path) == len(dir) || len(path) > len(dir) && path[len(dir)] == '/') && path[:len(dir)] == dir || dir == "/"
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
func LinksTo(path string) []Link { return follow(path).links }

// Real resolves the symlinks in an absolute path as the kernel would, and keeps the part that does not exist.
func Real(path string) string { return follow(path).path }

func follow(path string) followed { return linker(nil).follow(path) }

// linker resolves symlinks. Unless it is nil it remembers what it saw, since presets name many paths with the same parents.
type linker map[string]entry

type entry struct {
	exists bool
	target string
}

type followed struct {
	path   string
	links  []Link
	exists bool
}

// As in Linux.
const (
	maxLinks = 40
	maxPath  = 4096
)

func (l linker) follow(path string) followed {
	f := followed{exists: true}
	at := make([]byte, 0, 256) // resolved so far, and empty for the root
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		parent := at
		switch name {
		case "", ".":
			continue
		case "..":
			at = at[:max(bytes.LastIndexByte(at, '/'), 0)]
			f.exists = len(at) == 0 || len(at) < maxPath && l.look(at).exists
			continue
		}
		if at = append(append(at, '/'), name...); !f.exists {
			continue
		}
		e := l.look(at)
		f.exists = e.exists && len(f.links) < maxLinks
		if e.target != "" && f.exists {
			f.links = append(f.links, Link{string(at), e.target})
			if at, rest = parent, e.target+"/"+rest; filepath.IsAbs(e.target) {
				at = at[:0]
			}
		}
	}
	f.path = cmp.Or(string(at), "/")
	return f
}

// look takes bytes, so that a path that it has seen costs no allocation.
func (l linker) look(path []byte) entry {
	e, seen := l[string(path)]
	if !seen {
		var target [maxPath]byte
		name := string(path)
		n, err := syscall.Readlink(name, target[:])
		e = entry{exists: err == nil || err == syscall.EINVAL, target: string(target[:max(n, 0)])}
		if l != nil {
			l[name] = e
		}
	}
	return e
}

func (l linker) exists(path string) bool { return l.look([]byte(path)).exists }
