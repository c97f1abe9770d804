// Package hardlink gives a project its own copy of each file that is hard-linked from outside.
// No sandbox can keep a write to one name from reaching the others. It follows no symlink.
package hardlink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
)

// Finder collects the files that have more than one name.
type Finder struct {
	// Wanted reports whether a file or folder is one that the sandbox can write.
	Wanted func(path string, st *nofollow.Stat) bool
	// Linked says of some folders whether they hold such a file. Tree trusts a no.
	Linked map[string]bool
	files  map[inode]*file
}

type inode struct{ device, number uint64 }

type file struct {
	links uint64
	paths map[string]bool
}

// Folder notes the files among a folder's names, and reports whether any has another name.
func (f *Finder) Folder(d nofollow.Dir, path string, names []nofollow.Name) (found bool) {
	var st nofollow.Stat
	for _, n := range names {
		if d.Lstat(n.Name, &st) != nil || !isShared(&st) || !f.Wanted(path+"/"+n.Name, &st) {
			continue
		}
		key := inode{uint64(st.Dev), st.Ino}
		if f.files == nil {
			f.files = map[inode]*file{}
		}
		if f.files[key] == nil {
			f.files[key] = &file{uint64(st.Nlink), map[string]bool{}}
		}
		f.files[key].paths[path+"/"+n.Name], found = true, true
	}
	return found
}

// isShared leaves out another user's file that nobody else may write.
func isShared(st *nofollow.Stat) bool {
	return st.Mode&unix.S_IFMT == unix.S_IFREG && st.Nlink > 1 && (st.Mode&0o022 != 0 || int(st.Uid) == os.Geteuid())
}

// Open is Folder for a path, and for its last few names unless few is 0. It returns those names.
func (f *Finder) Open(path string, few int) (names []nofollow.Name, found bool) {
	d, err := nofollow.Open(path)
	if err != nil {
		return nil, false
	}
	defer d.Close()
	if names, _ = d.List(); few > 0 {
		names = names[max(len(names)-few, 0):]
	}
	linked, known := f.Linked[path]
	return names, (linked || !known) && f.Folder(d, path, names)
}

// Tree is Open for a folder and those below it.
func (f *Finder) Tree(ctx context.Context, path string, few int) (found bool) {
	names, found := f.Open(path, few)
	for _, n := range names {
		if below := path + "/" + n.Name; n.MaybeDir && ctx.Err() == nil && f.Wanted(below, nil) {
			found = f.Tree(ctx, below, few) || found
		}
	}
	return found
}

// Shared returns the files found so far that have a name which was not, and forgets them all.
func (f *Finder) Shared() []string {
	var paths []string
	for _, file := range f.files {
		if file.links > uint64(len(file.paths)) {
			for path := range file.paths {
				paths = append(paths, path)
			}
		}
	}
	f.files = nil
	return paths
}

// Unshare replaces each file with a copy, and counts them in done. It stops at the first error.
func Unshare(ctx context.Context, paths []string, done *atomic.Int64) error {
	const workers = 4
	folders := map[string][]string{}
	for _, path := range paths {
		folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], filepath.Base(path))
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	queue := make(chan string)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for folder := range queue {
				if err := unshareIn(ctx, folder, folders[folder], done); err != nil && !nofollow.Missing(err) {
					stop(err)
				}
			}
		})
	}
	for folder := range folders {
		queue <- folder
	}
	close(queue)
	group.Wait()
	return context.Cause(ctx)
}

func unshareIn(ctx context.Context, folder string, names []string, done *atomic.Int64) error {
	d, err := nofollow.Open(folder)
	if err != nil {
		return err
	}
	defer d.Close()
	var st nofollow.Stat
	if d.Lstat(".", &st) == nil && st.Mode&0o200 == 0 { // as in Go's module cache
		mode := uint32(st.Mode) & 0o7777
		if d.Chmod(mode|0o200) == nil {
			defer d.Chmod(mode) //nolint:errcheck // it worked a moment ago
		}
	}
	for _, name := range names {
		if ctx.Err() != nil {
			break
		}
		if err := unshare(d, name); err != nil && !nofollow.Missing(err) {
			return fmt.Errorf("%s/%s: %w", folder, name, err)
		}
		done.Add(1)
	}
	return nil
}

func unshare(d nofollow.Dir, name string) error {
	fd, err := unix.Openat(int(d), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	from := os.NewFile(uintptr(fd), name)
	defer from.Close()
	var before, after nofollow.Stat
	if err := unix.Fstat(fd, &before); err != nil || !isShared(&before) {
		return err
	}
	temp := ".guard-copy-" + rand.Text()
	if err = clone(from, d, temp); err != nil {
		err = copyTo(from, d, temp, &before)
	}
	if err == nil {
		err = unix.UtimesNanoAt(int(d), temp, []unix.Timespec{before.Atim, before.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err == nil && (d.Lstat(name, &after) != nil || after.Ino != before.Ino || after.Mtim != before.Mtim) {
		err = fs.ErrNotExist // someone has changed it meanwhile, and the copy would undo that
	}
	if err == nil {
		err = unix.Renameat(int(d), temp, int(d), name)
	}
	if err != nil {
		_ = d.Remove(temp)
	}
	return err
}

func copyTo(from *os.File, d nofollow.Dir, name string, like *nofollow.Stat) error {
	fd, err := unix.Openat(int(d), name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	to := os.NewFile(uintptr(fd), name)
	_, err = io.Copy(to, from)
	_ = to.Chown(int(like.Uid), int(like.Gid)) // only root may give a file away
	return errors.Join(err, to.Chmod(fs.FileMode(like.Mode).Perm()), to.Close())
}
