package secret

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// readLinked reads a file by its whole path, through any links that end below top.
func readLinked(top, file string, limit int64) string {
	// What does not resolve is "", which the root refuses as it does a way out.
	top, _ = filepath.EvalSymlinks(top)
	file, _ = filepath.EvalSymlinks(file)
	name, _ := filepath.Rel(top, file)
	data, _ := readIn(top, name, limit)
	return data
}

// readIn is readRegular for a file below dir.
func readIn(dir, name string, limit int64) (data string, changed time.Time) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", changed
	}
	defer root.Close()
	return readRegular(root, name, limit)
}

// readRegular returns the first limit bytes of a regular file, and its change
// time, which no program can set back. It returns nothing for any other kind of
// file: the agent can put a FIFO where a file is expected.
func readRegular(root *os.Root, name string, limit int64) (data string, changed time.Time) {
	f, err := root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", changed
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", changed
	}
	buffer := make([]byte, min(info.Size(), limit))
	n, _ := io.ReadFull(f, buffer)
	// The time must be taken after the read, or a write in between would pass for old.
	var stat unix.Stat_t
	if unix.Fstat(int(f.Fd()), &stat) != nil {
		return "", changed
	}
	return string(buffer[:n]), time.Unix(stat.Ctim.Unix())
}
