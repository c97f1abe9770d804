package broker

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/presets"
	"guard/sandbox_linux/sockdiag"
)

// judgeUnix returns the address to connect to, or the refusal.
func (b *Broker) judgeUnix(c *call, s socket, raw []byte) ([]byte, error) {
	name := raw[2:]
	if len(name) == 0 || binary.NativeEndian.Uint16(raw) != unix.AF_UNIX {
		return nil, unix.EINVAL
	}
	// Only Landlock can tell whose a socket that never listens is.
	foreign := error(unix.ECONNREFUSED)
	if s.kind == unix.SOCK_DGRAM && b.LandlockJudgesUnix {
		foreign = errProceed
	}
	if name[0] == 0 {
		if b.serves(address{abstract: "@" + string(name[1:])}) {
			return raw, nil
		}
		return nil, foreign
	}

	name, _, _ = bytes.Cut(name, []byte{0})
	file, err := c.resolve(unix.AT_FDCWD, string(name), true)
	var stat unix.Stat_t
	if err != nil {
		return nil, err
	} else if unix.Fstat(file, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil, unix.ECONNREFUSED
	}
	if b.serves(address{file: sockdiag.File{Device: stat.Dev, Inode: uint32(stat.Ino)}}) {
		return unixAddress(file), nil
	}
	// By its path on the host, so that a listed service can restart. A symlink there could lead to any other.
	path := strings.TrimSuffix(pathOf(file), " (deleted)")
	if presets.Has(b.Policy.Sockets, path) {
		file, err = c.own(unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}))
		return unixAddress(file), err
	}
	if b.serves(address{file: sockdiag.File{Device: mountDevice(c, file), Inode: uint32(stat.Ino)}}) {
		return unixAddress(file), nil
	}
	if s.kind == unix.SOCK_DGRAM || !b.inUse(stat) || askedByLibc(path) {
		return nil, foreign
	}
	if strings.Contains(path, "docker") || strings.Contains(path, "podman") {
		return nil, b.refuse("net.socket", "a connection to "+path, "whoever can start a container can reach all your files", "guard run --preset docker")
	}
	return nil, b.refuse("net.socket", "a connection to "+path, "a program outside the sandbox listens there", "guard allow --socket "+hint.Word(path))
}

// askedByLibc are the services that every user look-up tries, and does without.
func askedByLibc(path string) bool {
	return strings.HasSuffix(path, "/nscd/socket") || strings.HasPrefix(path, "/run/systemd/") || strings.HasPrefix(path, "/var/lib/sss/")
}

// inUse tells a live socket from the file that a dead server left, which programs remove when they are refused.
func (b *Broker) inUse(stat unix.Stat_t) bool {
	diag, err := b.diag()
	if err != nil {
		return true
	}
	used, err := diag.UnixListens(uint32(stat.Ino))
	return used || err != nil
}

func unixAddress(file int) []byte {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), handle(file)+"\x00"...)
}

// serves reports whether a socket that this run set listening is still at an address.
// While it is open its file's inode cannot pass to another.
func (b *Broker) serves(at address) bool {
	inode := b.servers.at(at)
	diag, err := b.diag()
	if inode == 0 || err != nil {
		return false
	}
	_, open, err := diag.Unix(inode)
	return open && err == nil
}

// mountDevice is the device that the kernel itself knows a file's file system by. On btrfs and overlays stat gives another.
func mountDevice(c *call, file int) uint64 {
	info, _ := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", file))
	want, _ := field(string(info), "mnt_id")
	for line := range strings.Lines(c.readProc("mountinfo")) {
		var id, parent int
		var major, minor uint32
		if _, err := fmt.Sscanf(line, "%d %d %d:%d", &id, &parent, &major, &minor); err == nil && id == want {
			return unix.Mkdev(major, minor)
		}
	}
	return 0
}
