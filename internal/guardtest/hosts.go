package guardtest

import (
	"os"
	"strconv"
	"testing"
)

// Host is this machine, or a weaker one simulated on it, together with the user who runs guard there.
type Host struct {
	Name string
	// Lacks is weakhost's list of what is missing.
	Lacks string
	// Landlock caps the ABI, unless it is 0.
	Landlock int
	// Root runs guard as root. Only a test that runs as root has such hosts.
	Root bool
}

// Apply makes a World's guard commands run on the host.
func (h Host) Apply(w *World) *World {
	w.T.Helper()
	w.Ordinary, w.Prefix = !h.Root, nil
	if h.Lacks != "" {
		w.Prefix = []string{Build(w.T, "guard/internal/guardtest/weakhost"), h.Lacks}
	}
	if h.Landlock != 0 {
		w.Prefix = append(w.Prefix, "GUARD_LANDLOCK_ABI="+strconv.Itoa(h.Landlock))
	}
	return w
}

// Hosts lists one host for each plan that differs much: this one, Ubuntu 24.04, Docker and WSL2.
func Hosts() []Host { return available(mainHosts()) }

// AllHosts adds each older Landlock, with and without namespaces, and both users.
func AllHosts() []Host { return available(append(mainHosts(), otherHosts()...)) }

func available(all []Host) []Host {
	var hosts []Host
	for _, h := range all {
		if !h.Root || os.Getuid() == 0 {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// OnHosts runs a test on each host, in parallel, with a new World.
func OnHosts(t *testing.T, hosts []Host, test func(t *testing.T, w *World)) {
	for _, h := range hosts {
		t.Run(h.Name, func(t *testing.T) {
			t.Parallel()
			test(t, h.Apply(New(t)))
		})
	}
}
