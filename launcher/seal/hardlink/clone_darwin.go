package hardlink

import (
	"os"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// clone makes a copy that shares the file's blocks until one of them is written.
func clone(from *os.File, d nofollow.Dir, name string) error {
	return unix.Fclonefileat(int(from.Fd()), int(d), name, 0)
}
