package darwin

import (
	"fmt"
	"slices"

	"guard/presets"
)

// sockets allows unix sockets only in folders that are the run's own. A grant of any other
// folder, and the shared temp folder above all, does not open the sockets in it.
func (b *profile) sockets(p *presets.Policy) {
	b.section("Unix sockets in the project and in its private folders, and those that the policy lists.")
	own := func(path string) presets.Access {
		if p.Writable(path) && (p.Within(path, p.Project) || p.Within(path, p.Dirs.ProjectCache) || p.Within(path, p.Dirs.Temp())) {
			return presets.Write
		}
		return presets.None
	}
	for _, s := range steps(p, own) {
		action := allowIf(s.access == presets.Write)
		b.rule(action, "network-bind network-inbound", "(local unix-socket "+b.subpath(s.path)+")")
		b.rule(action, "network-outbound", "(remote unix-socket "+b.subpath(s.path)+")")
	}
	b.rule("allow", "network-outbound", each(p.Sockets, func(s presets.Listed[string]) string {
		return "(remote unix-socket " + b.literal(s.Value) + ")"
	})...)
}

// network writes the rules for IP. To Seatbelt, localhost is every address of this machine.
func (b *profile) network(p *presets.Policy, m machine) {
	b.section("Servers inside.")
	b.rule("allow", "network-bind network-inbound", `(local ip "*:*")`)
	if p.Network == presets.NetworkOpen {
		b.section("Other machines, and the name service.")
		b.rule("allow", "network-outbound", `(require-all (remote ip "*:*") (require-not (remote ip "localhost:*")))`,
			`(literal "/private/var/run/mDNSResponder")`)
	}
	if m.listedPortsOnly {
		b.section("The listed ports of this machine.")
		b.rule("allow", "network-outbound", each(p.Ports, func(port presets.Listed[presets.Port]) string {
			return fmt.Sprintf(`(remote ip "localhost:%d")`, port.Value)
		})...)
		return
	}
	// A port's denial is reported not to hold under an allowance for `ip` or `tcp`, so each family is named.
	tcp := func(port string) string {
		return fmt.Sprintf(`(remote tcp4 "localhost:%s") (remote tcp6 "localhost:%[1]s")`, port)
	}
	b.section("TCP to this machine, but not to a port that was listening at launch and is not listed.")
	b.rule("allow", "network-outbound", tcp("*"))
	b.rule("deny", "network-outbound", each(closedPorts(p, m), func(port presets.Port) string { return tcp(fmt.Sprint(port)) })...)
}

func closedPorts(p *presets.Policy, m machine) []presets.Port {
	return slices.DeleteFunc(slices.Clone(m.listening), func(port presets.Port) bool { return presets.Has(p.Ports, port) })
}
