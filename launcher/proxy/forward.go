package proxy

import (
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"guard/launcher/run"
	"guard/presets"
)

type intercept struct {
	handler run.Interceptor
	hosts   []string
}

// Intercept implements run.Web.
func (p *Proxy) Intercept(handler run.Interceptor, hosts ...string) {
	p.intercepts = append(p.intercepts, intercept{handler, hosts})
}

func (p *Proxy) interceptors(t target) (handlers []run.Interceptor) {
	covers := func(pattern string) bool {
		pattern, plain := strings.CutPrefix(pattern, "http://")
		return (t.relayed || plain == (t.scheme == "http")) && presets.MatchHost(pattern, t.host, t.port)
	}
	for _, i := range p.intercepts {
		if slices.ContainsFunc(i.hosts, covers) {
			handlers = append(handlers, i.handler)
		}
	}
	return handlers
}

// Relay implements run.Web. The token is in the path, since such a client does not know that it talks to a proxy.
func (p *Proxy) Relay(api *url.URL) string {
	p.api, _ = targetOf(api)
	p.api.relayed = true
	return "http://" + p.addr.String() + "/" + p.token + strings.TrimSuffix(api.EscapedPath(), "/")
}

// maySend reports whether t takes any request. A listed port does, as it would without the proxy.
func maySend(policy *presets.Policy, t target) bool {
	return t.relayed || policy.MaySend(t.host, t.port) || presets.IsLoopback(t.host) && presets.Has(policy.Ports, t.port)
}

// forward judges one request, sends it on, and streams the answer back.
func (p *Proxy) forward(w http.ResponseWriter, req *http.Request, t target) {
	named, _ := targetOf(&url.URL{Scheme: t.scheme, Host: req.Host})
	req.URL = &url.URL{
		Scheme: t.scheme, Host: t.authority(),
		Path: req.URL.Path, RawPath: req.URL.RawPath, RawQuery: req.URL.RawQuery, ForceQuery: req.URL.ForceQuery,
	}
	if req.Host != "" && named.host != t.host {
		p.fail(w, req, t, &presets.Refusal{Rule: "net.mismatch", Reason: "its Host header names another host than its connection does"})
		return
	}
	send := p.transport().RoundTrip
	for _, handler := range p.interceptors(t) {
		next := send
		send = func(req *http.Request) (*http.Response, error) { return handler(req, next) }
	}
	policy := p.run.Live()
	if !maySend(policy, t) {
		if refusal := p.checkRead(policy, req, t); refusal != nil {
			p.fail(w, req, t, refusal)
			return
		}
		if next := send; !onlyReads(req) {
			send = func(req *http.Request) (*http.Response, error) { return p.postRead(policy, req, t, next) }
		}
	}
	// The sandbox may be the server on a listed port, and would offer itself any URL.
	if !presets.IsLoopback(t.host) || !maySend(policy, t) {
		send = p.offered.learning(send)
	}
	failed := func(err error) { p.fail(w, req, t, err) }
	if req.Method == http.MethodGet && req.ContentLength == 0 && req.Header["Upgrade"] == nil {
		p.crowd().download(p.ended, w, req, send, failed)
	} else {
		stream(w, req, send, failed, func(*http.Response) bool { return false })
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

var errTaken = errors.New("the answer is sent by other means")

// stream sends a request on and copies the answer back, unless take reports that it has seen to that.
func stream(w http.ResponseWriter, req *http.Request, send roundTripper, failed func(error), take func(*http.Response) bool) {
	w.Header()["Content-Type"] = nil // or net/http would guess one
	_ = http.NewResponseController(w).EnableFullDuplex()
	(&httputil.ReverseProxy{
		// The Host header is the URL's. The query would lose the parts that ReverseProxy cannot parse.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.Host, r.Out.URL.RawQuery = "", r.In.URL.RawQuery },
		Transport: send, FlushInterval: -1, BufferPool: buffers{}, ErrorLog: discard(),
		ModifyResponse: func(resp *http.Response) error {
			if !take(resp) {
				return nil
			}
			resp.Body = http.NoBody // or ReverseProxy would close it
			return errTaken
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if !errors.Is(err, errTaken) {
				failed(err)
			}
		},
	}).ServeHTTP(w, req)
}

// buffer holds one TLS record, which is all that one read returns.
type buffer [16 << 10]byte

var bufferPool sync.Pool

type buffers struct{}

func (buffers) Put(b []byte) { bufferPool.Put((*buffer)(b)) }

func (buffers) Get() []byte {
	if b, ok := bufferPool.Get().(*buffer); ok {
		return b[:]
	}
	return new(buffer)[:]
}
