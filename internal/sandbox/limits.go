package sandbox

import "slices"

// Kind is a kind of host.
type Kind string

// The kinds of host.
const (
	Linux             Kind = "Linux"
	LinuxNoNamespaces Kind = "Linux without user namespaces"
	LinuxNoBroker     Kind = "Linux with a busy seccomp listener"
	MacOS             Kind = "macOS"
)

// Limit is a part of a promise that some hosts cannot enforce.
type Limit struct {
	Promise int
	Hosts   []Kind
	Text    string
}

// Limits is the one table that doctor, --dry-run and docs/security.md share.
func Limits() []Limit {
	return []Limit{
		{2, []Kind{LinuxNoNamespaces}, "The names and arguments of other processes are visible. Their memory and environment are not."},
	}
}

// Limits returns the rows for this kind of host.
func (k Kind) Limits() []Limit {
	return slices.DeleteFunc(Limits(), func(l Limit) bool { return !slices.Contains(l.Hosts, k) })
}
