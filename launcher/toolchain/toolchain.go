// Package toolchain gives tools their settings, without the user's tokens.
package toolchain

import (
	"guard/launcher/run"
)

// Start joins a run.
func Start(_ *run.Run) error { return nil }
