package presets

import (
	"fmt"
	"os"

	"guard/internal/flat"
)

// Policy is all that one run may do. It is plain data, decided once.
type Policy struct {
	OS      string // "linux" or "darwin"
	Command string // the base name of the command, or "" for none
	Project string // the working directory, with symlinks resolved
	Repo    Repo
	Dirs    Dirs
	// Self is the guard binary.
	Self string
	// ConfigFile is the user's presets file, whether or not it exists.
	ConfigFile string
	// Presets are those applied, in order.
	Presets []string
	// Notes tell what was left out, and why.
	Notes []Note `json:"-"`
	// Rehearse marks a trial run: no wrapper, push or write to a host is real.
	Rehearse bool

	PathPolicy
	EnvPolicy
	NetworkPolicy
	RulePolicy
	StandInPolicy
	AgentPolicy
}

// Note is a preset's entry that did not become part of the policy.
type Note struct {
	Entry  string
	From   string
	Reason string
	// Warn marks one that the user should hear of at each launch, not only under --dry-run.
	Warn bool
}

// Save writes the policy for the hook to load.
func (p *Policy) Save(path string) error {
	return os.WriteFile(path, flat.Marshal(p), 0o600)
}

// Load reads a policy that Save wrote.
func Load(path string) (*Policy, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p := new(Policy)
	if err := flat.Unmarshal(data, p); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
