package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/presets"
)

const (
	// unusedFor is how long a project's cache outlives its last run.
	unusedFor = 30 * 24 * time.Hour
	// goneFor is the same for a project that is not there, which may be on a disk that is not mounted.
	goneFor = 24 * time.Hour
	// pruneAfter keeps pruning clear of a launch, and of short runs.
	pruneAfter = 5 * time.Second
	// ownerSuffix marks a file beside a cache, which no sandbox reaches. It names the project, has the time
	// of its last run, and is locked during one.
	ownerSuffix = ".project"
	staleSuffix = ".stale"
)

// keepCache marks the project's cache as in use, and has the stale caches of others removed while the command runs.
func (s *setup) keepCache() error {
	dirs := s.Policy.Dirs
	owner, err := unix.Open(dirs.ProjectCache+ownerSuffix, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return &fs.PathError{Op: "open", Path: dirs.ProjectCache + ownerSuffix, Err: err}
	}
	_ = unix.Flock(owner, unix.LOCK_SH) // some network file systems have no locks, and then nothing is pruned
	_, _ = unix.Write(owner, []byte(s.Policy.Project))
	s.Defer(func() error { return unix.Close(owner) })
	s.later(pruneAfter, func(stop func() bool) { prune(dirs.Cache, time.Now(), stop) })
	return nil
}

// prune removes the stale caches. What it leaves half done, the next one finishes.
func prune(caches string, now time.Time, stop func() bool) {
	entries, _ := os.ReadDir(caches) // then there is nothing to remove
	for _, entry := range entries {
		if cache, ok := strings.CutSuffix(filepath.Join(caches, entry.Name()), ownerSuffix); ok {
			retire(cache, now)
		}
	}
	entries, _ = os.ReadDir(caches)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), staleSuffix) {
			_ = removeTree(filepath.Join(caches, entry.Name()), stop)
		}
	}
}

// retire moves a cache and its temp folder aside, if they are stale and no run uses them.
func retire(cache string, now time.Time) {
	owner, err := os.Open(cache + ownerSuffix)
	if err != nil {
		return
	}
	defer owner.Close()
	if unix.Flock(int(owner.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return
	}
	project, _ := os.ReadFile(owner.Name())
	limit := unusedFor
	if _, err := os.Lstat(string(project)); errors.Is(err, fs.ErrNotExist) {
		limit = goneFor
	}
	if info, err := owner.Stat(); err != nil || now.Sub(info.ModTime()) < limit {
		return
	}
	for _, dir := range [...]string{cache, cache + presets.TempSuffix} {
		if err := os.Rename(dir, dir+staleSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	_ = os.Remove(owner.Name()) // or the next pruning does
}
