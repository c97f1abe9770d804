package undo

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"time"

	"guard/internal/undo/pack"
	"guard/internal/undo/tree"
)

// head is what the next snapshot needs to know of the newest, in a form that a launch can read in one call.
type head struct {
	// Packs is the fingerprint of the packs that held the trees.
	Packs uint64
	Time  int64
	Kind  [8]byte
	ID    [idLength]byte
	Trees [2]pack.Ref
}

const idLength = 8

// readHead returns a zero head unless all that it names is there to build on.
func (s *Store) readHead() head {
	var h head
	data, err := os.ReadFile(filepath.Join(s.dir, headFile))
	if err != nil {
		return head{}
	}
	if n, err := binary.Decode(data, binary.LittleEndian, &h); err != nil || n != len(data) || h.Time > time.Now().UnixNano() { // the clock went back
		return head{}
	}
	if h.Packs != s.Packs.Fingerprint() {
		marker := tree.NewMarker(s.Packs)
		for i := range h.Trees {
			if e := h.tree(i); e.Kind == tree.Dir && marker.Mark(e) != nil {
				return head{}
			}
		}
	}
	return h
}

func (h *head) tree(i int) tree.Entry {
	if h.Trees[i] == (pack.Ref{}) {
		return tree.Entry{}
	}
	return tree.Entry{Kind: tree.Dir, Ref: h.Trees[i]}
}

func (h *head) is(kind Kind) bool { return h.Kind == kindBytes(kind) }

func kindBytes(kind Kind) (b [8]byte) {
	copy(b[:], kind)
	return b
}

// writeHead writes in place: one small write is not torn by a kill. A failure only costs the next snapshot time.
func (s *Store) writeHead(h head) {
	h.Packs = s.Packs.Fingerprint()
	if f, err := os.OpenFile(filepath.Join(s.dir, headFile), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = binary.Write(f, binary.LittleEndian, &h)
		_ = f.Close()
	}
}
