package linux

import (
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// channel is a stream socket between the supervisor and the stage. The sandbox never holds one.
type channel int

// message is a list of C strings, since arguments and paths need not be valid UTF-8, and descriptors.
type message struct {
	words []string
	fds   []int
	// pid is translated by the kernel from the sender's PID namespace to the receiver's.
	pid int
}

// The first word of each message.
const (
	msgReady    = "ready"    // stage: its namespaces work
	msgFailed   = "failed"   // stage: an error's text, and its number if exec gave it
	msgPrepare  = "prepare"  // supervisor: a layout that the final one will be much like
	msgStart    = "start"    // supervisor: a setup
	msgListener = "listener" // stage: the seccomp listener
	msgGo       = "go"       // supervisor: the command may run
	msgStarted  = "started"  // stage: the command's pid
	msgStatus   = "status"   // stage: the command stopped, or it and all others have ended
	msgSocket   = "socket"   // both: make a socket in the private network, and here it is
)

func newMessage(kind string, numbers ...int) message {
	m := message{words: []string{kind}}
	m.put(numbers...)
	return m
}

func (m *message) put(numbers ...int) {
	for _, n := range numbers {
		m.words = append(m.words, strconv.Itoa(n))
	}
}

func (m *message) putList(list []string) {
	m.put(len(list))
	m.words = append(m.words, list...)
}

func (m *message) word() string {
	word := m.words[0]
	m.words = m.words[1:]
	return word
}

func (m *message) number() int {
	n, _ := strconv.Atoi(m.word())
	return n
}

func (m *message) list() []string {
	n := m.number()
	list := m.words[:n]
	m.words = m.words[n:]
	return list
}

func newChannel() (ours channel, theirs int, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, -1, err
	}
	return channel(fds[0]), fds[1], unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
}

func (c channel) send(m message) error {
	body := strings.Join(m.words, "\x00")
	data := append(binary.NativeEndian.AppendUint32(nil, uint32(len(body))), body...)
	var control []byte
	if len(m.fds) > 0 {
		control = unix.UnixRights(m.fds...)
	}
	if m.pid != 0 {
		control = append(control, unix.UnixCredentials(&unix.Ucred{Pid: int32(m.pid), Uid: uint32(unix.Getuid()), Gid: uint32(unix.Getgid())})...)
	}
	for len(data) > 0 {
		n, err := unix.SendmsgN(int(c), data, control, nil, unix.MSG_NOSIGNAL)
		if err == nil {
			data, control = data[n:], nil
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

func (c channel) receive() (message, error) {
	var m message
	size := make([]byte, 4)
	if err := c.fill(size, &m); err != nil {
		return m, err
	}
	body := make([]byte, binary.NativeEndian.Uint32(size))
	err := c.fill(body, &m)
	m.words = strings.Split(string(body), "\x00")
	return m, err
}

func (c channel) fill(data []byte, m *message) error {
	for control := make([]byte, 256); len(data) > 0; {
		n, controlSize, _, _, err := unix.Recvmsg(int(c), data, control, unix.MSG_CMSG_CLOEXEC)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		} else if n == 0 {
			return io.EOF
		}
		data = data[n:]
		parts, err := unix.ParseSocketControlMessage(control[:controlSize])
		if err != nil {
			return err
		}
		for _, part := range parts {
			if fds, err := unix.ParseUnixRights(&part); err == nil {
				m.fds = append(m.fds, fds...)
			} else if sender, err := unix.ParseUnixCredentials(&part); err == nil {
				m.pid = int(sender.Pid)
			}
		}
	}
	return nil
}
