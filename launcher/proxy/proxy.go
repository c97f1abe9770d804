// Package proxy is the only way from a sandbox to other machines. A listed host gets a tunnel.
// For any other, TLS ends here, and a request passes only if it does no more than read.
//
// It trusts the policy and the user's environment, and nothing that a client or a server sends.
package proxy

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"sync"
	"time"

	"guard/launcher/proxy/egress"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/secret"
)

// afterLaunch is when the system's certificates are parsed for an agent, whose first request would wait for that.
const afterLaunch = 30 * time.Millisecond

// Proxy serves one run.
type Proxy struct {
	run   *run.Run
	addr  netip.AddrPort
	token string
	// ended is done once the run is.
	ended context.Context

	trust  func() trust
	system func() *x509.CertPool
	// more are the files given to Trust.
	more      []string
	authority func() (*authority, error)
	dialer    func() *egress.Dialer
	transport func() http.RoundTripper
	crowd     func() *crowd
	// inner takes the connections that were opened with CONNECT and are not tunnels.
	inner *handoff

	known        *secret.Values
	logins       []string // of ConcealLogin
	placeholders map[string]int
	intercepts   []intercept
	api          target // of Relay
	offered      offers
	// large limits how many big request bodies are in memory.
	large chan struct{}
	quiet quietLog
}

// Start joins a run. Only the listener is made at once: the rest is made meanwhile, or on first use.
func Start(r *run.Run) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return fmt.Errorf("cannot open a loopback port for the web proxy: %w", err)
	}
	ended, end := context.WithCancel(context.Background())
	p := &Proxy{
		run: r, addr: listener.Addr().(*net.TCPAddr).AddrPort(), token: rand.Text(), ended: ended,
		inner: &handoff{listener.Addr(), make(chan net.Conn), ended},
		known: secret.New(r.Policy.Project), placeholders: map[string]int{}, large: make(chan struct{}, 2),
	}
	p.authority, p.crowd = sync.OnceValues(newAuthority), sync.OnceValue(newCrowd)
	npmFile := npmCAFile(r)
	p.trust = sync.OnceValue(func() trust { return readTrust(r.UserEnv, npmFile) })
	p.system = sync.OnceValue(func() *x509.CertPool { return systemRoots(p.trust().system) })
	if presets.AgentOf(r.Policy.Command) != "" {
		time.AfterFunc(afterLaunch, func() { p.system() })
	}
	p.dialer = sync.OnceValue(func() *egress.Dialer { return egress.New(r.UserEnv, p.roots(), p.permit) })
	p.transport = sync.OnceValue(func() http.RoundTripper { return p.dialer().Transport(p.crowd().formed) })

	r.Web, r.Redact = p, p.known.Redact
	r.Policy.Ports = append(r.Policy.Ports, presets.Listed[presets.Port]{Value: presets.Port(p.addr.Port()), From: "guard"})
	r.Go(p.writeBundles)
	p.known.Pin() // before any other use, and so not meanwhile
	p.hideSecrets()
	p.setEnv()
	if npmFile != "" {
		r.Env[npmVariable] = p.Bundle()
	}

	server := p.newServer()
	go func() { _ = server.Serve(listener) }() // both end with an error, at Close
	go func() { _ = server.Serve(p.inner) }()
	r.Defer(func() error {
		end()
		_ = server.Close()
		return nil
	})
	return nil
}

// Addr implements run.Web.
func (p *Proxy) Addr() netip.AddrPort { return p.addr }

// URL implements run.Web.
func (p *Proxy) URL() string { return "http://" + proxyUser + ":" + p.token + "@" + p.addr.String() }

// Bundle implements run.Web.
func (p *Proxy) Bundle() string { return filepath.Join(p.run.Dir, "ca-bundle.pem") }

// additions is for Node, which has a bundle of its own and is slow to parse another.
func (p *Proxy) additions() string { return filepath.Join(p.run.Dir, "ca-extra.pem") }

// wgetrc names the bundle to wget, which reads no variable for it when built with GnuTLS.
func (p *Proxy) wgetrc() string { return filepath.Join(p.run.Dir, "wgetrc") }

// Certificate implements run.Web.
func (p *Proxy) Certificate() ([]byte, error) {
	ca, err := p.authority()
	if err != nil {
		return nil, err
	}
	return ca.der, nil
}

func (p *Proxy) setEnv() {
	env := p.run.Env
	for _, name := range [...]string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env[name] = p.URL()
	}
	const direct = "localhost,.localhost,127.0.0.1,::1,0.0.0.0"
	env["no_proxy"], env["NO_PROXY"], env["NODE_USE_ENV_PROXY"] = direct, direct, "1"
	delete(env, "all_proxy")
	delete(env, "ALL_PROXY")
	for _, name := range bundleVariables {
		env[name] = p.Bundle()
	}
	env[nodeVariable], env["SYSTEM_WGETRC"], env["SYSTEM_WGET2RC"] = p.additions(), p.wgetrc(), p.wgetrc()
}
