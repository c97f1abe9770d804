// Package gitfile reads the text and layout of a git folder without running
// git, whose config can name commands. All input is untrusted.
package gitfile

import (
	"encoding/binary"
	"path/filepath"
	"strings"
)

// IndexNames returns the paths in an index file of version 2, 3 or 4, whose
// object ids take hashSize bytes. It stops at the first entry that makes no sense.
func IndexNames(index string, hashSize int) []string {
	const headerSize, statSize, extended, maxName = 12, 40, 0x4000, 4096
	if len(index) < headerSize || index[:4] != "DIRC" {
		return nil
	}
	version, count := index[7], int(binary.BigEndian.Uint32([]byte(index[8:headerSize])))
	names := make([]string, 0, min(count, len(index)/64))
	name, rest := "", index[headerSize:]
	for fixed := statSize + hashSize + 2; len(names) < count && len(rest) > fixed+2; {
		start := fixed
		if binary.BigEndian.Uint16([]byte(rest[fixed-2:fixed]))&extended != 0 {
			start += 2
		}
		prefix := ""
		if version == 4 { // a name is given as what to drop from the one before, and what to add
			drop, n := varint(rest[start:])
			if n == 0 || drop > len(name) {
				break
			}
			prefix, start = name[:len(name)-drop], start+n
		}
		length := strings.IndexByte(rest[start:], 0)
		if length < 0 || len(prefix)+length > maxName {
			break
		}
		name = prefix + rest[start:start+length]
		names = append(names, name)
		end := start + length + 1
		if version != 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return names
}

func varint(s string) (value, size int) {
	for i := range min(len(s), 3) {
		if value = value<<7 | int(s[i]&0x7f); s[i]&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

// ObjectFormat returns the hash that a repository with this config uses, and its size in bytes.
func ObjectFormat(config string) (name string, size int) {
	for line := range strings.Lines(config) {
		key, value, _ := strings.Cut(line, "=")
		if strings.EqualFold(strings.TrimSpace(key), "objectformat") && strings.TrimSpace(value) == "sha256" {
			return "sha256", 32
		}
	}
	return "sha1", 20
}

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
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent)
	}
	return gitDir
}
