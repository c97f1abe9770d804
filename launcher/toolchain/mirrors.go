package toolchain

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"guard/launcher/proxy/reads"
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
	placeholder := s.Web.Secret("a credential in "+s.source, value)
	s.Web.Intercept(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		if !isForPackages(req.URL) {
			return next(req)
		} else if !strings.Contains(req.URL.Path, "/t/"+placeholder+"/") {
			return swap.Send(req, next, placeholder, func() (string, error) { return value, nil })
		}
		req = req.Clone(req.Context()) // conda's tokens are in the path
		req.URL.Path, req.URL.RawPath = strings.Replace(req.URL.Path, "/t/"+placeholder, "/t/"+value, 1), ""
		return swap.Masked(req, next, value)
	}, patterns(mirrors)...)
	return placeholder
}

// Restore implements scrub.Outside. The key is not concealed: a lock file that has it already must go on working.
func (s *setup) Restore(key scrub.URLKey, mirror scrub.Mirror) {
	s.Web.Intercept(key.Restore, patterns([]scrub.Mirror{mirror})...)
}

// forgePackages matches the part of GitLab's and Gitea's APIs that serves packages.
var forgePackages = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/api/(v4/((projects|groups?)/[^/]+/(-/)?)?)?packages/`)
})

// isForPackages is false for the rest of a forge, where a mirror's token would open the user's other repositories.
func isForPackages(u *url.URL) bool {
	clean := path.Clean(u.Path)
	if reads.IsForge(u.Hostname()) || strings.HasPrefix(clean, "/api/v4/") || strings.HasPrefix(clean, "/api/v1/repos/") || strings.HasPrefix(clean, "/api/graphql") {
		return clean == strings.TrimSuffix(u.Path, "/") && forgePackages().MatchString(u.EscapedPath())
	}
	return !strings.HasSuffix(clean, "/info/refs") && !strings.Contains(clean, "/git-upload-pack") && !strings.Contains(clean, "/info/lfs/")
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
			s.Detours[mirror.Port] = s.Web.Addr()
		}
	}
}
