package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"guard/presets"
)

const tlsHandshakeRecord = 0x16

// connect answers CONNECT. A host that is not listed is neither looked up nor dialled here:
// that waits for a request that passes, and a refusal goes where the client will show it.
func (p *Proxy) connect(w http.ResponseWriter, req *http.Request, t target) {
	var server net.Conn
	if p.tunnels(t) {
		var err error
		if server, err = p.dialer().Dial(req.Context(), t.host, t.port); err != nil {
			p.fail(w, req, t, err)
			return
		}
		defer server.Close()
	} else if refusal := p.checkSecrets("the host's name", req.URL.Host, t); refusal != nil {
		p.fail(w, req, t, refusal)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	client := &rewound{conn, bytes.Clone(early)}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n") // a failure shows at the next read
	if server == nil {
		go p.open(client, t) // returning frees this request's buffers
	} else {
		p.tunnel(client, server, t)
	}
}

// open ends TLS, if the client speaks it, and has the requests inside served.
func (p *Proxy) open(client *rewound, t target) {
	_ = client.SetDeadline(time.Now().Add(patience))
	var conn net.Conn = client
	head, err := client.peek()
	switch {
	case err != nil:
	case head[0] == tlsHandshakeRecord:
		t.scheme = "https"
		conn, err = p.handshake(client, t)
	case head[0] >= 'A' && head[0] <= 'Z' && !bytes.HasPrefix(head, []byte("SSH-")):
		t.scheme = "http" // Node tunnels plain HTTP too
	default:
		refusal := refuseHost("net.protocol", "it is not HTTP, and a host that is not listed can only be read", t)
		p.record(t, "", "CONNECT "+t.address(), refusal)
		err = refusal
	}
	if err != nil {
		_ = client.Close()
		return
	}
	_ = client.SetDeadline(time.Time{})
	p.inner.give(&openedConn{conn, t})
}

func (p *Proxy) handshake(client net.Conn, t target) (net.Conn, error) {
	ca, err := p.authority()
	if err != nil {
		return nil, err
	}
	conn := tls.Server(client, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return ca.leaf(t.host) },
		NextProtos:     []string{"http/1.1", "http/1.0"}, SessionTicketsDisabled: true,
		// The bytes never leave this machine, so the cheapest exchange will do.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}, DynamicRecordSizingDisabled: true,
	})
	err = conn.HandshakeContext(p.ended)
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		p.record(t, "", "CONNECT "+t.address(), refuseHost("net.certificate",
			"the program did not accept the proxy's certificate, which is in $SSL_CERT_FILE", t))
	}
	return conn, err
}

// tunnel copies both ways until both have ended.
func (p *Proxy) tunnel(client *rewound, server net.Conn, t target) {
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer hangUp()
	defer context.AfterFunc(p.ended, hangUp)()
	pump := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			hangUp()
		}
	}
	received := make(chan struct{})
	go func() { // at once, since in some protocols the server speaks first
		pump(client.Conn, server)
		close(received)
	}()
	if refusal := p.checkServerName(client, t); refusal != nil {
		p.record(t, "", "CONNECT "+t.address(), refusal)
		return
	}
	if _, err := server.Write(client.unread); err == nil {
		pump(server, client.Conn)
		<-received
	}
}

// checkServerName keeps a tunnel to a shared front end, such as a CDN's, from reaching another customer's site.
func (p *Proxy) checkServerName(client *rewound, t target) *presets.Refusal {
	head, err := client.peek()
	if _, notAddr := netip.ParseAddr(t.host); notAddr == nil || err != nil || head[0] != tlsHandshakeRecord {
		return nil //nolint:nilerr // the copy meets the same error
	}
	var seen bytes.Buffer
	var hello *tls.ClientHelloInfo
	_ = tls.Server(overheard{client, io.TeeReader(client, &seen)}, &tls.Config{
		GetConfigForClient: func(h *tls.ClientHelloInfo) (*tls.Config, error) {
			hello = h
			return nil, io.EOF
		},
	}).Handshake()
	client.unread = append(seen.Bytes(), client.unread...)
	if hello == nil {
		return &presets.Refusal{Rule: "net.mismatch", Reason: "its TLS greeting cannot be read"}
	}
	named := target{host: hello.ServerName, port: t.port}
	if named.host == "" || p.tunnels(named) {
		return nil
	}
	return refuseHost("net.mismatch", "its TLS greeting names another host, "+named.host, named)
}

func (p *Proxy) tunnels(t target) bool {
	plain := target{scheme: "http", host: t.host, port: t.port} // Node asks for a tunnel for that too
	return maySend(p.run.Live(), t) && len(p.interceptors(t)) == 0 && (t.port == 443 || len(p.interceptors(plain)) == 0)
}

// rewound is a connection with some bytes put back.
type rewound struct {
	net.Conn
	unread []byte
}

func (c *rewound) Read(b []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(b)
	}
	n := copy(b, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// peek returns the first few bytes, and at least one.
func (c *rewound) peek() ([]byte, error) {
	if len(c.unread) > 0 {
		return c.unread, nil
	}
	head := make([]byte, 8)
	n, err := io.ReadAtLeast(c.Conn, head, 1)
	c.unread = head[:n]
	return c.unread, err
}

// overheard lets crypto/tls parse a greeting without answering it.
type overheard struct {
	net.Conn
	from io.Reader
}

func (c overheard) Read(b []byte) (int, error) { return c.from.Read(b) }
func (overheard) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
