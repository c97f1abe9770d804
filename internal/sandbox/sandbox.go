// Package sandbox is the seam between the launcher and the sandbox of each OS.
package sandbox

import (
	"net/netip"
	"os"
	"syscall"

	"guard/internal/journal"
	"guard/presets"
)

// Box is a sandbox for one command. Each OS has a `New() (Box, error)`, which may begin work in the
// background.
type Box interface {
	// Ready waits for that work, and fails where the host cannot keep the promises.
	Ready() error
	// Host tells what this machine can enforce. It waits as Ready does.
	Host() Host
	// Prepare gives a first look at the policy, so that work for Start can begin while the launcher does its own. It fails as Ready does.
	Prepare(*presets.Policy) error
	// Start runs the command, on guard's standard descriptors, in a process group of its own.
	// If guard dies, the command must die too.
	Start(Spec) error
	// Group is that process group.
	Group() int
	// Signal signals the command alone.
	Signal(syscall.Signal) error
	// Wait returns when the command stops or ends.
	Wait() (syscall.WaitStatus, error)
	// Freeze holds every process inside still until thaw is called. It returns nil where it cannot.
	Freeze() (thaw func())
	// Owns reports whether a loopback TCP connection was made from inside. False means no or not known.
	Owns(client, server netip.AddrPort) bool
	// Close ends every process inside, and returns when none is left.
	Close() error
}

// Spec is what to run, and under which policy.
type Spec struct {
	Policy *presets.Policy
	// Live returns the policy with the hosts and ports that the user has allowed since. It is for a refusal.
	Live func() *presets.Policy
	// Path is the program, already looked up. It starts in Policy.Project.
	Path string
	Argv []string
	Env  []string
	// Files become descriptors 3 and up.
	Files []*os.File
	// Terminal, if set, is handed to the command's process group before the command runs.
	Terminal *os.File
	// Detours leads connections to these loopback ports to guard's proxy, where the host can.
	Detours map[presets.Port]netip.AddrPort
	// Settle finishes the launcher's own work. The sandbox may be built meanwhile, but nothing runs before it has succeeded.
	Settle func() error
	// Agent is set for a known agent, whose launch can afford a self-test.
	Agent bool
	// Refused is told of each refusal that the supervisor's side of the sandbox sees.
	Refused func(journal.Entry)
	// Observe, if set, is told of each path that a program inside names. That slows the program, and needs Host.Observes.
	Observe func(path string, use Use)
}

// Use is what a program wants of a path.
type Use uint8

// The uses.
const (
	Look Use = iota // stat or access
	Read            // a file or a folder, or to run it
	Write
	MakeFolder
)

// Host is what one machine can enforce.
type Host struct {
	// Kind is its column in the table of limits.
	Kind Kind
	// Mechanisms names what is in use, for people.
	Mechanisms []string
	// PrivateTemp means that /tmp inside is the project's own, Dirs.Temp.
	PrivateTemp bool
	// DeniesInside means that a limit inside the project holds, for a path that exists.
	// Where it does not, the seal must watch each such path.
	DeniesInside bool
	// Observes means that Spec.Observe works.
	Observes bool
}

// ExecError is a command whose program could not be run, although the sandbox was built.
type ExecError struct{ Err syscall.Errno }

func (e *ExecError) Error() string { return e.Err.Error() }
