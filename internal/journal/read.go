package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
)

// window is how much is read at a time. It is more than the longest line, whose texts may be all escapes.
const window = 128 << 10

// Newest returns a project's entries, newest first. It reads from the end, so the latest few cost the same in any journal.
// A line that a crash tore, or that is no entry, is passed over. A project with no journal has no entries.
func Newest(projectState string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		err := linesBackward(Path(projectState), func(line []byte) bool {
			// The next entry was appended right after a torn one. A text cannot hold this, since its quotes are escaped.
			start := bytes.LastIndex(line, []byte(`{"v":`))
			var e Entry
			return json.Unmarshal(line[max(start, 0):], &e) != nil || e.Kind == "" || yield(e, nil)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(Entry{}, err)
		}
	}
}

func linesBackward(path string, visit func([]byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	buffer := make([]byte, window)
	for end := info.Size(); end > 0; {
		start := max(0, end-window)
		rest := buffer[:end-start]
		if _, err := f.ReadAt(rest, start); err != nil {
			return err
		}
		for at := bytes.LastIndexByte(rest, '\n'); at >= 0; at = bytes.LastIndexByte(rest, '\n') {
			if !visit(rest[at+1:]) {
				return nil
			}
			rest = rest[:at]
		}
		// What is left may be the end of a line, so it is read again, unless it is the first or overlong.
		if end = start + int64(len(rest)); start == 0 || len(rest) == window {
			if end = start; !visit(rest) {
				return nil
			}
		}
	}
	return nil
}
