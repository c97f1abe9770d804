package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"guard/presets"
)

// maxGreeting bounds the answer of the user's proxy to CONNECT.
const maxGreeting = 64 << 10

func join(host string, port presets.Port) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// upstreamFrom reads the variables as curl does: lower case wins, and ALL_PROXY is the fallback.
func upstreamFrom(env presets.Env) func(*url.URL) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(env[name], env[strings.ToUpper(name)]) }
	config := httpproxy.Config{
		HTTPProxy: cmp.Or(get("http_proxy"), get("all_proxy")), HTTPSProxy: cmp.Or(get("https_proxy"), get("all_proxy")), NoProxy: get("no_proxy"),
	}
	return config.ProxyFunc()
}

// route returns the user's proxy for a host, or nil. That proxy resolves the name, so only the spelling can be judged.
func (d *Dialer) route(scheme, host string, port presets.Port) (*url.URL, error) {
	via, err := d.Upstream(&url.URL{Scheme: scheme, Host: join(host, port)})
	if via == nil || presets.IsLoopback(host) {
		return nil, err
	}
	zone := Internet
	if addrs := literal(host); addrs != nil {
		zone = d.zone(addrs[0])
	} else if namesThisMachine(host) {
		zone = ThisMachine
	}
	return via, d.Permit(host, port, zone)
}

// namesThisMachine knows the other names that a hosts file usually gives to localhost.
func namesThisMachine(host string) bool {
	own, _ := os.Hostname() // "" matches no host
	own, _, _ = strings.Cut(strings.ToLower(own), ".")
	name := strings.TrimSuffix(strings.TrimRight(host, "46"), ".localdomain")
	return slices.Contains([]string{"localhost", "localhost4", "localhost6", "ip6-localhost", "ip6-loopback"}, name) ||
		host == own || host == own+".local" || host == own+".localdomain"
}

// through opens a tunnel through the user's proxy.
func (d *Dialer) through(ctx context.Context, via *url.URL, address string) (conn net.Conn, err error) {
	switch via.Scheme {
	case "http", "https":
		if conn, err = d.Connect(ctx, join(via.Hostname(), presets.PortOf(via))); err != nil {
			break
		}
		raw := conn
		stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
		if via.Scheme == "https" {
			conn = tls.Client(conn, &tls.Config{RootCAs: d.Roots, ServerName: via.Hostname()})
		}
		if err = askForTunnel(conn, via.User, address); err == nil && !stop() {
			err = ctx.Err()
		}
	default:
		var socks proxy.Dialer
		if socks, err = proxy.FromURL(via, proxy.Direct); err == nil {
			conn, err = socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
		}
	}
	if err != nil {
		// On failure the caller's cancelling ctx closes the connection.
		return nil, fmt.Errorf("through your proxy %s: %w", via.Host, err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	resp, err := http.ReadResponse(bufio.NewReader(byteWise{io.LimitReader(conn, maxGreeting)}), req)
	if err == nil && resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", resp.Status)
	}
	return err
}

// byteWise keeps a buffer from taking the first bytes of the tunnel along with the answer.
type byteWise struct{ io.Reader }

func (r byteWise) Read(b []byte) (int, error) { return r.Reader.Read(b[:min(len(b), 1)]) }
