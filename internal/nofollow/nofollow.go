// Package nofollow reads and writes a folder that someone hostile is changing.
//
// Each call takes one name in an open folder and follows no symlink, not even
// one that stays inside the tree, as os.Root would: a link from src to
// .git/hooks must not turn a source file into a hook. Nothing here waits on a FIFO.
package nofollow

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Dir is an open folder.
type Dir int

// Stat is what lstat tells.
type Stat = unix.Stat_t

const dirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// Missing reports whether err says that no folder or file of the wanted type is there.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// Settled reports whether any write after t must have given a file another change time than changed, in nanoseconds.
// File times tick slowly, so a write just after a read can leave them as they were.
func Settled(changed int64, t time.Time) bool {
	tick := 20 * time.Millisecond
	if changed%int64(10*time.Millisecond) == 0 { // FAT, HFS+ and some network file systems
		tick = 2 * time.Second
	}
	return changed < t.Add(-tick).UnixNano()
}

// Before reports whether a file last changed surely before t.
func Before(st *Stat, t time.Time) bool { return Settled(st.Ctim.Nano(), t) }

// Open opens an absolute path that has no symlink in it.
func Open(path string) (Dir, error) {
	d, err := open(path)
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return d, nil
}

func (d Dir) open(name string, flags int, perm uint32) (int, error) {
	for {
		if fd, err := unix.Openat(int(d), name, flags, perm); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// Close closes d.
func (d Dir) Close() { _ = unix.Close(int(d)) }

// Sub opens a folder in d.
func (d Dir) Sub(name string) (Dir, error) {
	fd, err := d.open(name, dirFlags, 0)
	return Dir(fd), err
}

// Lstat describes a name in d.
func (d Dir) Lstat(name string, st *Stat) error {
	for {
		if err := unix.Fstatat(int(d), name, st, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Readlink returns a symlink's target.
func (d Dir) Readlink(name string) (string, error) {
	var buf [4096]byte
	n, err := unix.Readlinkat(int(d), name, buf[:])
	return string(buf[:max(n, 0)]), err
}

// Name is an entry of a folder.
type Name struct {
	Name string
	// MaybeDir and MaybeLink are false where the file system says that it is not a folder, or not a symlink.
	MaybeDir, MaybeLink bool
}

var buffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// List returns the entries of a newly opened d, sorted.
func (d Dir) List() ([]Name, error) {
	buf := buffers.Get().(*[16 << 10]byte)
	defer buffers.Put(buf)
	var names []Name
	for {
		n, err := unix.ReadDirent(int(d), buf[:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		names = appendNames(names, string(buf[:n]))
	}
	slices.SortFunc(names, func(a, b Name) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(names, func(a, b Name) bool { return a.Name == b.Name }), nil
}

// appendNames parses directory records. unix.ParseDirent would drop their types.
func appendNames(names []Name, records string) []Name {
	const (
		lengthAt = unsafe.Offsetof(unix.Dirent{}.Reclen)
		typeAt   = unsafe.Offsetof(unix.Dirent{}.Type)
		nameAt   = unsafe.Offsetof(unix.Dirent{}.Name)
	)
	names = slices.Grow(names, len(records)/32)
	for records != "" {
		length := binary.NativeEndian.Uint16([]byte(records[lengthAt : lengthAt+2]))
		name, _, _ := strings.Cut(records[nameAt:length], "\x00")
		if kind := records[typeAt]; name != "." && name != ".." {
			names = append(names, Name{name, kind == unix.DT_DIR || kind == unix.DT_UNKNOWN, kind == unix.DT_LNK || kind == unix.DT_UNKNOWN})
		}
		records = records[length:]
	}
	return names
}

// File is a regular file, open for reading. It ends where it did when it was opened, however it grows.
type File struct {
	Stat Stat
	fd   int
	left int64
}

// File opens a regular file in d.
func (d Dir) File(name string) (*File, error) {
	fd, err := d.open(name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := &File{fd: fd}
	if err = unix.Fstat(fd, &f.Stat); err == nil && f.Stat.Mode&unix.S_IFMT != unix.S_IFREG {
		err = fs.ErrNotExist
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	f.left = f.Stat.Size
	return f, nil
}

func (f *File) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := unix.Read(f.fd, p[:min(int64(len(p)), f.left)])
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	f.left -= int64(n)
	return n, nil
}

// Close closes f.
func (f *File) Close() { _ = unix.Close(f.fd) }

// ReadFile returns a regular file of at most limit bytes.
func (d Dir) ReadFile(name string, limit int64) (string, error) {
	f, err := d.File(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if f.left > limit {
		return "", unix.EFBIG
	}
	data := make([]byte, f.left)
	n, err := io.ReadFull(f, data)
	return unsafe.String(unsafe.SliceData(data), n), err // an index is large, and nothing else holds data
}

// ReadFile is Dir.ReadFile for an absolute path.
func ReadFile(path string, limit int64) (string, error) {
	d, err := Open(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	defer d.Close()
	return d.ReadFile(filepath.Base(path), limit)
}
