package launcher

import (
	"strconv"
	"syscall"
)

// DieOf ends guard with the signal that ended the command, so that the caller sees the same status.
// Go's runtime keeps its own handlers for most signals, so a shell takes over for the last moment.
func DieOf(s syscall.Signal) {
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", `ulimit -c 0; kill -"$0" $$; exit $((128+$0))`, strconv.Itoa(int(s))}, nil)
}
