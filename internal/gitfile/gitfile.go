// Package gitfile reads and writes the formats of a git folder without running
// git, whose config can name commands. It opens no file, and trusts no input.
package gitfile

import (
	"crypto/sha1" //nolint:gosec // git names objects by SHA-1
	"crypto/sha256"
	"fmt"
	"hash"
	"path/filepath"
	"strings"
)

// Target returns the folder that the text of a .git file in dir names, or "".
func Target(dir, text string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), "gitdir: ")
	if !ok {
		return ""
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// CommonDir returns the folder that holds the objects and branches of gitDir.
// It goes by position, as the commondir file could point anywhere.
func CommonDir(gitDir string) string {
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" && filepath.Base(gitDir) != ".git" {
		return filepath.Dir(parent)
	}
	return gitDir
}

// Varint reads the kind of number that packs, indexes and reftables share. size is 0 if s does not begin with one.
func Varint(s string) (value, size int) {
	for i, c := range []byte(s[:min(len(s), 8)]) {
		if value |= int(c & 0x7f); c&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

func newHash(idSize int) hash.Hash {
	if idSize == sha256.Size {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // see the import
}

// ObjectHash returns a hash that, given the size bytes of an object such as a "blob", sums to its id.
func ObjectHash(kind string, idSize int, size int64) hash.Hash {
	h := newHash(idSize)
	fmt.Fprintf(h, "%s %d\x00", kind, size)
	return h
}
