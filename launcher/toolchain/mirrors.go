package toolchain

import (
	"net/http"
	"net/netip"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

// Variable implements scrub.Outside.
func (s *setup) Variable(name string) string { return s.UserEnv[name] }

// Readable implements scrub.Outside.
func (s *setup) Readable(path string) bool {
	return s.Policy.Readable(presets.Real(s.expandHome(path)))
}

// Trust implements scrub.Outside.
func (s *setup) Trust(path string) {
	if path = s.expandHome(path); s.believes(path) {
		s.Web.Trust(path)
	}
}

// Placeholder implements scrub.Outside.
func (s *setup) Placeholder(value string, mirrors []scrub.Mirror) string {
	hosts := patterns(mirrors)
	placeholder := s.Web.Secret("a credential in "+s.source, value, hosts...)
	s.Web.Intercept(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		// conda's tokens are in the path.
		if !strings.Contains(req.URL.Path, "/t/"+placeholder+"/") || req.Method != http.MethodGet && req.Method != http.MethodHead {
			return next(req)
		}
		req = req.Clone(req.Context())
		req.URL.Path, req.URL.RawPath = strings.Replace(req.URL.Path, placeholder, value, 1), ""
		return swap.Masked(req, next, value)
	}, hosts...)
	return placeholder
}

// patterns are mirrors as run.Web takes them.
func patterns(mirrors []scrub.Mirror) (hosts []string) {
	for _, mirror := range mirrors {
		if mirror.Plain {
			hosts = append(hosts, "http://"+mirror.Pattern())
		} else {
			hosts = append(hosts, mirror.Pattern())
		}
	}
	return hosts
}

// listMirrors makes the mirrors readable, at whatever address. Under `network: listed` only the user lists hosts.
func (s *setup) listMirrors() {
	p := s.Policy
	for _, mirror := range s.scrubber.Mirrors {
		if p.Network == presets.NetworkListed && !presets.IsLoopback(mirror.Host) || presets.Has(p.ReadHosts, mirror.Pattern()) {
			continue
		}
		p.ReadHosts = append(p.ReadHosts, presets.Listed[string]{Value: mirror.Pattern(), From: from})
		if presets.IsLoopback(mirror.Host) && !presets.Has(p.Ports, mirror.Port) { // no client asks a proxy for that
			if s.Detours == nil {
				s.Detours = map[presets.Port]netip.AddrPort{}
			}
			s.Detours[mirror.Port] = s.Web.Addr()
		}
	}
}
