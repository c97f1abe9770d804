package tree

import (
	"path/filepath"
	"slices"
	"strings"
)

// Join is filepath.Join for a clean folder and one name, at a fraction of the cost.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Paths is a sorted set of clean paths.
type Paths []string

// NewPaths returns the set of all the given paths.
func NewPaths(lists ...[]string) Paths {
	p := slices.Concat(lists...)
	slices.Sort(p)
	return slices.Compact(p)
}

// Has reports whether path is in the set.
func (p Paths) Has(path string) bool {
	_, ok := slices.BinarySearch(p, path)
	return ok
}

// Below reports whether something in the set lies below dir.
func (p Paths) Below(dir string) bool {
	if len(p) == 0 {
		return false
	}
	dir = Join(dir, "")
	i, _ := slices.BinarySearch(p, dir)
	return i < len(p) && strings.HasPrefix(p[i], dir)
}

// Covers reports whether path, or a folder above it, is in the set.
func (p Paths) Covers(path string) bool {
	for len(p) > 0 {
		parent := filepath.Dir(path)
		if has := p.Has(path); has || parent == path {
			return has
		}
		path = parent
	}
	return false
}

// Touches reports whether the set covers path or something below it.
func (p Paths) Touches(path string) bool { return p.Covers(path) || p.Below(path) }
