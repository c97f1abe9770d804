package launcher

import (
	"syscall"
	"unsafe"

	"guard/internal/sandbox"
	darwin "guard/sandbox_darwin"
)

func newBox() (sandbox.Box, error) { return darwin.New() }

// Stage takes over, and never returns, if this process is one that a sandbox started for its own use.
func Stage() { darwin.Stage() }

func raiseDefault(s syscall.Signal) {
	var action [3]uint64 // all zero is SIG_DFL
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(&action)), 0)
	_ = syscall.Kill(syscall.Getpid(), s)
}
