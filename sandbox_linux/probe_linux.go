package linux

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/sandbox_linux/filter"
	"guard/sandbox_linux/procs"
)

// probe finds what the host offers, but for namespaces, which only the stage can try.
func probe(namespaces bool) offers {
	o := offers{namespaces: namespaces, root: os.Geteuid() == 0}
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 {
		o.landlock = int(abi)
	}
	// No filter can fake an older Landlock, so tests ask for one. The plan keeps the promises on each.
	if older, err := strconv.ParseUint(os.Getenv("GUARD_LANDLOCK_ABI"), 10, 8); err == nil {
		o.landlock = min(o.landlock, int(older))
	}
	// A bad descriptor gets past a container's filter only if the call itself does.
	_, err := unix.PidfdGetfd(-1, 0, 0)
	o.takeFD = errors.Is(err, unix.EBADF)
	o.listener = mayReadChildren(namespaces || o.root) && listenerIsFree()
	return o
}

// mayReadChildren asks Yama. At level 2 it takes a capability, which the owner of a user namespace has there.
func mayReadChildren(capable bool) bool {
	level, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return len(level) == 0 || level[0] < '2' || level[0] == '2' && capable
}

// listenerIsFree tries to get one, on a thread that is then thrown away. Only an outer filter can hold the place.
func listenerIsFree() bool {
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == unix.SECCOMP_MODE_DISABLED {
		return true
	}
	result := make(chan bool)
	go procs.OnSpareThread(func() {
		fd, err := installFilter(nil, true)
		result <- err == nil && unix.Close(fd) == nil
	})
	return <-result
}

// installFilter confines the calling thread, and returns the listener if one is wanted.
func installFilter(parts []filter.Part, listen bool) (int, error) {
	program, err := filter.Program(runtime.GOARCH, parts)
	if err != nil {
		return -1, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	load := func(flags uintptr) (int, unix.Errno) {
		prog := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
		return int(fd), errno
	}
	// Before Linux 5.16 a filter would also turn on defences against Spectre that slow every program inside.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if listen {
		// Once the broker has begun a call, a signal must not make the caller start it again.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	fd, errno := load(flags)
	if errno == unix.EINVAL { // before Linux 5.19
		fd, errno = load(flags &^ unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	}
	if errno != 0 {
		return -1, os.NewSyscallError("seccomp", errno)
	}
	return fd, nil
}
