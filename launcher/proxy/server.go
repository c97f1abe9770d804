package proxy

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"guard/presets"
)

const (
	proxyUser = "guard"
	// maxHead bounds a request's line and headers in memory. What may be sent on is far less.
	maxHead = 64 << 10
	// patience is how long a client may take over a handshake or a request's head.
	patience = time.Minute
)

// target is the server that a request is for. All decisions are made on it, and it alone is dialled.
type target struct {
	scheme string
	host   string // canonical
	port   presets.Port
	// relayed marks the agent's API, reached through Relay.
	relayed bool
}

func targetOf(u *url.URL) (target, bool) {
	host, ok := presets.CanonicalHost(u.Hostname())
	t := target{scheme: u.Scheme, host: host, port: presets.PortOf(u)}
	return t, ok && t.port != 0
}

func (t target) address() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

// authority is the address as a URL spells it.
func (t target) authority() string {
	address := t.address()
	if t.port == presets.PortOf(&url.URL{Scheme: t.scheme}) {
		return address[:len(address)-len(":"+strconv.Itoa(int(t.port)))]
	}
	return address
}

// client is what is known of one connection.
type client struct {
	// target is set if the connection was opened with CONNECT, which was authorised.
	target *target
	inside func() bool
}

type clientKey struct{}

func (p *Proxy) newServer() *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(p.serve), MaxHeaderBytes: maxHead, ReadHeaderTimeout: patience,
		DisableGeneralOptionsHandler: true, ErrorLog: discard(),
		BaseContext: func(net.Listener) context.Context { return p.ended },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if opened, ok := conn.(*openedConn); ok {
				return context.WithValue(ctx, clientKey{}, client{target: &opened.target})
			}
			return context.WithValue(ctx, clientKey{}, client{inside: sync.OnceValue(func() bool {
				return p.run.Box.Owns(conn.RemoteAddr().(*net.TCPAddr).AddrPort(), p.addr)
			})})
		},
	}
}

// discard keeps net/http's complaints about clients off the agent's terminal.
func discard() *log.Logger { return log.New(io.Discard, "", 0) }

func (p *Proxy) serve(w http.ResponseWriter, req *http.Request) {
	c := req.Context().Value(clientKey{}).(client)
	if c.target != nil {
		p.forward(w, req, *c.target)
		return
	}
	if token, _, _ := strings.Cut(strings.TrimPrefix(req.RequestURI, "/"), "/"); p.api.relayed && same(token, p.token) {
		req.Host = ""
		http.StripPrefix("/"+token, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { p.forward(w, req, p.api) })).ServeHTTP(w, req)
		return
	}
	if !p.hasToken(req) && !c.inside() {
		w.Header().Set("Proxy-Authenticate", `Basic realm="guard"`)
		http.Error(w, "guard: this proxy serves one run only.", http.StatusProxyAuthRequired)
		return
	}
	t, ok := targetOf(req.URL)
	if req.URL.Host == "" { // the sandbox sends a connection here that was meant for a mirror on loopback
		t, ok = targetOf(&url.URL{Scheme: "http", Host: req.Host})
		ok = ok && presets.IsLoopback(t.host) && len(p.run.Live().Listing(t.host, t.port)) > 0
	}
	switch {
	case ok && req.Method == http.MethodConnect:
		p.connect(w, req, t)
	case ok && (t.scheme == "http" || t.scheme == "https"):
		p.forward(w, req, t)
	default:
		http.Error(w, "guard: the proxy takes http and https URLs with a valid host name or address, and CONNECT with a port.", http.StatusBadRequest)
	}
}

func (p *Proxy) hasToken(req *http.Request) bool {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+p.token))
	return same(req.Header.Get("Proxy-Authorization"), want)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// handoff is a listener for connections that are already open.
type handoff struct {
	addr  net.Addr
	conns chan net.Conn
	ended context.Context
}

func (h *handoff) Addr() net.Addr { return h.addr }
func (h *handoff) Close() error   { return nil }

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.ended.Done():
		return nil, net.ErrClosed
	}
}

func (h *handoff) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.ended.Done():
		_ = conn.Close()
	}
}

// openedConn carries the requests for one target.
type openedConn struct {
	net.Conn
	target target
}
