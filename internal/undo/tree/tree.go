// Package tree is the stored form of a folder: a sorted list of entries, each
// naming its content by hash. An entry also keeps what lstat said, so the last
// snapshot is the cache that spares the next one from reading unchanged files.
// A listing is checked as it is read: no name in it can leave its folder.
package tree

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/internal/undo/pack"
)

// Kind is an entry's type.
type Kind byte

// The kinds. FIFOs, sockets and devices hold no data, and are never stored.
const (
	None Kind = iota
	File
	Dir
	Symlink
	Special
)

// Flags say why an entry was kept, and how far its stamp can be trusted.
type Flags byte

const (
	// Ignored marks an entry that an ignore rule matches.
	Ignored Flags = 1 << iota
	// Extra marks an ignored entry kept only because a command was about to run.
	Extra
	// Racy marks a file that was read so soon after a change that another could have left its stamp as it was.
	Racy
	// Listed marks a folder whose listing has every name that it has while its stamp holds.
	Listed
)

// Entry is one name in a folder.
type Entry struct {
	Name  string
	Kind  Kind
	Flags Flags
	Perm  uint16
	// Size is, for a folder, that of all the files below it.
	Size int64
	Stamp
	// Ref is the file's bytes, the link's target, or the folder's listing.
	Ref pack.Ref
}

// Stamp changes whenever a file does. A program can set MTime, but not CTime.
type Stamp struct {
	MTime, CTime int64
	Inode        uint64
}

// FromStat returns all of an entry but its Ref. Set-id bits are dropped from files.
func FromStat(name string, st *nofollow.Stat) Entry {
	e := Entry{Name: name, Kind: Special, Size: st.Size, Stamp: Stamp{st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.Kind, e.Perm = File, uint16(st.Mode&0o777)
	case unix.S_IFDIR:
		e.Kind, e.Perm = Dir, uint16(st.Mode&0o3777)
	case unix.S_IFLNK:
		e.Kind = Symlink
	}
	return e
}

// SettledBy reports whether any write after t must have changed s.
func (s Stamp) SettledBy(t time.Time) bool { return nofollow.Settled(s.CTime, t) }

// Unchanged reports whether the stored file or symlink e still describes now.
func (e *Entry) Unchanged(now *Entry) bool {
	return e.Kind == now.Kind && e.Stamp == now.Stamp && e.Perm == now.Perm && e.Size == now.Size && e.Flags&Racy == 0
}

// SameNames reports whether the folder now has just the names in the listing of e.
func (e *Entry) SameNames(now *Entry) bool { return e.Flags&Listed != 0 && e.Stamp == now.Stamp }

// An entry is stored as kind, flags, mode, size, stamp and Ref, then its name and a NUL.
const fixedSize = 4 + 4*8 + len(pack.Ref{})

// Write stores a sorted listing.
func Write(packs *pack.Store, entries []Entry) (pack.Ref, error) {
	b := make([]byte, 0, len(entries)*(fixedSize+16))
	for i := range entries {
		e := &entries[i]
		b = binary.LittleEndian.AppendUint16(append(b, byte(e.Kind), byte(e.Flags)), e.Perm)
		for _, n := range [...]uint64{uint64(e.Size), uint64(e.MTime), uint64(e.CTime), e.Inode} {
			b = binary.LittleEndian.AppendUint64(b, n)
		}
		b = append(append(append(b, e.Ref[:]...), e.Name...), 0)
	}
	return packs.Put(b)
}

// Read returns the listing of dir. Anything but a folder has an empty one.
func Read(packs *pack.Store, dir Entry) ([]Entry, error) { return ReadInto(nil, packs, dir) }

// ReadInto is Read, with a slice to reuse.
func ReadInto(entries []Entry, packs *pack.Store, dir Entry) ([]Entry, error) {
	if dir.Kind != Dir {
		return entries[:0], nil
	}
	data, err := packs.Read(dir.Ref)
	if err != nil {
		return nil, err
	}
	entries = slices.Grow(entries[:0], len(data)/(fixedSize+6))
	for previous := ""; data != ""; {
		var b [fixedSize]byte
		name, rest, ok := strings.Cut(data[copy(b[:], data):], "\x00")
		kind := Kind(b[0])
		if !ok || name <= previous || name == "." || name == ".." || strings.Contains(name, "/") || kind < File || kind > Symlink {
			return nil, fmt.Errorf("%w: a listing holds the entry %q", pack.ErrDamaged, name)
		}
		number := func(i int) uint64 { return binary.LittleEndian.Uint64(b[4+8*i:]) }
		entries = append(entries, Entry{
			Name: name, Kind: kind, Flags: Flags(b[1]), Perm: binary.LittleEndian.Uint16(b[2:]) & 0o3777,
			Size: int64(number(0)), Stamp: Stamp{int64(number(1)), int64(number(2)), number(3)}, Ref: pack.Ref(b[4+4*8:]),
		})
		previous, data = name, rest
	}
	return entries, nil
}

// Find returns the entry of that name in a listing, or the zero Entry.
func Find(entries []Entry, name string) Entry {
	if i, ok := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) }); ok {
		return entries[i]
	}
	return Entry{}
}

// Marker collects the objects that trees need.
type Marker struct {
	Packs *pack.Store
	Live  pack.Set
	// A file may hold the very bytes of a listing, so being in Live does not mean that a folder was walked.
	walked map[pack.Ref]bool
}

// NewMarker returns a Marker that has marked nothing.
func NewMarker(packs *pack.Store) *Marker {
	return &Marker{Packs: packs, Live: pack.Set{}, walked: map[pack.Ref]bool{}}
}

// Mark adds all that can be reached from e, and fails if some of it is missing.
func (m *Marker) Mark(e Entry) error {
	err := m.Packs.Mark(e.Ref, m.Live)
	if e.Kind != Dir || m.walked[e.Ref] {
		return err
	}
	m.walked[e.Ref] = true
	entries, readErr := Read(m.Packs, e)
	for _, child := range entries {
		err = cmp.Or(err, m.Mark(child))
	}
	return cmp.Or(err, readErr)
}
