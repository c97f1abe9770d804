package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/shell"
	"guard/internal/hint"
	"guard/presets"
)

// A place is where a path leads, as far as that is known.
type place struct {
	path string // clean, with symlinks resolved; empty if nothing is known
	rest string // what follows path, from the first name with a hole or a glob in it
}

// whole is the path with its unknown part.
func (p place) whole() string {
	if p.path == "" || p.rest == "" {
		return p.path + p.rest
	}
	return strings.TrimSuffix(p.path, "/") + "/" + p.rest
}

// locate resolves a path. The last symlink is followed only if asked, or if a slash comes after it.
func (h *hearing) locate(path string, follow bool) place {
	const maxPath = 16 << 10 // no system call takes a longer one, even with its holes taken out
	if !strings.HasPrefix(path, "/") || len(path) > maxPath {
		return place{rest: path}
	}
	if !shell.Known(path) {
		path = filepath.Clean(path)
	}
	known, _, _, open := shell.Cut(path)
	// A project's own path may hold brackets, and so may a file that exists.
	skip := 0
	if presets.Within(known, h.policy.Project) {
		skip = len(h.policy.Project)
	}
	if i := strings.IndexAny(known[skip:], "*?["); i >= 0 && (open || !exists(path)) {
		known, open = known[:skip+i], true
	}
	dir, name := filepath.Split(known)
	switch {
	case open:
		return place{h.real(dir), path[len(dir):]}
	case name == "" || name == "." || name == "..":
		return place{path: h.real(path)}
	}
	path = filepath.Join(h.real(dir), name)
	if follow && exists(path) {
		path = h.real(path)
	}
	return place{path: path}
}

func (h *hearing) real(path string) string {
	resolved, ok := h.seen[path]
	if !ok {
		resolved = presets.Real(path)
		h.seen[path] = resolved
	}
	return resolved
}

func (h *hearing) same(a, b string) bool { return len(a) == len(b) && h.policy.Within(a, b) }

func (h *hearing) writable(path string) bool {
	ok := h.policy.Writable(path)
	h.outside = h.outside || !ok
	return ok
}

// isTemp also counts the temp folders of other systems, unless the user's own files are there.
func (h *hearing) isTemp(path string) bool {
	p := h.policy
	return p.IsTemp(path) || slices.ContainsFunc([]string{"/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders"}, func(temp string) bool {
		return p.Within(path, temp) && !p.Within(p.Project, temp) && !p.Within(p.Dirs.Home, temp)
	})
}

// allowPath is the command with which the user would make a place writable.
func allowPath(p place) string { return "guard allow " + hint.Word(p.path) }
