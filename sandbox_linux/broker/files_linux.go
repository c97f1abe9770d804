package broker

import (
	"encoding/binary"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
)

// target is how a call names a file: a descriptor, and maybe the argument that holds a path from there.
type target struct {
	dir   int
	path  int
	flags int // AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH
}

const noPath = -1

func byFD(c *call) target   { return target{c.fd(0), noPath, 0} }
func byPath(arg int) target { return target{unix.AT_FDCWD, arg, 0} }
func byLink() target        { return target{unix.AT_FDCWD, 0, unix.AT_SYMLINK_NOFOLLOW} }

// changeFile makes, on hosts without mounts, the changes that Landlock does not judge.
func (b *Broker) changeFile(c *call) error {
	switch c.number {
	case unix.SYS_FCHMOD:
		return b.chmod(c, byFD(c), 1)
	case unix.SYS_FCHMODAT:
		return b.chmod(c, target{c.fd(0), 1, 0}, 2)
	case unix.SYS_FCHOWN:
		return b.chown(c, byFD(c), 1)
	case unix.SYS_FCHOWNAT:
		return b.chown(c, target{c.fd(0), 1, c.int(4)}, 2)
	case unix.SYS_UTIMENSAT:
		return b.setTimes(c, target{c.fd(0), 1, c.int(3)}, 2, 1)
	case unix.SYS_SETXATTR:
		return b.setXattr(c, byPath(0))
	case unix.SYS_LSETXATTR:
		return b.setXattr(c, byLink())
	case unix.SYS_FSETXATTR:
		return b.setXattr(c, byFD(c))
	case unix.SYS_REMOVEXATTR:
		return b.removeXattr(c, byPath(0))
	case unix.SYS_LREMOVEXATTR:
		return b.removeXattr(c, byLink())
	case unix.SYS_FREMOVEXATTR:
		return b.removeXattr(c, byFD(c))
	case unix.SYS_TRUNCATE:
		return b.change(c, byPath(0), func(file int) error { return unix.Truncate(handle(file), int64(c.args[1])) })
	case unix.SYS_RENAMEAT:
		return b.rename(c, target{c.fd(0), 1, 0}, target{c.fd(2), 3, 0}, 0)
	case unix.SYS_RENAMEAT2:
		return b.rename(c, target{c.fd(0), 1, 0}, target{c.fd(2), 3, 0}, uint(c.int(4)))
	case unix.SYS_LINKAT:
		flags := c.int(4) & unix.AT_EMPTY_PATH
		if c.int(4)&unix.AT_SYMLINK_FOLLOW == 0 {
			flags |= unix.AT_SYMLINK_NOFOLLOW
		}
		return b.link(c, target{c.fd(0), 1, flags}, target{c.fd(2), 3, 0})
	}
	return b.answerOld(c)
}

func (c *call) find(t target) (int, error) {
	if t.path == noPath {
		return c.descriptor(t.dir)
	}
	name, err := c.text(t.path)
	if err != nil {
		return -1, err
	} else if name == "" && t.flags&unix.AT_EMPTY_PATH != 0 {
		return c.descriptor(t.dir)
	}
	return c.resolve(t.dir, name, t.flags&unix.AT_SYMLINK_NOFOLLOW == 0)
}

// change does act to a file that the sandbox may change.
func (b *Broker) change(c *call, t target, act func(file int) error) error {
	file, err := c.find(t)
	if err != nil {
		return err
	}
	if path := pathOf(file); !b.Writable(path) && !nameless(file, path) {
		return b.refusePath(path)
	}
	return act(file)
}

// nameless is true of a pipe, a socket or a deleted file, which is nobody else's.
func nameless(file int, path string) bool {
	var stat unix.Stat_t
	return path != "" && !filepath.IsAbs(path) || unix.Fstat(file, &stat) == nil && stat.Nlink == 0
}

func (b *Broker) refusePath(path string) error {
	if strings.HasPrefix(path, "/dev/") {
		return unix.EPERM // as for any user who does not own the device
	}
	return b.refuse("fs.write", "a change to "+path, "it is outside the writable paths", "guard allow "+hint.Word(path))
}

func (b *Broker) chmod(c *call, t target, mode int) error {
	return b.change(c, t, func(file int) error {
		return unix.Fchmodat(ownDescriptors(), strconv.Itoa(file), uint32(c.args[mode]), 0)
	})
}

func (b *Broker) chown(c *call, t target, owner int) error {
	return b.change(c, t, func(file int) error { return unix.Fchownat(file, "", c.int(owner), c.int(owner+1), unix.AT_EMPTY_PATH) })
}

// setTimes reads two times. Their second field counts units of this many nanoseconds; with 0 they have none.
func (b *Broker) setTimes(c *call, t target, arg int, unit int64) error {
	if c.args[t.path] == 0 && t.dir != unix.AT_FDCWD {
		t.path = noPath
	}
	var times []unix.Timespec
	if c.args[arg] != 0 {
		size := 8 + 8*int(min(unit, 1))
		raw, err := c.bytes(arg, 2*size)
		if err != nil {
			return err
		}
		for _, one := range [][]byte{raw[:size], raw[size:]} {
			times = append(times, unix.Timespec{
				Sec: int64(binary.NativeEndian.Uint64(one)), Nsec: unit * int64(binary.NativeEndian.Uint64(one[size-8:])),
			})
		}
	}
	return b.change(c, t, func(file int) error { return unix.UtimesNanoAt(file, "", times, unix.AT_EMPTY_PATH) })
}

func (b *Broker) setXattr(c *call, t target) error {
	const maxValue = 1 << 16
	name, err := c.text(1)
	if err != nil {
		return err
	} else if c.args[3] > maxValue {
		return unix.E2BIG
	}
	value, err := c.bytes(2, int(c.args[3]))
	if err != nil {
		return err
	}
	return b.change(c, t, func(file int) error { return unix.Setxattr(handle(file), name, value, c.int(4)) })
}

func (b *Broker) removeXattr(c *call, t target) error {
	name, err := c.text(1)
	if err != nil {
		return err
	}
	return b.change(c, t, func(file int) error { return unix.Removexattr(handle(file), name) })
}

// entry returns the folder and the last name of a path, if the sandbox may change that folder.
func (b *Broker) entry(c *call, t target) (dir int, name string, err error) {
	path, err := c.text(t.path)
	if err != nil {
		return -1, "", err
	}
	cut := strings.LastIndexByte(strings.TrimRight(path, "/"), '/') + 1
	if dir, err = c.resolve(t.dir, path[:cut]+".", true); err != nil {
		return -1, "", err
	}
	if name = path[cut:]; strings.HasPrefix(name, "/") || !b.Writable(pathOf(dir)) {
		return -1, "", b.refusePath(pathOf(dir))
	}
	return dir, name, nil
}

func (b *Broker) rename(c *call, from, to target, flags uint) error {
	fromDir, fromName, err := b.entry(c, from)
	if err != nil {
		return err
	}
	toDir, toName, err := b.entry(c, to)
	if err != nil {
		return err
	}
	return unix.Renameat2(fromDir, fromName, toDir, toName, flags)
}

func (b *Broker) link(c *call, from, to target) error {
	toDir, toName, err := b.entry(c, to)
	if err != nil {
		return err
	}
	file, err := c.find(from)
	if err != nil {
		return err
	} else if !b.Writable(pathOf(file)) {
		return unix.EXDEV // programs then copy
	}
	return unix.Linkat(unix.AT_FDCWD, handle(file), toDir, toName, unix.AT_SYMLINK_FOLLOW)
}
