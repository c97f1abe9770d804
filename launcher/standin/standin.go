// Package standin does for the agent, under the user's rules, what the sandbox cannot.
package standin

import (
	"guard/launcher/run"
)

// Start joins a run.
func Start(_ *run.Run) error { return nil }
