package run

import (
	"net/http"
	"net/netip"
	"net/url"
)

// Web is the run's proxy, as the parts that start after it see it. Hosts are patterns from presets.HostPattern.
// They cover HTTPS only; one with "http://" before it covers plain HTTP instead, for where the user's own tools send a token so.
// All but Conceal are for use before the command starts.
type Web interface {
	// Addr is where it listens. Programs inside need no credentials there.
	Addr() netip.AddrPort
	// URL is the value of HTTPS_PROXY inside, with credentials.
	URL() string
	// Bundle is a PEM file of the user's certificates and the run's. It exists once the command starts.
	Bundle() string
	// Certificate waits for the run's CA, and returns its certificate in DER form.
	Certificate() ([]byte, error)
	// Trusted returns the system's and the user's certificates, in PEM form.
	Trusted() []byte
	// Trust adds the certificates in a PEM file to those that servers are verified against.
	// The file is read at the first request, so it must be one that no sandbox can write.
	Trust(path string)

	// Secret returns a placeholder that is replaced by value in the credentials of HTTPS requests to hosts,
	// inside Basic authentication too. It does not make the hosts readable or writable. name is for messages.
	Secret(name, value string, hosts ...string) (placeholder string)
	// Conceal keeps a value out of the journal, and out of requests to hosts that are only read.
	Conceal(name, value string)
	// ConcealLogin is Conceal for a password of any length that programs inside can read.
	ConcealLogin(name, value string)
	// Intercept passes each permitted HTTPS request for hosts through a handler, ahead of those added earlier.
	Intercept(handler Interceptor, hosts ...string)
	// Relay returns a URL for the sandbox to use in place of the agent's API, where that is on loopback or has no TLS.
	// Requests to it are intercepted as HTTPS ones are.
	Relay(api *url.URL) string
}

// Interceptor may change a request before it calls next, or answer it. An error that is a *presets.Refusal becomes a 403.
type Interceptor func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error)
