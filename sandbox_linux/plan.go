// Package linux confines a command with Landlock, seccomp and, where the host has them, namespaces.
//
// The supervisor starts guard again as the stage. The stage builds the sandbox, starts the command
// from a confined thread, and stays as its parent. Both trust the policy, and nothing inside.
package linux

import (
	"guard/internal/hint"
	"guard/sandbox_linux/filter"
)

// offers is what a host lets guard use.
type offers struct {
	landlock   int  // the ABI, or 0
	namespaces bool // user, mount and PID namespaces, with their mounts
	listener   bool // a seccomp listener, and reading a caller's memory
	takeFD     bool // pidfd_getfd
	root       bool // guard runs as root
}

// plan is how the promises are kept on one host.
type plan struct {
	offers
	// fileRules is Landlock's allow-list of paths.
	fileRules bool
	parts     []filter.Part
}

// The first Landlock ABI with each ability.
const (
	abiRename   = 2
	abiTruncate = 3
	abiTCP      = 4
	abiIoctl    = 5
	abiScope    = 6
	abiUnix     = 9
)

// choose is the one place that decides mechanisms.
func choose(o offers) (plan, error) {
	if o.landlock == 0 {
		return plan{}, hint.Errorf("Use Linux 5.15 or later, with landlock in the kernel's lsm= list. In a container, allow the landlock system calls.",
			"this kernel has no Landlock, so guard cannot confine anything and has run nothing")
	}
	if !o.listener && !o.namespaces {
		return plan{}, hint.Errorf("Allow unprivileged user namespaces, or run guard outside the other sandbox with kernel.yama.ptrace_scope at most 1.",
			"this host has neither a usable seccomp listener nor user namespaces, so guard cannot close the network and has run nothing")
	}
	// Landlock 1 refuses every move between folders. A root folder of our own holds the same paths without that.
	p := plan{offers: o, fileRules: o.landlock >= abiRename || !o.namespaces}
	for _, use := range []struct {
		part filter.Part
		when bool
	}{
		{filter.Base, true},
		{filter.Root, o.root},
		{filter.Network, o.listener},
		{filter.UnixDatagrams, o.listener && o.landlock < abiUnix},
		{filter.Sockets, o.listener && !o.takeFD},
		{filter.Shared, !o.namespaces},
		{filter.Signals, !o.namespaces && o.landlock < abiScope},
		{filter.Truncate, !o.namespaces && o.landlock < abiTruncate},
		{filter.Rename, !o.namespaces && o.landlock < abiRename},
	} {
		if use.when {
			p.parts = append(p.parts, use.part)
		}
	}
	return p, nil
}
