package remote

import (
	"time"

	"golang.org/x/sys/unix"
)

// born returns when a folder was made. Unlike on Linux, its owner can set that back.
func born(dir string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(dir, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Btim.Unix())
}
