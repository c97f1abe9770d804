package egress

import (
	"net"
	"net/netip"
	"sync"
	"time"
)

// Zone is where an address leads. The zero one is the least open.
type Zone uint8

// The zones.
const (
	ThisMachine Zone = iota
	// LinkLocal is kept apart from Private because clouds hand out credentials there.
	LinkLocal
	Private
	Internet
)

func (z Zone) String() string {
	return [...]string{"this machine's", "link-local", "private", "public"}[z]
}

type zoneRule struct {
	prefix netip.Prefix
	zone   Zone
}

// zoneRules are the ranges that netip has no test for. 198.18.0.0/15 is not one: some VPNs map every public name there.
var zoneRules = sync.OnceValue(func() []zoneRule {
	rule := func(prefix string, zone Zone) zoneRule { return zoneRule{netip.MustParsePrefix(prefix), zone} }
	return []zoneRule{
		rule("0.0.0.0/8", ThisMachine),
		rule("168.63.129.16/32", LinkLocal),   // Azure's host agent
		rule("100.100.100.200/32", LinkLocal), // Alibaba's metadata
		rule("192.0.0.0/24", LinkLocal),       // protocol assignments, and Oracle's metadata
		rule("fd00:ec2::/32", LinkLocal),      // AWS's metadata
		rule("fd20:ce::/32", LinkLocal),       // Google's
		rule("100.64.0.0/10", Private),        // carrier NAT, and Tailscale
		rule("240.0.0.0/4", Private),          // reserved, and used inside clouds
		rule("::/96", Private),                // the old form of an IPv4 address
		rule("64:ff9b:1::/48", Private),       // local NAT64
		rule("2001::/32", Private),            // Teredo
		rule("fec0::/10", Private),            // site-local
	}
})

// ZoneOf classifies an address by its number alone.
func ZoneOf(addr netip.Addr) Zone {
	addr = addr.Unmap().WithZone("")
	if !addr.IsValid() || addr.IsLoopback() || addr.IsUnspecified() {
		return ThisMachine
	}
	for _, rule := range zoneRules() {
		if rule.prefix.Contains(addr) {
			return rule.zone
		}
	}
	switch b := addr.As16(); {
	case !addr.IsGlobalUnicast():
		return LinkLocal
	case addr.IsPrivate():
		return Private
	case [12]byte(b[:12]) == [12]byte{0, 0x64, 0xff, 0x9b}: // NAT64
		return ZoneOf(netip.AddrFrom4([4]byte(b[12:])))
	case b[0] == 0x20 && b[1] == 0x02: // 6to4
		return ZoneOf(netip.AddrFrom4([4]byte(b[2:6])))
	}
	return Internet
}

// interfaces knows this machine's own addresses, which may be public and still lead to its services.
type interfaces struct {
	mu    sync.Mutex
	addrs []net.Addr
	read  time.Time
}

func (i *interfaces) has(addr netip.Addr) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Since(i.read) > time.Second {
		addrs, err := net.InterfaceAddrs()
		if err != nil {
			return true // fail closed
		}
		i.addrs, i.read = addrs, time.Now()
	}
	for _, own := range i.addrs {
		if network, ok := own.(*net.IPNet); ok && network.IP.Equal(addr.AsSlice()) {
			return true
		}
	}
	return false
}
