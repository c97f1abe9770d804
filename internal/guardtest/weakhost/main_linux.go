// Weakhost runs a command as if on a weaker host, by way of an outer seccomp filter.
//
//	weakhost LACK[,LACK…] COMMAND [ARG…]
package main

import (
	"log"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	runtime.LockOSThread()
	var program []unix.SockFilter
	// refuse fails a call: always, or with a mask if its first argument has one of those bits.
	refuse := func(errno unix.Errno, mask uint32, calls ...uint32) {
		for _, call := range calls {
			test := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET, K: mask, Jf: 1}
			if mask == 0 {
				test = unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA}
			}
			program = append(program,
				unix.SockFilter{Code: unix.BPF_LD | unix.BPF_ABS},
				unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 3},
				unix.SockFilter{Code: unix.BPF_LD | unix.BPF_ABS, K: 16}, test,
				unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
		}
	}
	var flags uintptr
	for lack := range strings.SplitSeq(os.Args[1], ",") {
		switch lack {
		case "landlock":
			refuse(unix.ENOSYS, 0, unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_LANDLOCK_ADD_RULE, unix.SYS_LANDLOCK_RESTRICT_SELF)
		case "namespaces":
			refuse(unix.EPERM, unix.CLONE_NEWUSER|unix.CLONE_NEWNS|unix.CLONE_NEWNET, unix.SYS_CLONE)
			refuse(unix.EPERM, 0, unix.SYS_UNSHARE, unix.SYS_SETNS)
			refuse(unix.ENOSYS, 0, unix.SYS_CLONE3)
		case "mounts":
			refuse(unix.EPERM, 0, unix.SYS_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_PIVOT_ROOT)
		case "pidfd_getfd":
			refuse(unix.EPERM, 0, unix.SYS_PIDFD_GETFD, unix.SYS_PROCESS_VM_READV)
		case "listener":
			flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		default:
			log.Fatalf("unknown lack %q", lack)
		}
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		log.Fatal(err)
	}
	prog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		log.Fatal(errno)
	}
	if flags != 0 { // the place is taken only while the listener is open
		if _, err := unix.FcntlInt(listener, unix.F_SETFD, 0); err != nil {
			log.Fatal(err)
		}
	}
	log.Fatal(unix.Exec("/usr/bin/env", append([]string{"env"}, os.Args[2:]...), os.Environ()))
}
