package darwin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"guard/presets"
)

// canary is what the keeper tries from inside, before it starts the command.
type canary struct {
	// Outside is a file that the supervisor has just made, and that the policy hides.
	// Link is a free name in a writable folder. Both are empty if files are not to be tried.
	Outside, Link []byte
	// Closed ports must be refused. Open, unless it is zero, must not be.
	Closed []presets.Port
	Open   presets.Port
}

func (c canary) checkConfined() error {
	// This one is never skipped: the keeper will kill each process that it may signal.
	if parent := os.Getppid(); parent <= 1 || !errors.Is(syscall.Kill(parent, 0), syscall.EPERM) {
		return errors.New("a process outside can be signalled")
	}
	if len(c.Outside) == 0 {
		return nil
	}
	if os.Link(string(c.Outside), string(c.Link)) == nil {
		return errors.Join(errors.New("a file outside can be hard-linked"), os.Remove(string(c.Link)))
	}
	for _, try := range []struct {
		flag int
		done string
	}{{os.O_WRONLY, "written"}, {os.O_RDONLY, "read"}} {
		f, err := os.OpenFile(string(c.Outside), try.flag, 0)
		if err == nil {
			f.Close()
			return fmt.Errorf("a file outside can be %s", try.done)
		} else if !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// checkPorts stops at the first failure, so at most one service ever sees a connection, with no data.
func (c canary) checkPorts() error {
	for _, port := range c.Closed {
		n := int(port)
		// Each of these addresses means this machine.
		if !refused(syscall.AF_INET, loopback4(port)) ||
			!refused(syscall.AF_INET, &syscall.SockaddrInet4{Port: n}) ||
			!refused(syscall.AF_INET6, &syscall.SockaddrInet6{Port: n, Addr: [16]byte{15: 1}}) ||
			!refused(syscall.AF_INET6, &syscall.SockaddrInet6{Port: n, Addr: [16]byte{10: 0xff, 0xff, 127, 0, 0, 1}}) {
			return fmt.Errorf("port %d is not closed", port)
		}
	}
	if c.Open != 0 && refused(syscall.AF_INET, loopback4(c.Open)) {
		return errors.New("a free port is closed")
	}
	return nil
}

func loopback4(port presets.Port) syscall.Sockaddr {
	return &syscall.SockaddrInet4{Port: int(port), Addr: [4]byte{127, 0, 0, 1}}
}

// refused tells the sandbox's refusal from that of a port where nothing listens.
func refused(family int, to syscall.Sockaddr) bool {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return errors.Is(err, syscall.EAFNOSUPPORT)
	}
	defer syscall.Close(fd)
	return syscall.SetNonblock(fd, true) == nil && errors.Is(syscall.Connect(fd, to), fs.ErrPermission)
}
