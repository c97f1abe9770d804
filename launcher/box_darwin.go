package launcher

import (
	"guard/internal/sandbox"
	darwin "guard/sandbox_darwin"
)

func newBox() (sandbox.Box, error) { return darwin.New() }

// Stage takes over, and never returns, if this process is one that a sandbox started for its own use.
func Stage() { darwin.Stage() }
