package survey

import (
	"bufio"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/statefile"
)

// The file is a header, then one record a folder: first the near ones, then an empty record, then the rest.
// It is only a cache, so one of another version is ignored. What a short one lacks is listed again.
func (s *Survey) header() string { return "guard folders 1 " + s.Recipe + "\n" }

// nearFolders is how many of the shallowest folders each launch looks at.
const nearFolders = 200

const (
	againFlag = 1 << iota
	emptyFlag
)

// Load opens the survey kept in a file, which need not exist. Close it after use.
func Load(path string, o Options) *Survey {
	s := &Survey{Options: o, path: path, folders: map[string]*folder{}, marked: map[string][]string{}}
	var err error
	if s.file, err = os.Open(path); err == nil {
		r := bufio.NewReader(s.file)
		if first, _ := r.ReadString('\n'); first == s.header() {
			s.read(r, true)
			s.rest = r
		}
	}
	return s
}

func (s *Survey) loadRest() {
	if s.rest != nil {
		s.read(s.rest, false)
		s.rest = nil
	}
}

func (s *Survey) read(r *bufio.Reader, near bool) {
	const fixed, maxRecord = 17, 1 << 28
	var buffer []byte
	for {
		size, err := binary.ReadUvarint(r)
		if err != nil || size < fixed || size > maxRecord {
			return
		}
		buffer = append(buffer[:0], make([]byte, size)...)
		if _, err := io.ReadFull(r, buffer); err != nil {
			return
		}
		path, lists, _ := strings.Cut(string(buffer[fixed:]), "\x00")
		marks, children, _ := strings.Cut(lists, "\x00")
		s.folders[path] = &folder{
			stamp: stamp{binary.LittleEndian.Uint64(buffer), binary.LittleEndian.Uint64(buffer[8:])},
			marks: split(marks), children: split(children),
			near: near, again: buffer[16]&againFlag != 0, empty: buffer[16]&emptyFlag != 0,
		}
	}
}

func split(names string) []string {
	if names == "" {
		return nil
	}
	return strings.Split(names, "/")
}

func (f *folder) appendTo(data []byte, path string) []byte {
	record := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, f.stamp.inode), f.stamp.changed)
	var flags byte
	if f.again {
		flags |= againFlag
	}
	if f.empty {
		flags |= emptyFlag
	}
	record = append(append(record, flags), path+"\x00"+strings.Join(f.marks, "/")+"\x00"+strings.Join(f.children, "/")...)
	return append(binary.AppendUvarint(data, uint64(len(record))), record...)
}

// Close closes the file that was loaded.
func (s *Survey) Close() { _ = s.file.Close() }

// Save keeps the survey for the next run, if it has changed.
func (s *Survey) Save() error {
	if !s.dirty {
		return nil
	}
	s.loadRest()
	var paths []string // shallowest first
	for _, root := range s.Roots {
		if s.folders[root.Path] != nil {
			paths = append(paths, root.Path)
		}
	}
	near := map[string]bool{}
	for i := 0; i < len(paths); i++ {
		f := s.folders[paths[i]]
		if i < nearFolders || len(f.marks) > 0 || f.again || s.Near(paths[i]) {
			for path := paths[i]; !near[path]; path = filepath.Dir(path) {
				near[path] = true
			}
		}
		for _, name := range f.children {
			if child := paths[i] + "/" + name; s.folders[child] != nil {
				paths = append(paths, child)
			}
		}
	}
	head, rest := []byte(s.header()), []byte{0}
	for _, path := range paths {
		if near[path] {
			head = s.folders[path].appendTo(head, path)
		} else {
			rest = s.folders[path].appendTo(rest, path)
		}
	}
	s.dirty = false
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	return statefile.Write(s.path, append(head, rest...))
}
