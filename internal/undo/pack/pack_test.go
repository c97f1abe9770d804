package pack

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	"guard/internal/guardtest"
)

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func open(t *testing.T, dir string) *Store {
	s, err := Open(dir)
	guardtest.Check(t, err)
	t.Cleanup(s.Close)
	return s
}

func commit(t *testing.T, s *Store, data []byte) (Ref, int64) {
	ref, err := s.Put(data)
	guardtest.Check(t, err)
	added, err := s.Commit()
	guardtest.Check(t, err)
	return ref, added
}

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	for _, size := range []int{0, 1, minPiece, minPiece + 1, maxPiece, 4 * maxPiece, 4*maxPiece + 1, 20 << 20} {
		for _, data := range [][]byte{noise(1, size), make([]byte, size)} {
			ref, _ := commit(t, open(t, dir), data)
			if got, err := open(t, dir).Read(ref); err != nil || got != string(data) {
				t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
			}
			if sum, _ := Sum(iotest.HalfReader(bytes.NewReader(data))); sum != ref {
				t.Errorf("%d bytes: the Ref depends on how they are read", size)
			}
		}
	}
}

func TestAnEditAddsLittle(t *testing.T) {
	s, data := open(t, t.TempDir()), noise(1, 8<<20)
	commit(t, s, data)
	if _, added := commit(t, s, data); added != 0 {
		t.Errorf("the same bytes added %d", added)
	}
	if _, added := commit(t, s, slices.Insert(data, 1000, 'x')); added > 2*maxPiece {
		t.Errorf("one inserted byte added %d", added)
	}
}

func TestDamageIsSeenAndHealed(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"flipped":   func(b []byte) []byte { b[5] ^= 1; return b },
		"cut short": func(b []byte) []byte { return b[:len(b)-1] },
		"empty":     func([]byte) []byte { return nil },
		"bad index": func(b []byte) []byte { b[len(b)-footerSize-5] = 0xff; return b },
	} {
		t.Run(name, func(t *testing.T) {
			dir, data := t.TempDir(), noise(1, 100)
			s := open(t, dir)
			ref, _ := commit(t, s, data)
			guardtest.Check(t, os.WriteFile(s.files[0].path, damage(bytes.Clone(s.files[0].data)), 0o600))
			s = open(t, dir)
			if _, err := s.Read(ref); !errors.Is(err, ErrDamaged) {
				t.Fatalf("got %v", err)
			}
			commit(t, s, data)
			if got, err := s.Read(ref); got != string(data) {
				t.Errorf("storing it again did not help: %v", err)
			}
		})
	}
}

func TestMergeAndSweep(t *testing.T) {
	dir, live := t.TempDir(), Set{}
	s := open(t, dir)
	var refs []Ref
	for i := range byte(40) {
		ref, _ := commit(t, s, noise(i, 30_000))
		refs = append(refs, ref)
		if guardtest.Check(t, s.Merge()); len(s.files) > maxSmall {
			t.Fatalf("%d packs", len(s.files))
		}
	}
	for _, ref := range refs[:4] {
		guardtest.Check(t, s.Mark(ref, live))
	}
	guardtest.Check(t, s.Sweep(live))
	s = open(t, dir)
	for i, ref := range refs {
		if got, _ := s.Read(ref); (got == string(noise(byte(i), 30_000))) != (i < 4) {
			t.Errorf("string %d came back as %d bytes", i, len(got))
		}
	}
	if s.Size() > 125_000 {
		t.Errorf("120,000 live bytes take %d", s.Size())
	}
}
