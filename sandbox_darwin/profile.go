// Package darwin turns a policy into a Seatbelt profile, and starts a command under it.
//
// It trusts the policy, /usr/bin/sandbox-exec and the kernel. It does not trust its own reading of
// Seatbelt, which Apple does not document: a keeper process inside the sandbox tries the profile
// before the command starts. Nothing here needs macOS to build, so all of it is tested on every OS.
package darwin

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/presets"
)

// machine is what a profile needs to know besides the policy. It is learnt at launch.
type machine struct {
	// terminals are the devices that guard's standard descriptors are open on.
	terminals []string
	// listening are the TCP ports that have a listener.
	listening []presets.Port
	// listedPortsOnly closes the loopback ports that the policy does not list, listening or not.
	listedPortsOnly bool
}

// profile is Seatbelt source. Among the rules for one operation the last match wins, and those
// that name an operation are asked before those with a wildcard.
type profile struct {
	text strings.Builder
	// paths are the values of the parameters P0, P1 and so on. No path is ever part of text.
	paths []string
	// explain adds each parameter's value as a comment.
	explain   bool
	explained int
}

// build is a pure function of its arguments.
func build(p *presets.Policy, m machine, explain bool) *profile {
	b := &profile{explain: explain}
	b.text.WriteString("(version 1)\n(deny default (with message \"guard\"))\n")
	b.system()
	b.terminals(m.terminals)
	b.files(p)
	if p.Keychain {
		b.keychain(p.Dirs.Home)
	}
	b.sockets(p)
	b.network(p, m)
	return b
}

// Describe returns the profile, with its parameters as comment lines.
func Describe(p *presets.Policy) string {
	const atLaunch = "\n; Added at launch: this terminal, the run's folder and socket, the proxy's port,\n; and a denial for each port that is listening then.\n"
	return build(p, machine{}, true).text.String() + atLaunch
}

// arguments are those that make sandbox-exec load the profile.
func (b *profile) arguments() []string {
	args := []string{"-p", b.text.String()}
	for i, path := range b.paths {
		args = append(args, fmt.Sprintf("-DP%d=%s", i, path))
	}
	return args
}

func (b *profile) section(why string) { fmt.Fprintf(&b.text, "\n; %s\n", why) }

// rule writes nothing if there is no filter, since a rule without one would match everything.
func (b *profile) rule(action, operations string, filters ...string) {
	for ; b.explain && b.explained < len(b.paths); b.explained++ {
		fmt.Fprintf(&b.text, "; P%d=%s\n", b.explained, hint.Line(b.paths[b.explained]))
	}
	if len(filters) == 0 {
		return
	}
	separator := " "
	if len(filters) > 1 {
		separator = "\n  "
	}
	fmt.Fprintf(&b.text, "(%s %s%s%s)\n", action, operations, separator, strings.Join(filters, separator))
}

func (b *profile) param(path string) string {
	i := slices.Index(b.paths, path)
	if i < 0 {
		i, b.paths = len(b.paths), append(b.paths, path)
	}
	return fmt.Sprintf(`(param "P%d")`, i)
}

// literal matches one path, and subpath also all below it.
func (b *profile) literal(path string) string { return "(literal " + b.param(path) + ")" }
func (b *profile) subpath(path string) string { return "(subpath " + b.param(path) + ")" }

func each[T any](values []T, filter func(T) string) []string {
	filters := make([]string, len(values))
	for i, value := range values {
		filters[i] = filter(value)
	}
	return filters
}

func allowIf(allowed bool) string {
	if allowed {
		return "allow"
	}
	return "deny"
}
