package pack

import (
	"cmp"
	"encoding/hex"
	"errors"
	"os"
	"slices"
)

const (
	// Packs below smallPack are merged once there are more than maxSmall, since each costs time to open.
	smallPack = 32 << 20
	maxSmall  = 8
)

// Set is a set of objects.
type Set map[Ref]struct{}

// Mark adds the objects of one string to live. It fails if one of them is missing.
func (s *Store) Mark(ref Ref, live Set) error {
	if _, ok := live[ref]; ok {
		return nil
	}
	live[ref] = struct{}{}
	if _, ok := s.find(ref); ok && ref.depth() == 0 {
		return nil
	}
	list, err := s.object(ref)
	for piece := range slices.Chunk(list, refSize) {
		err = cmp.Or(err, s.Mark(Ref(piece), live))
	}
	return err
}

// Merge keeps the number of packs low. It joins packs of like size, so a byte is copied only a few times in its life.
func (s *Store) Merge() error {
	small := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return len(f.data) >= smallPack })
	if len(small) <= maxSmall {
		return nil
	}
	slices.SortFunc(small, func(a, b *file) int { return len(a.data) - len(b.data) })
	n, size := 0, 0
	for ; n < len(small) && (n < 2 || len(small[n].data) <= 2*size); n++ {
		size += len(small[n].data)
	}
	return s.rewrite(small[:n], func(Ref) bool { return true })
}

// Sweep frees the objects that are not live. A large pack is left alone while nine tenths of it are.
func (s *Store) Sweep(live Set) error {
	keep := func(ref Ref) bool { _, ok := live[ref]; return ok }
	for _, f := range slices.Clone(s.files) {
		dead := 0
		for i := range f.count() {
			if ref, data := f.row(i); !keep(ref) {
				dead += len(data) + rowSize
			}
		}
		if dead > 0 && (len(f.data) < smallPack || dead > len(f.data)/10) {
			if err := s.rewrite([]*file{f}, keep); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewrite commits the new pack before it removes the old ones: a crash costs space, never an object.
func (s *Store) rewrite(old []*file, keep func(Ref) bool) error {
	for _, f := range old {
		for i := range f.count() {
			if ref, data := f.row(i); keep(ref) && refOf(data, ref.depth()) == ref {
				if err := s.add(ref, data); err != nil {
					return err
				}
			}
		}
	}
	if _, err := s.Commit(); err != nil {
		return err
	}
	if err := syncDir(s.dir); err != nil {
		return err
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return slices.Contains(old, f) })
	var err error
	for _, f := range old {
		f.close()
		err = errors.Join(err, os.Remove(f.path))
	}
	return err
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MarshalText writes r in hexadecimal.
func (r Ref) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, r[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (r *Ref) UnmarshalText(text []byte) error {
	if len(text) != 2*refSize {
		return ErrDamaged
	}
	_, err := hex.Decode(r[:], text)
	return err
}
