package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/sandbox_linux/procs"
)

// socket makes a socket for the caller: any UDP one, and every one where pidfd_getfd is missing.
func (b *Broker) socket(c *call) error {
	domain, kind, protocol := c.int(0), c.int(1), c.int(2)
	create := unix.Socket
	if domain != unix.AF_UNIX && kind&0xf == unix.SOCK_DGRAM {
		if protocol != 0 && protocol != unix.IPPROTO_UDP {
			return unix.EPROTONOSUPPORT
		}
		create = b.datagramSocket
	}
	fd, err := c.own(create(domain, kind|unix.SOCK_CLOEXEC, protocol))
	if err != nil {
		return err
	}
	theirs, err := c.give(fd, kind&unix.SOCK_CLOEXEC != 0)
	if errors.Is(err, errAnswered) && !b.TakeFD {
		b.kept.add(fd, fmt.Sprintf("/proc/%d/fd/%d", c.thread, theirs), b.Stage)
	}
	return err
}

// datagramSocket makes a UDP socket that reaches nothing outside. Refusing it would stop programs
// that only list the interfaces with one, as Java does.
func (b *Broker) datagramSocket(domain, kind, protocol int) (int, error) {
	if b.PrivateSocket != nil {
		if fd, err := b.PrivateSocket(domain, kind, protocol); err == nil {
			return fd, nil
		}
	}
	fd, err := unix.Socket(domain, kind, protocol)
	if err != nil {
		return -1, err
	}
	// Shutdown complains that it is not connected, but takes effect for good. The device is a second lock.
	if err := unix.Shutdown(fd, unix.SHUT_WR); !errors.Is(err, unix.ENOTCONN) || pinToLoopback(fd) != nil {
		return -1, errors.Join(unix.EPROTONOSUPPORT, unix.Close(fd))
	}
	return fd, nil
}

// socketPair stands in for a pair of datagram sockets, with a kind that keeps messages apart too and takes no address.
func socketPair(c *call) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|c.int(1)&unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	c.opened = append(c.opened, pair[:]...)
	mem, err := c.openProc("mem", unix.O_WRONLY)
	if err != nil {
		return err
	}
	var numbers []byte
	for _, fd := range pair {
		theirs, err := c.install(fd, 0, c.int(1)&unix.SOCK_CLOEXEC != 0)
		if err != nil {
			return err
		}
		numbers = binary.NativeEndian.AppendUint32(numbers, uint32(theirs))
	}
	_, err = unix.Pwrite(mem, numbers, int64(c.args[3]))
	return err
}

// pinToLoopback keeps a socket's packets on this machine, whatever its options say. Undoing it takes a capability.
func pinToLoopback(fd int) error {
	if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device == "lo" {
		return nil
	}
	return unix.BindToDevice(fd, "lo")
}

// socket is the broker's own descriptor for one of the caller's sockets.
type socket struct {
	fd, domain, kind int
	inode            uint32
}

// errSpent is a socket that the broker made, and has let go since it was connected or listening.
var errSpent = errors.New("spent")

// take returns the socket in the call's first argument.
func (b *Broker) take(c *call) (s socket, err error) {
	if b.TakeFD {
		s.fd, err = takeFD(c)
	} else {
		s.fd, err = b.kept.find(c)
	}
	if err != nil {
		return s, err
	}
	if s.domain, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil {
		return s, err
	}
	if s.kind, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil {
		return s, err
	}
	s.inode, err = inodeOf(s.fd)
	return s, err
}

func takeFD(c *call) (int, error) {
	const pidfdThread = unix.O_EXCL
	pidfd, err := c.own(unix.PidfdOpen(int(c.thread), pidfdThread))
	if errors.Is(err, unix.EINVAL) { // before Linux 6.9 only a whole process has one
		process, _ := field(c.readProc("status"), "Tgid")
		pidfd, err = c.own(unix.PidfdOpen(process, 0))
	}
	if err := errors.Join(err, c.stillWaiting()); err != nil {
		return -1, err
	}
	return c.own(unix.PidfdGetfd(pidfd, c.fd(0), 0))
}

// kept are the sockets that the broker made and may yet have to connect. Its copy keeps a socket
// open, so it lets go as soon as it has acted, or the sandbox has closed its own.
type kept struct {
	mu      sync.Mutex
	sockets map[uint32]*keptSocket
	timer   *time.Timer
}

type keptSocket struct {
	fd     int
	holder string // the sandbox's descriptor, in /proc
}

const sweepEvery = 100 * time.Millisecond

func (k *kept) add(fd int, holder string, stage int) {
	inode, _ := inodeOf(fd)
	own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.sockets == nil {
		k.sockets = map[uint32]*keptSocket{}
		k.timer = time.AfterFunc(sweepEvery, func() { k.sweep(stage) })
	} else if len(k.sockets) == 0 {
		k.timer.Reset(sweepEvery)
	}
	k.sockets[inode] = &keptSocket{own, holder}
}

func (k *kept) find(c *call) (int, error) {
	file, err := c.descriptor(c.fd(0))
	var stat unix.Stat_t
	if err != nil {
		return -1, err
	} else if unix.Fstat(file, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return -1, unix.ENOTSOCK
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.sockets[uint32(stat.Ino)]
	if s == nil {
		return -1, errSpent
	}
	return c.own(unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0))
}

func (k *kept) drop(inode uint32) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if s := k.sockets[inode]; s != nil {
		_ = unix.Close(s.fd)
		delete(k.sockets, inode)
	}
}

// sweep lets go of the sockets that no process of the run holds any more.
func (k *kept) sweep(stage int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	holders := sync.OnceValue(func() map[string]string { return openFiles(stage) })
	for inode, s := range k.sockets {
		name := fmt.Sprintf("socket:[%d]", inode)
		if target, _ := os.Readlink(s.holder); target == name {
			continue
		}
		if s.holder = holders()[name]; s.holder == "" {
			_ = unix.Close(s.fd)
			delete(k.sockets, inode)
		}
	}
	if len(k.sockets) > 0 {
		k.timer.Reset(sweepEvery)
	}
}

// openFiles maps what the run's processes have open to one descriptor each, in /proc.
func openFiles(stage int) map[string]string {
	files := map[string]string{}
	for _, link := range descriptors(stage) {
		target, _ := os.Readlink(link)
		files[target] = link
	}
	return files
}

func descriptors(stage int) []string {
	var all []string
	for _, pid := range procs.Descendants(stage) {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		all = append(all, links...)
	}
	return all
}
