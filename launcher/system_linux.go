package launcher

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	linux "guard/sandbox_linux"
)

func newBox() (sandbox.Box, error) { return linux.New() }

// Stage takes over, and never returns, if this process is one that a sandbox started for its own use.
func Stage() { linux.Stage() }

// raiseDefault signals this very thread, so that the action is taken before it returns.
func raiseDefault(s syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var action [4]uint64 // all zero is SIG_DFL
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), s)
}
