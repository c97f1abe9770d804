package launcher

import (
	"guard/internal/sandbox"
	linux "guard/sandbox_linux"
)

func newBox() (sandbox.Box, error) { return linux.New() }

// Stage takes over, and never returns, if this process is one that a sandbox started for its own use.
func Stage() { linux.Stage() }
