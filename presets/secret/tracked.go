package secret

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // git names blobs by SHA-1
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	maxIndexSize   = 256 << 20
	maxTrackedSize = 4 << 20 // of one file; the rest of it is not searched

	// clockSlack covers file times, which come from a coarser clock than time.Now.
	clockSlack = 2 * time.Second
)

// tracked says whether a value is in a file that git tracks. Whatever it cannot
// read counts as not holding the value, which then stays secret.
type tracked struct {
	project string

	// Set by pin.
	since    time.Time
	workTree string
	index    []byte
}

func (t *tracked) pinned() bool { return !t.since.IsZero() }

// pin makes later changes to the project count for nothing. If the index is not
// kept now, it is used later only if it has not changed.
func (t *tracked) pin(keepIndex bool) {
	if keepIndex {
		t.workTree, t.index, _ = readIndex(t.project)
	}
	t.since = time.Now().Add(-clockSlack)
}

func (t *tracked) unchanged(changed time.Time) bool { return !t.pinned() || changed.Before(t.since) }

func (t *tracked) holds(value string) bool {
	workTree, index := t.workTree, t.index
	if index == nil {
		var changed time.Time
		if workTree, index, changed = readIndex(t.project); !t.unchanged(changed) {
			return false
		}
	}
	root, err := os.OpenRoot(workTree)
	if err != nil {
		return false
	}
	defer root.Close()
	entries, ok := parseIndex(index, sha1.Size)
	if !ok {
		entries, _ = parseIndex(index, sha256.Size)
	}
	for _, e := range entries {
		data, stat := readRegular(root, e.name, maxTrackedSize)
		if bytes.Contains(data, []byte(value)) && !isLink(root, e.name) &&
			(t.unchanged(time.Unix(stat.Ctim.Unix())) || isBlob(data, e.id)) {
			return true
		}
	}
	return false
}

// isLink guards against a tracked name that now leads to the .env file itself.
func isLink(root *os.Root, name string) bool {
	for ; name != "."; name = filepath.Dir(name) {
		if info, err := root.Lstat(name); err != nil || info.Mode()&os.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

func isBlob(data, id []byte) bool {
	object := append([]byte("blob "+strconv.Itoa(len(data))+"\x00"), data...)
	short, long := sha1.Sum(object), sha256.Sum256(object) //nolint:gosec // see the import
	return bytes.Equal(id, short[:]) || bytes.Equal(id, long[:])
}

// readIndex finds the repository at or above dir, and reads its index.
func readIndex(dir string) (workTree string, index []byte, changed time.Time) {
	for {
		gitDir := filepath.Join(dir, ".git")
		if _, err := os.Lstat(gitDir); err == nil {
			pointer, _ := readIn(dir, ".git", 4096)
			if target, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: "); ok {
				if gitDir = target; !filepath.IsAbs(target) {
					gitDir = filepath.Join(dir, target)
				}
			}
			index, changed = readIn(gitDir, "index", maxIndexSize)
			return dir, index, changed
		}
		if dir == filepath.Dir(dir) {
			return "", nil, changed
		}
		dir = filepath.Dir(dir)
	}
}

// readIn reads a regular file below dir, and says when it last changed.
func readIn(dir, name string, limit int64) ([]byte, time.Time) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, time.Time{}
	}
	defer root.Close()
	data, stat := readRegular(root, name, limit)
	return data, time.Unix(stat.Ctim.Unix())
}

type indexEntry struct {
	name string
	id   []byte
}

// parseIndex lists the entries of an index of version 2, 3 or 4; see
// gitformat-index(5). The file does not state the size of its ids, but with the
// wrong one the names do not have their stated lengths.
func parseIndex(data []byte, idSize int) (entries []indexEntry, ok bool) {
	const statSize, extendedFlag, lengthMask = 40, 0x4000, 0xfff
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[12:]
	previous := ""
	for range count {
		at := statSize + idSize + 2
		if len(data) < at+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(data[at-2:])
		if flags&extendedFlag != 0 {
			at += 2
		}
		name := ""
		if version == 4 { // names are stored as changes to the one before
			drop, size := offsetVarint(data[at:])
			if drop > len(previous) {
				return nil, false
			}
			name, at = previous[:len(previous)-drop], at+size
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || len(name)+length != int(flags&lengthMask) {
			return nil, false
		}
		previous = name + string(data[at:at+length])
		entries = append(entries, indexEntry{previous, data[statSize : statSize+idSize]})
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return entries, true
}

// offsetVarint reads git's variable-length integer, as far as a path's length needs.
func offsetVarint(data []byte) (n, size int) {
	for i, c := range data[:min(len(data), 3)] {
		if n, size = n|int(c&0x7f), i+1; c&0x80 == 0 {
			break
		}
		n = (n + 1) << 7
	}
	return n, size
}
