package darwin

import (
	"errors"

	"guard/internal/sandbox"
)

// New begins a sandbox.
func New() (sandbox.Box, error) { return nil, errors.New("this sandbox is not built yet") }

// Stage takes over if this process was started by New.
func Stage() {}
