// Package egress opens the proxy's connections to servers: it resolves a name, classifies each address,
// and dials only one that was checked. It trusts the user's own proxy, and not the answers of DNS.
package egress

import (
	"cmp"
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"guard/presets"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long one address is tried alone, as in RFC 8305.
	headStart = 250 * time.Millisecond
)

// Dialer connects to the hosts that Permit agrees to.
type Dialer struct {
	// Permit returns an error if host may not be reached in that zone.
	Permit  func(host string, port presets.Port, zone Zone) error
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, address string) (net.Conn, error)
	// IsOwn reports whether an address is one of this machine's.
	IsOwn func(netip.Addr) bool
	// Upstream returns the user's own proxy for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	Roots    *x509.CertPool
}

// New returns a Dialer for the real network, with the proxy settings of env.
func New(env presets.Env, roots *x509.CertPool, permit func(string, presets.Port, Zone) error) *Dialer {
	return &Dialer{
		Permit: permit, IsOwn: new(interfaces).has, Upstream: upstreamFrom(env), Roots: roots,
		Resolve: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Connect: func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		},
	}
}

// Dial opens a stream to a canonical host.
func (d *Dialer) Dial(ctx context.Context, host string, port presets.Port) (net.Conn, error) {
	return d.dial(ctx, "https", host, port)
}

func (d *Dialer) dial(ctx context.Context, scheme, host string, port presets.Port) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	via, err := d.route(scheme, host, port)
	if err != nil {
		return nil, err
	} else if via != nil {
		return d.through(ctx, via, join(host, port))
	}
	addrs := literal(host)
	if addrs == nil {
		if addrs, err = d.Resolve(ctx, host); err != nil {
			return nil, err
		}
	}
	var allowed []netip.Addr
	for _, addr := range addrs {
		if refusal := d.Permit(host, port, d.zone(addr)); refusal != nil {
			err = refusal
		} else {
			allowed = append(allowed, addr.Unmap())
		}
	}
	if len(allowed) == 0 {
		return nil, cmp.Or[error](err, &net.DNSError{Err: "no address", Name: host})
	}
	return d.race(ctx, allowed, port)
}

// literal returns the addresses that a host stands for without a look-up.
func literal(host string) []netip.Addr {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}
	} else if presets.IsLoopback(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

func (d *Dialer) zone(addr netip.Addr) Zone {
	if d.IsOwn(addr) {
		return ThisMachine
	}
	return ZoneOf(addr)
}

// race tries the addresses in turn, without waiting long for one that does not answer.
func (d *Dialer) race(ctx context.Context, addrs []netip.Addr, port presets.Port) (net.Conn, error) {
	// The other family comes second, in case the first has no route.
	if i := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Is4() != addrs[0].Is4() }); i > 1 {
		addrs[1], addrs[i] = addrs[i], addrs[1]
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(addrs))
	var first error
	for running := 0; len(addrs) > 0 || running > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			go func(address string) {
				conn, err := d.Connect(ctx, address)
				if err != nil {
					failed <- err
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					_ = conn.Close()
					failed <- ctx.Err()
				}
			}(join(addrs[0].String(), port))
			addrs, running, next = addrs[1:], running+1, time.After(headStart)
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			first, running = cmp.Or(first, err), running-1
		case <-next:
		}
	}
	return nil, first
}
