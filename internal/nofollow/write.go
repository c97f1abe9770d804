package nofollow

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Mkdir makes a folder in d, unless the name is taken, and opens it.
func (d Dir) Mkdir(name string) (Dir, error) {
	if err := unix.Mkdirat(int(d), name, 0o777); err != nil && !errors.Is(err, unix.EEXIST) {
		return -1, err
	}
	return d.Sub(name)
}

// Chmod sets the mode of d itself.
func (d Dir) Chmod(perm uint32) error { return unix.Fchmod(int(d), perm) }

// Unlock gives its owner full access to a folder in d.
func (d Dir) Unlock(name string) error {
	var st Stat
	if err := d.Lstat(name, &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR || st.Mode&0o700 == 0o700 {
		return err
	}
	return d.chmod(name, uint32(st.Mode)&0o7777|0o700)
}

// Create makes an empty file, and fails if the name is taken.
func (d Dir) Create(name string) error {
	fd, err := d.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// SetTime sets the access and modification times of a name in d, in nanoseconds.
func (d Dir) SetTime(name string, nanos int64) error {
	t := unix.NsecToTimespec(nanos)
	return unix.UtimesNanoAt(int(d), name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW)
}

// Remove unlinks a file or symlink.
func (d Dir) Remove(name string) error { return unix.Unlinkat(int(d), name, 0) }

// Rmdir removes an empty folder.
func (d Dir) Rmdir(name string) error { return unix.Unlinkat(int(d), name, unix.AT_REMOVEDIR) }

// MoveAside renames name to a free name beside it, and returns that.
func (d Dir) MoveAside(name string) (string, error) {
	for n := 1; ; n++ {
		aside := name[:min(len(name), 200)] + ".before-undo-" + strconv.Itoa(n)
		if err := d.Lstat(aside, new(Stat)); err != nil {
			return aside, unix.Renameat(int(d), name, int(d), aside)
		}
	}
}

// WriteFile replaces name in one step. It never writes into an existing file, which could be a hard link to one outside.
func (d Dir) WriteFile(name string, perm uint32, fill func(io.Writer) error) error {
	return d.replace(name, func(temp string) error {
		fd, err := d.open(temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		f := os.NewFile(uintptr(fd), name)
		return errors.Join(fill(f), unix.Fchmod(fd, perm), f.Close())
	})
}

// Symlink replaces name with a link to target.
func (d Dir) Symlink(name, target string) error {
	return d.replace(name, func(temp string) error { return unix.Symlinkat(target, int(d), temp) })
}

func (d Dir) replace(name string, create func(temp string) error) error {
	temp := ".guard-undo-" + rand.Text()
	err := create(temp)
	if err == nil {
		err = unix.Renameat(int(d), temp, int(d), name)
	}
	if err != nil {
		_ = d.Remove(temp)
	}
	return err
}
