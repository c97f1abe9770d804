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
	shared, relayed, mac := []Kind{LinuxNoNamespaces}, []Kind{LinuxNoBroker}, []Kind{MacOS}
	all := []Kind{Linux, LinuxNoNamespaces, LinuxNoBroker, MacOS}
	return []Limit{
		{1, []Kind{LinuxNoNamespaces, MacOS}, "Of any path, the size, attributes and link target can be read and changes watched, though it cannot be opened."},
		{1, []Kind{LinuxNoNamespaces, MacOS}, "/tmp and shared memory are the real ones, which programs outside use too."},
		{1, shared, "Beside a path that a wide grant leaves hidden, no file can be created, and the names below it can be listed."},
		{1, mac, "The folders above the project can be listed."},
		{2, all, "A token in the repository's own git configuration is readable, as `.env` is. The proxy keeps it from unlisted hosts, unless a program disguises it."},
		{2, shared, "The names and arguments of other processes are visible. Their memory and environment are not."},
		{3, all, "Behind your own `HTTPS_PROXY`, a name that leads to a private address can be read, unless that proxy refuses it."},
		{3, relayed, "Below Landlock 9, a unix socket that a program outside keeps in a granted folder can be reached."},
		{3, mac, "A local service that starts after the run, on a port that was free, can be reached. " +
			"So can a unix socket that a program outside keeps in the project."},
		{3, mac, "A server inside that listens on every interface can be reached from other machines."},
		{3, mac, "The system fetches the URLs named in a certificate that it is asked to check, even under `network: listed`."},
		{5, shared, "Nothing in the project can be made read-only, so files that run later are taken out instead of blocked."},
		{5, mac, "A program inside can kill the process that ends leftovers. guard reports it, " +
			"but a daemon may live on, confined, and change the project after the last check."},
		{5, mac, "While guard is stopped with Ctrl-Z, background programs inside go on, and what they plant is taken out only after `fg`."},
		{6, []Kind{LinuxNoBroker, MacOS}, "A direct connection that is refused is not in `guard log`."},
	}
}

// Limits returns the rows for this kind of host.
func (k Kind) Limits() []Limit {
	return slices.DeleteFunc(Limits(), func(l Limit) bool { return !slices.Contains(l.Hosts, k) })
}
