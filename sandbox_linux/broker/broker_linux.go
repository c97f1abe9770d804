// Package broker answers the system calls that the seccomp filter traps. It runs in the supervisor.
//
// The caller's memory and descriptors can change at any moment. So the broker copies each argument
// once, judges the copy, and makes the call itself. It lets the caller go on only where that rests
// on registers alone, or where Landlock will judge the call again.
package broker

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/internal/journal"
	"guard/internal/sandbox"
	"guard/sandbox_linux/sockdiag"
)

// Config is what the broker needs to know of a run and its host.
type Config struct {
	sandbox.Spec
	// Stage is the process that every other of the run descends from.
	Stage int
	// Writable says whether Landlock lets the sandbox change a path.
	Writable func(path string) bool
	// TakeFD is set where pidfd_getfd works.
	TakeFD bool
	// LandlockJudgesUnix is set where Landlock keeps unix sockets outside out of reach.
	LandlockJudgesUnix bool
	// PrivateSocket makes a socket in a network of the run's own. It is nil without namespaces.
	PrivateSocket func(domain, kind, protocol int) (int, error)
}

// Broker serves one sandbox.
type Broker struct {
	Config
	listener int
	diag     func() (*sockdiag.Client, error)
	servers  servers
	kept     kept
	objects  recent[object, bool]
	dialing  atomic.Int32

	mu       sync.Mutex
	reported map[string]bool
}

// Start serves the calls that arrive on a seccomp listener, until no process is left that could make one.
func Start(listener int, config Config) *Broker {
	b := &Broker{Config: config, listener: listener, reported: map[string]bool{}}
	b.diag = sync.OnceValues(func() (*sockdiag.Client, error) { return sockdiag.New(unix.Socket) })
	go b.serve()
	return b
}

// Close does nothing: the broker ends with the sandbox's last process.
func (b *Broker) Close() error { return nil }

func (b *Broker) serve() {
	// Newer kernels can then switch straight between the caller and this thread.
	_ = unix.IoctlSetInt(b.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	var humble sync.Once
	for last := new(caller); ; {
		c := &call{listener: b.listener, last: last}
		if ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notice)) != nil {
			// The caller was interrupted, or none is left. On older kernels the wait just outlasts the run.
			state := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
			if _, err := unix.Poll(state, -1); err == nil && state[0].Revents&unix.POLLIN == 0 {
				return
			}
			continue
		}
		humble.Do(shedPrivileges)
		c.finish(b.answer(c))
	}
}

// shedPrivileges leaves this thread, which acts for the sandbox, no capability but that of looking at it.
// Under root it could otherwise chown a file, or mark one with capabilities, where the caller cannot.
func shedPrivileges() {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	err := unix.Capget(&header, &sets[0])
	sets[0].Effective, sets[1].Effective = sets[0].Effective&(1<<unix.CAP_SYS_PTRACE), 0
	if err = errors.Join(err, unix.Capset(&header, &sets[0])); err != nil {
		panic(err) // the stage did the same, so this cannot be; the sandbox dies with us
	}
}

// answer returns nil for success, an errno, or one of the outcomes in call_linux.go.
func (b *Broker) answer(c *call) error {
	switch c.number {
	case unix.SYS_CONNECT:
		return b.connect(c)
	case unix.SYS_LISTEN:
		return b.listen(c)
	case unix.SYS_SOCKET:
		return b.socket(c)
	case unix.SYS_SOCKETPAIR:
		return socketPair(c)
	case unix.SYS_BIND:
		b.kept.sweep(b.Stage)
		return errProceed
	case unix.SYS_IOCTL:
		return b.openPeer(c)
	case unix.SYS_OPENAT:
		return b.open(c, c.fd(0), 1, c.int(2))
	case unix.SYS_MKDIRAT:
		return b.observe(c, c.fd(0), 1, sandbox.MakeFolder)
	case unix.SYS_EXECVE:
		return b.observe(c, unix.AT_FDCWD, 0, sandbox.Read)
	case unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2:
		return b.observe(c, c.fd(0), 1, sandbox.Look)
	case unix.SYS_KILL, unix.SYS_SETPGID, unix.SYS_FCNTL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO,
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR,
		unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		return b.reachProcess(c)
	case unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL:
		return b.reachObject(c)
	}
	return b.changeFile(c)
}

// maxReported bounds the memory for refusals that were journalled already.
const maxReported = 1000

// refuse journals a refusal, once for each subject, and returns the error for the caller.
func (b *Broker) refuse(rule, subject, reason, next string) error {
	b.mu.Lock()
	fresh := !b.reported[subject] && len(b.reported) < maxReported
	if fresh {
		b.reported[subject] = true
	}
	b.mu.Unlock()
	if fresh {
		b.Refused(journal.Entry{Kind: journal.Refused, Source: "sandbox", Rule: rule, Subject: subject, Reason: reason, Next: next})
	}
	return unix.EACCES
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) error {
	_, err := result(unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg)))
	return err
}

func result(value, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(value), nil
}
