package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"guard/presets"
)

func TestZones(t *testing.T) {
	for zone, addrs := range map[Zone]string{
		ThisMachine: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
		LinkLocal:   "169.254.169.254 fe80::1%eth0 fd00:ec2::254 168.63.129.16 100.100.100.200 224.0.0.1 ff02::1 ::ffff:169.254.169.254",
		Private:     "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 fd12::1 ::10.0.0.1 64:ff9b::a00:1 2002:c0a8:101::",
		Internet:    "203.0.113.2 172.32.0.1 100.128.0.1 198.18.0.1 2001:db8::1 64:ff9b::cb00:7102",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := ZoneOf(netip.MustParseAddr(addr)); got != zone {
				t.Errorf("%s is %v, want %v", addr, got, zone)
			}
		}
	}
}

var errRefused = errors.New("refused")

// fake is a Dialer that opens no socket. Each look-up takes the next of its answers.
type fake struct {
	*Dialer
	mu      sync.Mutex
	dialled []string
}

func newFake(env presets.Env, answers ...string) *fake {
	f := new(fake)
	f.Dialer = &Dialer{
		Upstream: upstreamFrom(env),
		IsOwn:    func(addr netip.Addr) bool { return addr.String() == "203.0.113.1" },
		Permit: func(_ string, _ presets.Port, zone Zone) error {
			if zone != Internet {
				return errRefused
			}
			return nil
		},
		Resolve: func(context.Context, string) (addrs []netip.Addr, _ error) {
			for addr := range strings.FieldsSeq(answers[0]) {
				addrs = append(addrs, netip.MustParseAddr(addr))
			}
			answers = answers[1:]
			return addrs, nil
		},
		Connect: func(ctx context.Context, address string) (net.Conn, error) {
			f.mu.Lock()
			f.dialled = append(f.dialled, address)
			f.mu.Unlock()
			if address[0] == '[' { // IPv6 goes nowhere
				<-ctx.Done()
				return nil, ctx.Err()
			}
			conn, _ := net.Pipe()
			return conn, nil
		},
	}
	return f
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	for _, c := range []struct{ host, answer, dialled string }{
		{"a.test", "203.0.113.2", "203.0.113.2:443"},
		{"a.test", "127.0.0.1 10.0.0.1 ::ffff:203.0.113.2", "203.0.113.2:443"},
		{"a.test", "2001:db8::1 2001:db8::2 203.0.113.2", "[2001:db8::1]:443 203.0.113.2:443"},
		{"a.test", "169.254.169.254 ::1 192.168.0.1", ""},
		{"a.test", "203.0.113.1", ""},
		{"10.0.0.1", "203.0.113.2", ""},
		{"a.localhost", "203.0.113.2", ""},
	} {
		f := newFake(nil, c.answer, "127.0.0.1") // a second look-up would be rebound
		_, err := f.Dial(t.Context(), c.host, 443)
		if !slices.Equal(f.dialled, strings.Fields(c.dialled)) || errors.Is(err, errRefused) != (c.dialled == "") {
			t.Errorf("%v: dialled %q, with the error %v", c, f.dialled, err)
		}
	}
}

func TestRoute(t *testing.T) {
	f := newFake(presets.Env{"https_proxy": "127.0.0.1:3128", "HTTPS_PROXY": "other:1", "ALL_PROXY": "socks5://socks:1080", "NO_PROXY": ".corp.test"})
	for address, want := range map[string]string{
		"https://a.test": "http://127.0.0.1:3128", "http://a.test": "socks5://socks:1080", "https://x.corp.test": "direct",
		"https://a.localhost": "direct", "https://10.0.0.1": "refused",
		"http://ip6-localhost": "refused", "http://localhost6.localdomain6": "refused", "https://169.254.169.254": "refused",
	} {
		u, _ := url.Parse(address)
		got := "direct"
		if via, err := f.route(u.Scheme, u.Hostname(), presets.PortOf(u)); err != nil {
			got = err.Error()
		} else if via != nil {
			got = via.String()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
