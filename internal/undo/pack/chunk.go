package pack

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// A long string is cut where its content says so, not at fixed offsets, so that
// an edit stores a piece or two wherever the rest has moved.
const (
	minPiece = 4 << 10
	maxPiece = 64 << 10
	cutBits  = 13  // a cut every 8 KiB past minPiece, on average
	maxList  = 256 // Refs in one list
)

var gear = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	x := uint64(1)
	for i := range table {
		x = x*6364136223846793005 + 1442695040888963407
		table[i] = x ^ x>>29
	}
	return &table
})

// cut returns the length of the first piece of data.
func cut(data []byte) int {
	if len(data) <= minPiece {
		return len(data)
	}
	data = data[:min(len(data), maxPiece)]
	table, sum := gear(), uint64(0)
	for i, b := range data[minPiece:] {
		if sum = sum<<1 + table[b]; sum>>(64-cutBits) == 0 {
			return minPiece + i + 1
		}
	}
	return len(data)
}

var buffers = sync.Pool{New: func() any { return new([4 * maxPiece]byte) }}

// Put stores data. It can be read after Commit.
func (s *Store) Put(data []byte) (Ref, error) { return s.PutFrom(bytes.NewReader(data)) }

// PutFrom stores all that r yields.
func (s *Store) PutFrom(r io.Reader) (Ref, error) { return split(r, s.putObject) }

// Sum returns the Ref that PutFrom would, and stores nothing.
func Sum(r io.Reader) (Ref, error) {
	return split(r, func(data []byte, depth byte) (Ref, error) { return refOf(data, depth), nil })
}

func split(r io.Reader, put func([]byte, byte) (Ref, error)) (Ref, error) {
	buf := buffers.Get().(*[4 * maxPiece]byte)
	defer buffers.Put(buf)
	var refs []Ref
	for held, last := 0, false; !last; {
		n, err := io.ReadFull(r, buf[held:])
		last = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return Ref{}, err
		}
		data := buf[:held+n]
		for len(data) >= maxPiece || last && (len(data) > 0 || len(refs) == 0) {
			n := cut(data)
			ref, err := put(data[:n], 0)
			if err != nil {
				return Ref{}, err
			}
			refs, data = append(refs, ref), data[n:]
		}
		held = copy(buf[:], data)
	}
	return join(refs, put)
}

// join stores lists of refs, and lists of those, until one Ref is left.
func join(refs []Ref, put func([]byte, byte) (Ref, error)) (Ref, error) {
	for depth := byte(1); len(refs) > 1; depth++ {
		var lists []Ref
		var list []byte
		for i, ref := range refs {
			list = append(list, ref[:]...)
			if n := len(list) / refSize; n > 1 && ref[0] < 4 || n == maxList || i == len(refs)-1 {
				ref, err := put(list, depth)
				if err != nil {
					return Ref{}, err
				}
				lists, list = append(lists, ref), list[:0]
			}
		}
		refs = lists
	}
	return refs[0], nil
}

// Copy writes the string that ref names to w.
func (s *Store) Copy(w io.Writer, ref Ref) error {
	data, err := s.object(ref)
	if err != nil {
		return err
	}
	if ref.depth() == 0 {
		_, err := w.Write(data)
		return err
	}
	for piece := range slices.Chunk(data, refSize) {
		if err := s.Copy(w, Ref(piece)); err != nil {
			return err
		}
	}
	return nil
}

// Read returns the string that ref names.
func (s *Store) Read(ref Ref) (string, error) {
	var b strings.Builder
	err := s.Copy(&b, ref)
	return b.String(), err
}
