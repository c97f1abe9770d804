package darwin

import (
	"syscall"
	"testing"
)

func actAsSystemTool()              {}
func isolated(*testing.T) bool      { return true }
func testProgram(*testing.T) string { return sandboxExec }
func testListers() [][]string       { return portListers }
func dupTo(from, to int) error      { return syscall.Dup2(from, to) }
