package gitfile

import (
	"crypto/sha1" //nolint:gosec // git names objects by SHA-1
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// Index is the staged state; see gitformat-index(5).
type Index struct {
	Entries []IndexEntry
	IDSize  int
	// Split says that more entries are in a shared file, and Sparse that some stand for whole folders.
	Split, Sparse bool
}

// IndexEntry is one stage of one path.
type IndexEntry struct {
	Name string
	// fields is all that comes before the name: stat data, object id and flags.
	fields string
	idSize int
}

const (
	headerSize   = 12
	modeAt       = 24
	statSize     = 40
	extendedFlag = 0x4000
	stageMask    = 0x3000
	lengthMask   = 0x0fff
)

// ID is the object's id, in raw bytes.
func (e IndexEntry) ID() string { return e.fields[statSize : statSize+e.idSize] }

// Mode is git's mode, such as 0o100644.
func (e IndexEntry) Mode() uint32 { return uint32At(e.fields, modeAt) }

// Stage is 0, or 1 to 3 for the sides of a conflict.
func (e IndexEntry) Stage() int { return int(uint16At(e.fields, statSize+e.idSize)&stageMask) >> 12 }

// Same compares all but the stat data, which `git status` refreshes.
func (e IndexEntry) Same(o IndexEntry) bool {
	return e.Name == o.Name && e.Mode() == o.Mode() && e.fields[statSize:] == o.fields[statSize:]
}

func uint16At(s string, i int) uint16 { return binary.BigEndian.Uint16([]byte(s[i : i+2])) }
func uint32At(s string, i int) uint32 { return binary.BigEndian.Uint32([]byte(s[i : i+4])) }

// ParseIndex reads version 2, 3 or 4. The file does not state the size of its
// ids, but with the wrong one the names do not have their stated lengths.
func ParseIndex(data string) (Index, bool) {
	if index, ok := parseIndex(data, sha1.Size); ok {
		return index, true
	}
	return parseIndex(data, sha256.Size)
}

func parseIndex(data string, idSize int) (Index, bool) {
	if len(data) < headerSize || data[:4] != "DIRC" {
		return Index{}, false
	}
	version, count := uint32At(data, 4), int(uint32At(data, 8))
	if version < 2 || version > 4 {
		return Index{}, false
	}
	index := Index{Entries: make([]IndexEntry, 0, min(count, len(data)/64)), IDSize: idSize}
	name, rest := "", data[headerSize:]
	for room := 4 * len(data); len(index.Entries) < count; room -= len(name) {
		at := statSize + idSize + 2
		if len(rest) < at+2 || room < 0 { // version 4 could otherwise grow sixty-fold
			return Index{}, false
		}
		flags := uint16At(rest, at-2)
		if flags&extendedFlag != 0 {
			at += 2
		}
		fields, prefix := rest[:at], ""
		if version == 4 { // a name is given as what to drop from the one before, and what to add
			drop, size := Varint(rest[at:])
			if size == 0 || drop > len(name) {
				return Index{}, false
			}
			prefix, at = name[:len(name)-drop], at+size
		}
		length := strings.IndexByte(rest[at:], 0)
		if length < 0 || min(len(prefix)+length, lengthMask) != int(flags&lengthMask) {
			return Index{}, false
		}
		name = prefix + rest[at:at+length]
		index.Entries = append(index.Entries, IndexEntry{name, fields, idSize})
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	for len(rest) >= idSize+8 {
		index.Split, index.Sparse = index.Split || rest[:4] == "link", index.Sparse || rest[:4] == "sdir"
		rest = rest[min(8+int(uint32At(rest, 4)), len(rest)):]
	}
	if len(rest) != idSize {
		return Index{}, false
	}
	return index, true
}

// Encode writes the entries, which must be in git's order, with no extension.
// Their stat data is left out, so that git looks at each file afresh.
func (x Index) Encode() []byte {
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(x.Entries)))
	for _, e := range x.Entries {
		if len(e.fields) > statSize+e.idSize+2 {
			data[7] = 3
		}
		var stat [statSize]byte
		binary.BigEndian.PutUint32(stat[modeAt:], e.Mode())
		data = append(append(append(data, stat[:]...), e.fields[statSize:]...), e.Name...)
		data = append(data, make([]byte, 8-(len(e.fields)+len(e.Name))%8)...)
	}
	h := newHash(x.IDSize)
	h.Write(data)
	return h.Sum(data)
}
