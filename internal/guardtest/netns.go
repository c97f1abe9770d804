package guardtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// The addresses of a Net. Nothing else is routed.
const (
	NearAddr    = "203.0.113.1" // this machine, as others see it
	FarAddr     = "203.0.113.2" // another machine, on the internet
	PrivateAddr = "10.99.0.2"   // another machine, on the user's own network
)

// Net is a network of two machines that one test has to itself: the test's, and a far one with a name server.
type Net struct {
	T testing.TB
	// CAFile holds the certificate that signed those of the far machine's sites.
	CAFile string

	far func(func()) // runs a function on the far machine
	ca  tls.Certificate

	mu       sync.Mutex
	names    map[string]netip.Addr
	sites    map[string]http.Handler
	certs    map[string]*tls.Certificate
	lookups  []string
	requests []string
}

// World makes a World whose user trusts the sites' certificates.
func (n *Net) World(t testing.TB) *World {
	w := New(t)
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "npm_config_cafile"} {
		w.Env[name] = n.CAFile
	}
	return w
}

// Site serves a name from FarAddr, by HTTP on port 80 and HTTPS on port 443.
func (n *Net) Site(name string, handler http.Handler) {
	n.Name(name, FarAddr)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sites[name] = handler
}

// Name makes a name resolve to an IPv4 address. A Site can be moved to PrivateAddr so.
func (n *Net) Name(name, addr string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = netip.MustParseAddr(addr)
}

// Lookups returns the names that the name server has been asked for.
func (n *Net) Lookups() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.lookups)
}

// Requests returns what the sites were sent since the last call, each as "POST example.com/path?query".
func (n *Net) Requests() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	requests := n.requests
	n.requests = nil
	return requests
}

// Listen opens a TCP port on the far machine.
func (n *Net) Listen(addr string) (l net.Listener) {
	var err error
	n.far(func() { l, err = net.Listen("tcp4", addr) })
	Check(n.T, err)
	n.T.Cleanup(func() { _ = l.Close() })
	return l
}

// ListenPacket opens a UDP port on the far machine.
func (n *Net) ListenPacket(addr string) (c net.PacketConn) {
	var err error
	n.far(func() { c, err = net.ListenPacket("udp4", addr) })
	Check(n.T, err)
	n.T.Cleanup(func() { _ = c.Close() })
	return c
}

// Dial connects from the far machine to an address and port, such as one on NearAddr.
func (n *Net) Dial(addr string) (c net.Conn, err error) {
	n.far(func() { c, err = net.DialTimeout("tcp4", addr, 2*time.Second) })
	return c, err
}

func newNet(t testing.TB, dir string, far func(func())) *Net {
	n := &Net{
		T: t, CAFile: filepath.Join(dir, "ca.pem"), far: far,
		names: map[string]netip.Addr{}, sites: map[string]http.Handler{}, certs: map[string]*tls.Certificate{},
	}
	var err error
	n.ca, err = issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	Check(t, err)
	Check(t, os.WriteFile(n.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.ca.Leaf.Raw}), 0o644))

	server := &http.Server{Handler: http.HandlerFunc(n.serve), ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return t.Context() }}
	for _, l := range []net.Listener{n.Listen(":80"), tls.NewListener(n.Listen(":443"), &tls.Config{GetCertificate: n.certificate})} {
		go func() { _ = server.Serve(l) }()
	}
	go n.answer(n.ListenPacket(FarAddr + ":53"))
	return n
}

func (n *Net) serve(w http.ResponseWriter, r *http.Request) {
	name, _, _ := strings.Cut(r.Host, ":")
	n.mu.Lock()
	n.requests = append(n.requests, r.Method+" "+name+r.URL.RequestURI())
	site := n.sites[name]
	n.mu.Unlock()
	if site == nil {
		site = http.NotFoundHandler()
	}
	site.ServeHTTP(w, r)
}

func (n *Net) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.certs[hello.ServerName] == nil {
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: "test site"}, IPAddresses: []net.IP{net.ParseIP(FarAddr), net.ParseIP(PrivateAddr)},
			DNSNames: strings.Fields(hello.ServerName), KeyUsage: x509.KeyUsageDigitalSignature,
		}
		cert, err := issue(template, &n.ca)
		if err != nil {
			return nil, err
		}
		n.certs[hello.ServerName] = &cert
	}
	return n.certs[hello.ServerName], nil
}

// issue signs a certificate with ca, or with its own key.
func issue(template *x509.Certificate, ca *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// answer is the name server.
func (n *Net) answer(conn net.PacketConn) {
	for packet := make([]byte, 4096); ; {
		size, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var m dnsmessage.Message
		if m.Unpack(packet[:size]) != nil || len(m.Questions) != 1 {
			continue
		}
		question := m.Questions[0]
		name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
		n.mu.Lock()
		n.lookups = append(n.lookups, name)
		addr, known := n.names[name]
		n.mu.Unlock()
		m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
		if !known {
			m.RCode = dnsmessage.RCodeNameError
		} else if question.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: addr.As4()},
			}}
		}
		if reply, err := m.Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}
