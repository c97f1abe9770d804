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
		kind, data := s.Read(tree)
		for text, size := string(data), len(tree)/2; kind == "tree" && text != ""; left-- {
			header, rest, _ := strings.Cut(text, "\x00")
			octal, name, _ := strings.Cut(header, " ")
			mode, err := strconv.ParseUint(octal, 8, 32)
			if err != nil || len(rest) < size || left == 0 || len(prefix) > maxTreePath {
				return false
			}
			if mode != 0o40000 {
				files[prefix+name] = File{uint32(mode), rest[:size]}
			} else if left--; left <= 0 || !walk(hex.EncodeToString([]byte(rest[:size])), prefix+name+"/") || left <= 0 {
				return false
			}
			text = rest[size:]
		}
		return kind == "tree"
	}
	tree, _ := s.commit(commit)
	return files, walk(tree, "")
}
