// Package snapshot takes a run's snapshots.
package snapshot

import (
	"guard/launcher/run"
)

// Start joins a run.
func Start(_ *run.Run) error { return nil }
