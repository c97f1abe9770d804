package linux

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	accessRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// accessOnFiles are the rights that a rule on something other than a folder may name.
	accessOnFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	accessNever = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// handled is all that this host's Landlock can refuse.
func (p plan) handled() unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	for abi, access := range map[int]uint64{
		abiRename: unix.LANDLOCK_ACCESS_FS_REFER, abiTruncate: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
		abiIoctl: unix.LANDLOCK_ACCESS_FS_IOCTL_DEV, abiUnix: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	} {
		if p.landlock >= abi {
			attr.Handled_access_fs |= access
		}
	}
	if p.landlock >= abiTCP && p.listener { // a second lock: only the broker connects
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if p.landlock >= abiScope {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

// ruleset uses the system calls directly, since go-landlock confines every thread of a process and the stage needs just one confined.
type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset(p plan, rules []rule) (*ruleset, error) {
	attr := p.handled()
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	set := &ruleset{int(fd), attr.Handled_access_fs}
	for _, r := range rules {
		if err := set.addPath(r); err != nil {
			return nil, fmt.Errorf("landlock: %s: %w", r.path, err)
		}
	}
	set.addStandardFiles()
	return set, nil
}

// restrict confines the calling thread. The stage's other threads stay outside, out of the sandbox's reach.
func (s ruleset) restrict() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(s.fd), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func (s ruleset) addPath(r rule) error {
	path := r.path
	if path == "/dev/ptmx" { // a symlink in containers
		if target, err := os.Readlink(path); err == nil && target == "pts/ptmx" {
			path = "/dev/" + target
		}
	}
	fd, err := openExact(unix.AT_FDCWD, path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil // leaving a rule out only narrows
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	return s.add(fd, [...]uint64{
		mayList: unix.LANDLOCK_ACCESS_FS_READ_DIR, mayRead: accessRead, mayWrite: ^uint64(accessNever), mayConnect: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	}[r.rights])
}

// addStandardFiles lets `> /dev/stderr` and its kin open again what the user passed in, in the same mode.
func (s ruleset) addStandardFiles() {
	for fd := range 3 {
		var stat unix.Stat_t
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if err != nil || unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			continue
		}
		access := uint64(unix.LANDLOCK_ACCESS_FS_IOCTL_DEV)
		if flags&unix.O_ACCMODE != unix.O_WRONLY {
			access |= unix.LANDLOCK_ACCESS_FS_READ_FILE
		}
		if flags&unix.O_ACCMODE != unix.O_RDONLY {
			access |= unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
		}
		_ = s.add(fd, access) // pipes and sockets take no rule, and need none
	}
}

func (s ruleset) add(fd int, access uint64) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if access &= s.handled; stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessOnFiles
	}
	if access == 0 {
		return nil
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// openExact refuses symlinks. The policy's paths have none, so one that is there now was planted since, perhaps by another run.
func openExact(dir int, path string) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
