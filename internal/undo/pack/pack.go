// Package pack stores byte strings under their hash, in a few large files.
//
// A pack file is written under a temporary name, synced, renamed and never
// changed again, so a crash leaves all of it or nothing. What is read back is
// checked against its hash. Callers serialise writers between processes; a
// reader needs the lock only while it opens the store.
package pack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Ref names a stored string: 31 bytes of SHA-256, then a depth. At depth 0 the
// object is the string. Above that it is a list of the Refs of its pieces.
type Ref [refSize]byte

const refSize = 32

func refOf(data []byte, depth byte) Ref {
	ref := Ref(sha256.Sum256(data))
	ref[refSize-1] = depth
	return ref
}

func (r Ref) depth() byte { return r[refSize-1] }

// ErrDamaged means that an object is missing or does not match its hash.
var ErrDamaged = errors.New("the snapshot store is damaged")

// Store is a folder of pack files. Put and Read may be called concurrently.
type Store struct {
	dir   string
	files []*file

	mu      sync.Mutex
	pending *writer
}

// Open maps the pack files in dir, which need not exist yet.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), suffix) {
			continue
		}
		f, err := openFile(filepath.Join(dir, e.Name()))
		if errors.Is(err, ErrDamaged) {
			continue // its objects count as missing, and are stored again
		} else if err != nil {
			s.Close()
			return nil, err
		}
		s.files = append(s.files, f)
	}
	return s, nil
}

// Close drops whatever was put and not committed.
func (s *Store) Close() {
	if s.pending != nil {
		s.pending.abandon()
	}
	for _, f := range s.files {
		f.close()
	}
	s.pending, s.files = nil, nil
}

// Size is the number of committed bytes.
func (s *Store) Size() (n int64) {
	for _, f := range s.files {
		n += int64(len(f.data))
	}
	return n
}

// Fingerprint changes when the set of pack files does.
func (s *Store) Fingerprint() (sum uint64) {
	for _, f := range s.files {
		h := fnv.New64a()
		h.Write([]byte(filepath.Base(f.path)))
		sum += h.Sum64()
	}
	return sum
}

// Commit makes what was put durable and readable, and returns how many bytes that took.
func (s *Store) Commit() (int64, error) {
	w := s.pending
	if w == nil {
		return 0, nil
	}
	s.pending = nil
	f, err := w.finish()
	if err != nil {
		return 0, err
	}
	s.files = append(s.files, f)
	return int64(len(f.data)), nil
}

func (s *Store) find(ref Ref) ([]byte, bool) {
	for _, f := range s.files {
		if data, ok := f.find(ref); ok {
			return data, true
		}
	}
	return nil, false
}

// object returns mapped memory, which is valid until Close.
func (s *Store) object(ref Ref) ([]byte, error) {
	for _, f := range s.files {
		if data, ok := f.find(ref); ok && refOf(data, ref.depth()) == ref {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: object %x is missing or changed", ErrDamaged, ref[:6])
}

func (s *Store) putObject(data []byte, depth byte) (Ref, error) {
	ref := refOf(data, depth)
	if stored, ok := s.find(ref); ok && string(stored) == string(data) {
		return ref, nil
	}
	return ref, s.add(ref, data)
}

func (s *Store) add(ref Ref, data []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		if s.pending, err = newWriter(s.dir); err != nil {
			return err
		}
	}
	return s.pending.add(ref, data)
}
