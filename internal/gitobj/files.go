package gitobj

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// File is an entry of a tree.
type File struct {
	Mode uint32 // git's, such as 0o100644
	ID   string // in raw bytes
}

// A few trees that name each other many times over can spell out any number of paths.
const (
	maxTreeEntries = 5_000_000
	maxTreePath    = 4096
)

// Files returns every file of a commit, by path. ok is false if some of it cannot be read.
func (s *Store) Files(commit string) (files map[string]File, ok bool) {
	files, left := map[string]File{}, maxTreeEntries
	var walk func(tree, prefix string) bool
	walk = func(tree, prefix string) bool {
		return len(prefix) <= maxTreePath && s.eachEntry(tree, func(name string, f File) bool {
			if left--; left < 0 {
				return false
			} else if f.Mode == 0o40000 {
				return walk(hex.EncodeToString([]byte(f.ID)), prefix+name+"/")
			}
			files[prefix+name] = f
			return true
		})
	}
	tree, _ := s.commit(commit)
	return files, walk(tree, "")
}

// eachEntry visits a tree's entries while visit returns true, and reports whether it came to the end.
func (s *Store) eachEntry(tree string, visit func(name string, f File) bool) bool {
	kind, data := s.Read(tree)
	for text, size := string(data), len(tree)/2; kind == "tree" && text != ""; {
		header, rest, _ := strings.Cut(text, "\x00")
		octal, name, _ := strings.Cut(header, " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < size || !visit(name, File{uint32(mode), rest[:size]}) {
			return false
		}
		text = rest[size:]
	}
	return kind == "tree"
}

func (s *Store) entry(tree, wanted string) (mode uint32, id string) {
	s.eachEntry(tree, func(name string, f File) bool {
		if name == wanted {
			mode, id = f.Mode, hex.EncodeToString([]byte(f.ID))
		}
		return name != wanted
	})
	return mode, id
}
