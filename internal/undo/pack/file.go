package pack

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"golang.org/x/sys/unix"
)

// A pack file is the objects, an index sorted by Ref, the number of objects, and the magic.
// An index row is a Ref, an offset and a length. Numbers are little-endian.
const (
	magic      = "guardpk1"
	rowSize    = refSize + 8 + 4
	footerSize = 8 + len(magic)
	suffix     = ".pack"
	// One name is enough, as there is one writer at a time, and it leaves no litter after a crash.
	unfinished = "unfinished"
)

type file struct {
	path        string
	data, index []byte
}

func openFile(path string) (*file, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return nil, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	end := int(st.Size) - footerSize
	if end < 0 {
		return nil, ErrDamaged
	}
	data, err := unix.Mmap(fd, 0, int(st.Size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	f := &file{path: path, data: data}
	count := binary.LittleEndian.Uint64(data[end:])
	if string(data[end+8:]) != magic || count > uint64(end/rowSize) {
		f.close()
		return nil, ErrDamaged
	}
	f.index = data[end-int(count)*rowSize : end]
	return f, nil
}

func (f *file) close() { _ = unix.Munmap(f.data) }

func (f *file) count() int { return len(f.index) / rowSize }

func (f *file) row(i int) (Ref, []byte) {
	row := f.index[i*rowSize:]
	offset := min(binary.LittleEndian.Uint64(row[refSize:]), uint64(len(f.data)))
	end := min(offset+uint64(binary.LittleEndian.Uint32(row[refSize+8:])), uint64(len(f.data)))
	return Ref(row), f.data[offset:end]
}

func (f *file) find(ref Ref) ([]byte, bool) {
	i, ok := sort.Find(f.count(), func(i int) int { return bytes.Compare(ref[:], f.index[i*rowSize:][:refSize]) })
	if !ok {
		return nil, false
	}
	_, data := f.row(i)
	return data, true
}

type span struct {
	offset uint64
	length uint32
}

type writer struct {
	out    *os.File
	buf    *bufio.Writer
	offset uint64
	spans  map[Ref]span
}

func newWriter(dir string) (*writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	out, err := os.OpenFile(filepath.Join(dir, unfinished), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &writer{out: out, buf: bufio.NewWriterSize(out, 256<<10), spans: map[Ref]span{}}, nil
}

func (w *writer) add(ref Ref, data []byte) error {
	if _, ok := w.spans[ref]; ok {
		return nil
	}
	w.spans[ref] = span{w.offset, uint32(len(data))}
	w.offset += uint64(len(data))
	_, err := w.buf.Write(data)
	return err
}

func (w *writer) finish() (*file, error) {
	index := make([]byte, 0, len(w.spans)*rowSize+footerSize)
	for _, ref := range slices.SortedFunc(maps.Keys(w.spans), func(a, b Ref) int { return bytes.Compare(a[:], b[:]) }) {
		index = append(index, ref[:]...)
		index = binary.LittleEndian.AppendUint64(index, w.spans[ref].offset)
		index = binary.LittleEndian.AppendUint32(index, w.spans[ref].length)
	}
	index = append(binary.LittleEndian.AppendUint64(index, uint64(len(w.spans))), magic...)
	_, _ = w.buf.Write(index) // Flush repeats any error

	// Later snapshots will rely on these objects, so they reach the disk before they get a name.
	err := errors.Join(w.buf.Flush(), w.out.Sync(), w.out.Close())
	path := filepath.Join(filepath.Dir(w.out.Name()), rand.Text()+suffix)
	if err == nil {
		err = os.Rename(w.out.Name(), path)
	}
	if err != nil {
		w.abandon()
		return nil, err
	}
	return openFile(path)
}

func (w *writer) abandon() {
	_ = w.out.Close()
	_ = os.Remove(w.out.Name())
}
