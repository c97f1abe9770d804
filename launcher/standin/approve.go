package standin

import (
	"fmt"
	"io"

	"guard/internal/held"
	"guard/launcher/standin/outside"
	"guard/launcher/standin/remote"
	"guard/launcher/standin/wrapper"
	"guard/presets"
)

// Request is something that waits for `guard approve`.
type Request interface {
	// Show prints exactly what Apply would do, with the agent's text made safe for a terminal.
	Show(w io.Writer) error
	// Apply does it, and returns the exit status of the program that ran. After an error it is still to be done.
	Apply(stdout, stderr io.Writer) (int, error)
}

// Open reads a held push or call. It will run with the user's present environment, and
// under the terms of the run that asked. attended lets it ask for a passphrase on the terminal.
func Open(item held.Item, env presets.Env, self string, attended bool) (Request, error) {
	adopt := func(host *outside.Host) { host.UserEnv, host.Attended, host.Policy.Self = env, attended, self }
	switch item.Kind {
	case held.Push:
		return remote.Open(item, adopt)
	case held.Call:
		return wrapper.Open(item, adopt)
	case held.Damaged:
		return nil, fmt.Errorf("%s is damaged", item.Dir)
	}
	return nil, fmt.Errorf("%s is a %q, which needs a newer guard", item.ID, item.Kind)
}
