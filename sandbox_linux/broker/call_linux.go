package broker

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notice is the kernel's struct seccomp_notif.
type notice struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// call is one trapped system call.
type call struct {
	notice
	listener int
	last     *caller
	opened   []int // closed by finish
	value    int   // what a successful call returns
}

var (
	// errProceed lets the caller make the call itself.
	errProceed = errors.New("proceed")
	// errAnswered means that the answer has been given.
	errAnswered = errors.New("answered")
	// errLater means that another goroutine will call finish.
	errLater = errors.New("later")
)

func (c *call) int(arg int) int { return int(int32(c.args[arg])) }
func (c *call) fd(arg int) int  { return c.int(arg) }

func (c *call) finish(outcome error) {
	if errors.Is(outcome, errLater) {
		return
	}
	// First, so that a socket is fully closed when the caller closes it.
	for _, fd := range c.opened {
		_ = unix.Close(fd)
	}
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id}
	errno, isErrno := errors.AsType[unix.Errno](outcome)
	switch {
	case outcome == nil:
		response.value = int64(c.value)
	case errors.Is(outcome, errAnswered):
		return
	case errors.Is(outcome, errProceed):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case isErrno && errno != 0:
		response.errno = -int32(errno)
	default:
		response.errno = -int32(unix.EACCES)
	}
	_ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response)) // the caller may have died
}

// give ends the call with a copy of fd as its result.
func (c *call) give(fd int, closeOnExec bool) (theirs int, err error) {
	if theirs, err = c.install(fd, unix.SECCOMP_ADDFD_FLAG_SEND, closeOnExec); err == nil {
		err = errAnswered
	}
	return theirs, err
}

// install copies fd into the caller.
func (c *call) install(fd int, flags uint32, closeOnExec bool) (int, error) {
	add := struct {
		id                         uint64
		flags, fd, target, fdFlags uint32
	}{id: c.id, flags: flags, fd: uint32(fd)}
	if closeOnExec {
		add.fdFlags = unix.O_CLOEXEC
	}
	// A signal in the middle of this ioctl would leave the caller with a result of 0 and no descriptor.
	var all, old unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &all, &old); err != nil {
		return -1, err
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil) //nolint:errcheck // it has just worked
	return result(unix.Syscall(unix.SYS_IOCTL, uintptr(c.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add))))
}

// own has a descriptor closed with the call.
func (c *call) own(fd int, err error) (int, error) {
	if err == nil {
		c.opened = append(c.opened, fd)
	}
	return fd, err
}

// stillWaiting shows that the caller's number has not passed to another process.
func (c *call) stillWaiting() error {
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id))
}

// openProc opens an entry of the caller's folder in /proc.
func (c *call) openProc(name string, flags int) (int, error) {
	fd, err := c.own(unix.Open("/proc/"+strconv.Itoa(int(c.thread))+"/"+name, flags|unix.O_CLOEXEC, 0))
	if err != nil {
		return -1, err
	}
	return fd, c.stillWaiting()
}

// readProc returns a file of the caller's folder in /proc, or "".
func (c *call) readProc(name string) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(int(c.thread)) + "/" + name)
	return string(data)
}

// field finds a number in the "name: value" lines of a /proc file.
func field(text, name string) (int, bool) {
	_, rest, _ := strings.Cut("\n"+text, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.Atoi(strings.TrimSpace(line))
	return n, err == nil
}

// memory copies up to size bytes from where an argument points. It is short where the mapping ends.
func (c *call) memory(arg, size int) ([]byte, error) {
	data := make([]byte, size+1) // never empty, so that it has an address
	n, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{{Base: &data[0], Len: uint64(size)}}, []unix.RemoteIovec{{Base: uintptr(c.args[arg]), Len: size}}, 0)
	if err == nil {
		return data[:n], c.stillWaiting()
	}
	// Some containers refuse that call.
	mem, err := c.openProc("mem", unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if n, err = unix.Pread(mem, data[:size], int64(c.args[arg])); err != nil {
		return nil, unix.EFAULT
	}
	return data[:n], nil
}

// bytes copies exactly size bytes.
func (c *call) bytes(arg, size int) ([]byte, error) {
	data, err := c.memory(arg, size)
	if err == nil && len(data) < size {
		return nil, unix.EFAULT
	}
	return data, err
}

// text copies a C string.
func (c *call) text(arg int) (string, error) {
	data, err := c.memory(arg, unix.PathMax)
	if err != nil {
		return "", err
	}
	text, _, ended := bytes.Cut(data, []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}
