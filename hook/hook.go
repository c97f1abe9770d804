// Package hook judges a tool call against a policy. It has no side effect, and never runs what it judges.
package hook

import (
	"errors"

	"guard/presets"
)

// Call is one hook payload.
type Call struct {
	Event string // hook_event_name
	Tool  string // tool_name
	Dir   string // cwd
	// Subject is the command, path or URL, for the journal.
	Subject string
}

// Parse reads a hook payload.
func Parse(_ []byte) (Call, error) { return Call{}, errors.New("not built yet") }

// Result is a verdict with its grounds.
type Result struct {
	Verdict presets.Verdict
	Rule    string
	// Message begins "guard:" and ends with the next step. It is empty for a pass.
	Message string
	// Loss is what the call would destroy, for a snapshot.
	Loss Loss
}

// Loss is what a call would delete or discard.
type Loss struct {
	Paths   []string // absolute
	Unknown bool     // a target cannot be known
	Git     bool     // the index, refs or stashes
}

// Judge judges calls under one policy.
type Judge struct{ policy *presets.Policy }

// New returns a Judge.
func New(policy *presets.Policy) *Judge { return &Judge{policy} }

// Judge returns the verdict on a call.
func (j *Judge) Judge(_ Call) Result { return Result{} }

// DenyList returns Claude Code's permissions.deny entries for a policy.
func DenyList(_ *presets.Policy) []string { return nil }
