package broker

import (
	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// answerOld answers the calls that only amd64 still has.
func (b *Broker) answerOld(c *call) error {
	switch c.number {
	case unix.SYS_OPEN:
		return b.open(c, unix.AT_FDCWD, 0, c.int(1))
	case unix.SYS_MKDIR:
		return b.observe(c, unix.AT_FDCWD, 0, sandbox.MakeFolder)
	case unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS:
		return b.observe(c, unix.AT_FDCWD, 0, sandbox.Look)
	case unix.SYS_CHMOD:
		return b.chmod(c, byPath(0), 1)
	case unix.SYS_CHOWN:
		return b.chown(c, byPath(0), 1)
	case unix.SYS_LCHOWN:
		return b.chown(c, byLink(), 1)
	case unix.SYS_UTIME:
		return b.setTimes(c, byPath(0), 1, 0)
	case unix.SYS_UTIMES:
		return b.setTimes(c, byPath(0), 1, 1000)
	case unix.SYS_FUTIMESAT:
		return b.setTimes(c, target{c.fd(0), 1, 0}, 2, 1000)
	case unix.SYS_RENAME:
		return b.rename(c, byPath(0), byPath(1), 0)
	case unix.SYS_LINK:
		return b.link(c, byLink(), byPath(1))
	}
	return unix.ENOSYS
}
