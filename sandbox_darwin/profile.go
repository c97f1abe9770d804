// Package darwin turns a policy into a Seatbelt profile, and starts a command under it.
package darwin

import (
	"errors"

	"guard/presets"
)

// Describe returns the profile, with its parameters as comment lines.
func Describe(_ *presets.Policy) (string, error) { return "", errors.New("not built yet") }
