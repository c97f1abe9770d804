package proxy

import (
	"slices"

	"guard/launcher/proxy/egress"
	"guard/presets"
)

// permit decides whether a host may turn out to be in a zone. Only the user's naming it opens any but the internet.
func (p *Proxy) permit(host string, port presets.Port, zone egress.Zone) error {
	policy := p.run.Live()
	listing := policy.Listing(host, port)
	// Others may control names below a wildcard, and point them here.
	named := slices.ContainsFunc(listing, func(pattern string) bool { return pattern[0] != '*' })
	switch {
	case zone == egress.ThisMachine && port == presets.Port(p.addr.Port()):
		return &presets.Refusal{Rule: "net.local", Reason: "it leads back to the proxy"}
	case zone == egress.Internet, named,
		zone == egress.Private && (len(listing) > 0 || policy.Network == presets.NetworkOpen),
		zone == egress.ThisMachine && presets.IsLoopback(host) && presets.Has(policy.Ports, port):
		return nil
	case presets.IsLoopback(host):
		return refuseLocal(port)
	}
	return presets.Refuse("net.private", "its address is "+zone.String()+", and the host is not listed", "", "--read-host", presets.PatternFor(host, port))
}
