// Package standin does for the agent, under the user's rules, what the sandbox cannot: it moves files
// to the trash, fetches, pushes, and runs wrappers. Every request comes from the sandbox, and is untrusted.
package standin

import (
	"errors"

	"guard/launcher/run"
	"guard/launcher/standin/remote"
	"guard/launcher/standin/trash"
	"guard/launcher/standin/wrapper"
)

// Start joins a run.
func Start(r *run.Run) error {
	if r.Policy.Rehearse {
		r.Briefing = append(r.Briefing, "This run is a rehearsal: wrappers and pushes are logged, and have no real effect.")
	}
	return errors.Join(wrapper.Start(r), trash.Start(r), remote.Start(r))
}
