package toolchain

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"guard/internal/nofollow"
	"guard/presets"
)

const (
	goEnv = "config/go/env"
	// downloads is a host that only the run's proxy knows.
	downloads = "downloads.guard.invalid"
)

// goModules serves the user's module cache as the first of Go's proxies. As a file:// proxy, it would
// pass off the newest version that the user has as the latest, and show every private module.
type goModules struct {
	dir     string // of the downloads
	private string // patterns, as in GONOPROXY
	project string
}

func (s *setup) offerGoModules() {
	program := s.find("go")
	if program == "" {
		return
	}
	outside := func(name string) string { return cmp.Or(s.UserEnv[name], assigned(s.originals[goEnv], name)) }
	inside := func(name string) string { return cmp.Or(s.Env[name], assigned(s.copies[goEnv].text, name)) }
	gopath, _, _ := strings.Cut(cmp.Or(outside("GOPATH"), s.Policy.Dirs.Home+"/go"), ":")
	cache := cmp.Or(outside("GOMODCACHE"), gopath+"/pkg/mod")
	if !s.believes(cache) {
		return
	}
	proxies := inside("GOPROXY")
	if proxies == "" {
		defaults, _ := os.ReadFile(filepath.Join(presets.Real(program), "../../go.env")) // a shim has none
		if proxies = assigned(string(defaults), "GOPROXY"); proxies == "" {
			return
		}
	}
	m := goModules{presets.Real(cache) + "/cache/download", cmp.Or(inside("GONOPROXY"), inside("GOPRIVATE")), s.Policy.Project}
	if m.private != "" {
		// Go must ask here for private modules too, and still no other proxy may hear their names.
		before := len(s.scrubber.Mirrors)
		s.scrubber.Variable("GOPROXY", proxies)
		s.Web.Intercept(m.withhold, patterns(s.scrubber.Mirrors[before:])...)
		if s.Env["GONOPROXY"] = "none"; !strings.HasSuffix(proxies, "direct") && !strings.HasSuffix(proxies, "off") {
			proxies += ",direct"
		}
	}
	s.Env["GOPROXY"] = "https://" + downloads + "|" + proxies
	s.Policy.ReadHosts = append(s.Policy.ReadHosts, presets.Listed[string]{Value: downloads, From: from})
	s.Web.Intercept(m.serve, downloads)
}

// assigned returns a name's last value in lines of NAME=value.
func assigned(text, name string) (value string) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
			value = rest
		}
	}
	return value
}

func (m goModules) serve(req *http.Request, _ func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	escaped, file, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/@v/")
	kind := path.Ext(file)
	name, nameErr := module.UnescapePath(escaped)
	version, versionErr := module.UnescapeVersion(strings.TrimSuffix(file, kind))
	if nameErr != nil || versionErr != nil || version != module.CanonicalVersion(version) || kind != ".zip" && kind != ".mod" && kind != ".info" {
		return notFound(req), nil //nolint:nilerr // Go asks the next proxy
	}
	at := m.dir + "/" + escaped + "/@v/" + file
	if module.MatchPrefixPatterns(m.private, name) {
		// A private module is another project. Only one that has its checksum already may have it.
		line := name + " " + version + "/go.mod "
		if kind == ".zip" {
			sum, _ := os.ReadFile(at + "hash")
			line = name + " " + version + " " + cmp.Or(strings.TrimSpace(string(sum)), "unknown")
		}
		if sums, _ := nofollow.ReadFile(m.project+"/go.sum", 16*maxSettings); !strings.Contains(sums, line) {
			return notFound(req), nil
		}
	}
	f, err := os.Open(at)
	if err != nil {
		return notFound(req), nil //nolint:nilerr // Go asks the next proxy
	}
	return respond(req, http.StatusOK, f), nil
}

// withhold answers for a proxy when it is asked for a private module. The proxy's URL may have a path of its own.
func (m goModules) withhold(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	rest, _, isModule := strings.Cut(req.URL.Path, "/@")
	for found := isModule; found; {
		_, rest, found = strings.Cut(rest, "/")
		if name, err := module.UnescapePath(rest); err == nil && module.MatchPrefixPatterns(m.private, name) {
			return notFound(req), nil
		}
	}
	return next(req)
}

func notFound(req *http.Request) *http.Response {
	return respond(req, http.StatusNotFound, http.NoBody)
}

func respond(req *http.Request, status int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: status, Request: req, Header: http.Header{}, Body: body, ContentLength: -1, ProtoMajor: 1, ProtoMinor: 1}
}
