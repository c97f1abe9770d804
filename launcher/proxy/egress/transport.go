package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/http"
	"net/url"
	"time"

	"guard/presets"
)

// Transport sends requests over this Dialer's connections. Their URLs must have canonical hosts.
// A connection made while crowded takes less memory, and more system calls.
func (d *Dialer) Transport(crowded func() bool) http.RoundTripper {
	base := func() *http.Transport {
		return &http.Transport{
			// HTTP/1.1 only: HTTP/2 buffers megabytes for each slow reader.
			TLSClientConfig: &tls.Config{RootCAs: d.Roots, ClientSessionCache: tls.NewLRUClientSessionCache(0)}, TLSHandshakeTimeout: dialTimeout,
			DisableCompression: true, MaxIdleConns: 128, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
			MaxResponseHeaderBytes: 256 << 10, WriteBufferSize: 1 << 10, ReadBufferSize: 1 << 10,
		}
	}
	t := &transport{Dialer: d, https: base(), http: base(), relayed: base()}
	for scheme, each := range map[string]*http.Transport{"https": t.https, "http": t.http} {
		each.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			u := &url.URL{Host: address}
			conn, err := d.dial(ctx, scheme, u.Hostname(), presets.PortOf(u))
			if err == nil && scheme == "https" && crowded() {
				conn = &records{Conn: conn, in: bufio.NewReaderSize(conn, 256)}
			}
			return conn, err
		}
	}
	t.relayed.Proxy = func(req *http.Request) (*url.URL, error) { return d.Upstream(req.URL) }
	t.relayed.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return d.Connect(ctx, address) }
	return t
}

type transport struct {
	*Dialer
	// relayed takes plain HTTP to the user's proxy as it is, since many allow CONNECT to port 443 only.
	https, http, relayed *http.Transport
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme == "https" {
		return t.https.RoundTrip(req)
	}
	via, err := t.route("http", req.URL.Hostname(), presets.PortOf(req.URL))
	if err != nil {
		return nil, err
	} else if via != nil {
		return t.relayed.RoundTrip(req)
	}
	return t.http.RoundTrip(req)
}

// records gives crypto/tls one record at a time. Given more, it grows its buffer to several records, and never shrinks it.
type records struct {
	net.Conn
	in   *bufio.Reader
	left int
}

// recordHeader is a record's type, version and length.
const recordHeader = 5

func (c *records) Read(b []byte) (int, error) {
	if c.left == 0 {
		header, err := c.in.Peek(recordHeader)
		if err != nil {
			return 0, err
		}
		c.left = recordHeader + int(binary.BigEndian.Uint16(header[3:]))
	}
	n, err := c.in.Read(b[:min(len(b), c.left)])
	c.left -= n
	return n, err
}
