// Package proxy is the only way from a sandbox to other machines.
package proxy

import (
	"guard/launcher/run"
)

// Start joins a run.
func Start(_ *run.Run) error { return nil }
