package linux

import (
	"errors"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// privateNetwork is the stage's network namespace, with nothing in it but a loopback of its own.
// It holds the run's UDP sockets, and on a host with no broker the whole run. Most runs never make it.
type privateNetwork struct {
	mu sync.Mutex
	fd int // 0 until it is made
}

// enter moves the calling thread, which must be locked, into the namespace.
func (n *privateNetwork) enter() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.fd != 0 {
		return unix.Setns(n.fd, unix.CLONE_NEWNET)
	}
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo); err != nil {
		return err
	}
	fd, err := unix.IoctlRetInt(socket, unix.SIOCGSKNS)
	if err == nil {
		n.fd = fd
	}
	return err
}

// serve makes sockets in the private network whenever the supervisor asks. Call it with go.
func (n *privateNetwork) serve(c channel) {
	request, err := c.receive()
	if err != nil {
		return
	}
	runtime.LockOSThread()
	for entered := n.enter(); err == nil; request, err = c.receive() {
		request.word()
		fd, failure := -1, entered
		if failure == nil {
			fd, failure = unix.Socket(request.number(), request.number()|unix.SOCK_CLOEXEC, request.number())
		}
		errno, _ := errors.AsType[unix.Errno](failure)
		reply := newMessage(msgSocket, int(errno))
		if failure == nil {
			reply.fds = []int{fd}
		}
		_ = c.send(reply) // a dead supervisor shows in the next receive
		_ = unix.Close(fd)
	}
}

// privateSocket is unix.Socket in the stage's private network.
func (b *box) privateSocket(domain, kind, protocol int) (int, error) {
	b.asking.Lock()
	defer b.asking.Unlock()
	if err := b.sockets.send(newMessage(msgSocket, domain, kind, protocol)); err != nil {
		return -1, err
	}
	reply, err := b.sockets.receive()
	if err != nil {
		return -1, err
	}
	if reply.word(); len(reply.fds) == 0 {
		return -1, unix.Errno(reply.number())
	}
	return reply.fds[0], nil
}
