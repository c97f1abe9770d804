// Package agent adapts each known agent to guard.
package agent

import (
	"guard/launcher/run"
	"guard/presets"
)

// Start joins a run.
func Start(_ *run.Run) error { return nil }

// Plan adds to the policy what the agent at path needs. It changes nothing on disk.
func Plan(_ *presets.Policy, _ presets.Env, _ string, _ []string) error { return nil }
