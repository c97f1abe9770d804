package seal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/internal/statefile"
	"guard/presets"
)

const (
	// maxParsed is the largest file that is judged by its content. A larger one runs as a whole.
	maxParsed = 8 << 20
	// maxCopied is the largest file that is kept, to put back or to hold.
	maxCopied = 256 << 20
	// keepCopies is how long a copy outlives its last use.
	keepCopies = 7 * 24 * time.Hour
)

// version is what was at a path at some time. A nil one is nothing.
type version struct {
	// Mode is the permissions, or fs.ModeSymlink, or fs.ModeIrregular for a FIFO and the like.
	Mode fs.FileMode
	Size int64
	// Link is a symlink's text, and Leads is where it led.
	Link  string `json:",omitempty"`
	Leads string `json:",omitempty"`
	// Stamp differs once the file has changed. It is empty where it might not.
	Stamp string `json:",omitempty"`
	// Source is the file that has the content: at first the file itself, later a copy.
	Source string `json:",omitempty"`

	data   []byte
	loaded bool
	// linked describes a file that has another name too.
	linked *nofollow.Stat
}

func newVersion(path string, st *nofollow.Stat) *version {
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		link, err := os.Readlink(path)
		if err != nil {
			return nil
		}
		return &version{Mode: fs.ModeSymlink, Link: link, Leads: presets.Real(path)}
	case unix.S_IFDIR:
		return nil
	case unix.S_IFREG:
		v := &version{Mode: fs.FileMode(st.Mode).Perm(), Size: st.Size, Source: path}
		if st.Nlink > 1 {
			v.linked = new(nofollow.Stat)
			*v.linked = *st
		}
		if st.Size > maxParsed || nofollow.Before(st, time.Now()) {
			v.Stamp = fmt.Sprintf("%x-%x-%x", st.Ino, st.Size, st.Ctim.Nano())
		}
		return v
	}
	return &version{Mode: fs.ModeIrregular}
}

func versionAt(path string) *version {
	var st nofollow.Stat
	if unix.Lstat(path, &st) != nil {
		return nil
	}
	return newVersion(path, &st)
}

func versionOf(mode fs.FileMode, data []byte) *version {
	return &version{Mode: mode, Size: int64(len(data)), data: data, loaded: true}
}

// readable reads the content, once, so that what is judged is also what is kept.
func (v *version) readable() bool {
	if !v.loaded && v.Source != "" {
		if text, err := nofollow.ReadFile(v.Source, maxParsed); err == nil {
			v.data, v.loaded = []byte(text), true
		}
	}
	return v.loaded
}

// unload frees the content of a version that has a copy.
func (v *version) unload() {
	if v.Source != "" {
		v.data, v.loaded = nil, false
	}
}

func (v *version) content() []byte {
	if v == nil || !v.readable() {
		return nil
	}
	return v.data
}

func (v *version) copyTo(w io.Writer) error {
	if v.readable() {
		_, err := w.Write(v.data)
		return err
	}
	d, err := nofollow.Open(filepath.Dir(v.Source))
	if err != nil {
		return err
	}
	defer d.Close()
	f, err := d.File(filepath.Base(v.Source))
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Stat.Size > maxCopied {
		return unix.EFBIG
	}
	_, err = io.Copy(w, f)
	return err
}

// sum identifies the content, or failing that the file.
func (v *version) sum() string {
	hash := sha256.New()
	if v.Source == "" && !v.loaded || v.copyTo(hash) != nil {
		return "not read: " + v.Stamp
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (v *version) equal(other *version) bool {
	switch {
	case v == nil || other == nil:
		return v == other
	case v.Mode != other.Mode || v.Size != other.Size || v.Link != other.Link || v.Leads != other.Leads:
		return false
	case v.readable() && other.readable():
		return bytes.Equal(v.data, other.data)
	}
	return v.sum() == other.sum()
}

// writeTo copies the content to one of guard's own files, which becomes its Source.
func (v *version) writeTo(path string) error {
	err := statefile.Fill(path, v.copyTo)
	if err == nil {
		v.Source = path
	}
	return err
}

// copies keeps the versions that may have to be put back. A file that does not change is copied once for all runs.
type copies struct {
	dir   string
	added bool
}

// keep has a version's content come from a copy. If there can be none, the version is known by what was read of it.
func (c *copies) keep(v *version) error {
	if !v.Mode.IsRegular() {
		return nil
	}
	original := v.Source
	err := c.copy(v)
	if err == nil && v.Size > maxParsed {
		if now := versionAt(original); now == nil || now.Stamp != v.Stamp {
			err = fs.ErrNotExist // the copy is not of what was judged
		}
	}
	if err == nil {
		v.unload()
		return nil
	}
	v.Source = ""
	if errors.Is(err, unix.EFBIG) || nofollow.Missing(err) || unix.Access(original, unix.R_OK) != nil {
		return nil //nolint:nilerr // the file is at fault, not guard's folder
	}
	return err
}

func (c *copies) copy(v *version) error {
	name := v.Stamp
	if name == "" {
		name = v.sum()
	}
	path := filepath.Join(c.dir, name)
	if info, err := os.Lstat(path); err == nil && info.Size() == v.Size {
		if v.Source = path; time.Since(info.ModTime()) < keepCopies/7 {
			return nil
		}
		return os.Chtimes(path, time.Time{}, time.Now())
	}
	c.added = true
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return v.writeTo(path)
}

func (c *copies) prune() {
	if !c.added {
		return
	}
	entries, _ := os.ReadDir(c.dir) // the next run tries again
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepCopies {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}
