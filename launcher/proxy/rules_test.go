package proxy

import (
	"bufio"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
)

// session is a run that waits, so that a test can speak to its proxy with the run's token.
type session struct {
	t     testing.TB
	env   map[string]string
	proxy *url.URL
	roots *x509.CertPool
	pid   int
	end   func() string
}

func begin(w *guardtest.World, flags ...string) *session {
	t := w.T
	cmd := w.GuardCommand(append(append([]string{"run"}, flags...), "sh", "-c", "env; echo; cat")...)
	in, err := cmd.StdinPipe()
	guardtest.Check(t, err)
	out, err := cmd.StdoutPipe()
	guardtest.Check(t, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	guardtest.Check(t, cmd.Start())
	s := &session{t: t, env: map[string]string{}, roots: x509.NewCertPool(), pid: cmd.Process.Pid}
	s.end = func() string {
		_, _ = in.Close(), cmd.Wait()
		return stderr.String()
	}
	t.Cleanup(func() { s.end() })
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != ""; {
		name, value, _ := strings.Cut(lines.Text(), "=")
		s.env[name] = value
	}
	if s.proxy, err = url.Parse(s.env["HTTPS_PROXY"]); err != nil || s.proxy.Host == "" {
		t.Fatalf("the run did not start: %s", s.end())
	}
	bundle, err := os.ReadFile(s.env["SSL_CERT_FILE"])
	guardtest.Check(t, err)
	s.roots.AppendCertsFromPEM(bundle)
	return s
}

func (s *session) client() *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(s.proxy), TLSClientConfig: &tls.Config{RootCAs: s.roots}}}
}

// do returns the status, headers and body of the answer. Headers come in pairs.
func (s *session) do(method, address, body string, headers ...string) string {
	req, err := http.NewRequest(method, address, strings.NewReader(body))
	guardtest.Check(s.t, err)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Add(pair[0], pair[1])
	}
	return show(s.client().Do(req))
}

func show(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%d %s %v", resp.StatusCode, body, resp.Header)
}

// connect opens a tunnel, and returns it with the answer to CONNECT.
func (s *session) connect(address string) (net.Conn, string) {
	conn, err := net.Dial("tcp", s.proxy.Host)
	guardtest.Check(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: x\r\nProxy-Authorization: Basic %s\r\n\r\n", address, base64.StdEncoding.EncodeToString([]byte(s.proxy.User.String())))
	resp, err := http.ReadResponse(bufio.NewReaderSize(oneByte{conn}, 16), &http.Request{Method: http.MethodConnect})
	if err == nil && resp.StatusCode == http.StatusOK {
		return conn, ""
	}
	return nil, show(resp, err)
}

type oneByte struct{ io.Reader }

func (r oneByte) Read(b []byte) (int, error) { return r.Reader.Read(b[:1]) }

// raw sends a request, spelled as given, over TLS to port 443.
func (s *session) raw(host, serverName, request string) string {
	conn, refusal := s.connect(host + ":443")
	if conn == nil {
		return refusal
	}
	conn = tls.Client(conn, &tls.Config{ServerName: serverName, InsecureSkipVerify: true})
	fmt.Fprint(conn, strings.ReplaceAll(request, "\n", "\r\n"))
	return show(http.ReadResponse(bufio.NewReader(conn), nil))
}

func has(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %.500q", want, got)
		}
	}
}

const (
	projectSecret = "Zq8rT2vXw9LmK4pNc7Hd"
	userSecret    = "Jd4uW7cYb2NfQ9sLx5Ke"
)

func TestOnlyReadsPass(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	n.Site("a.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", "</page?"+signature+`>; rel="next"`)
		w.Header().Set("Set-Cookie", "big="+strings.Repeat("c", 3000)+"; Path=/")
		fmt.Fprintf(w, "saw %s %v", r.RequestURI, r.Header)
	}))
	w := n.World(t)
	w.Write(".env", "API_SECRET="+projectSecret+"\n")
	w.Env["DEPLOY_TOKEN"] = userSecret
	s := begin(w)
	get := func(uri string, headers ...string) string {
		return "GET " + uri + " HTTP/1.1\nHost: a.test\n" + strings.Join(append(headers, "\n"), "\n")
	}
	x := func(size int) string { return strings.Repeat("x", size) }
	for _, c := range []struct{ request, rule string }{
		{"POST / HTTP/1.1\nHost: a.test\nContent-Length: 1\n\nx", "net.method"},
		{"DELETE / HTTP/1.1\nHost: a.test\n\n", "net.method"},
		{"OPTIONS * HTTP/1.1\nHost: a.test\n\n", "net.method"},
		{"get / HTTP/1.1\nHost: a.test\n\n", "net.method"},
		{"CONNECT a.test:443 HTTP/1.1\nHost: a.test\n\n", "net.method"},
		{get("/", "X-HTTP-Method-Override: DELETE"), "net.method"},
		{get("/?_method=DELETE"), "net.method"},
		{get("/", "x_http_method_override: DELETE"), "net.method"},
		{get("/?a;%5Fmethod=DELETE"), "net.method"},
		{get("/", "Authorization: basic "+strings.Join(strings.Split(base64.StdEncoding.EncodeToString([]byte("me:"+userSecret)), ""), ".")), "net.secret"},
		{get("/", "Content-Length: 1") + "x", "net.body"},
		{get("/", "Transfer-Encoding: chunked", "Trailer: X") + "0\nX: data\n\n", "net.body"},
		{get("/", "Connection: Upgrade", "Upgrade: websocket"), "net.upgrade"},
		{"GET / HTTP/1.1\nHost: b.test\n\n", "net.mismatch"},
		{get("https://b.test/"), "net.mismatch"},
		{get("/" + x(1024)), "url.path"},
		{get("/?a=" + x(101)), "url.query"},
		{get("/?" + x(101)), "url.query"},
		{get("/?" + strings.Repeat("a=b&", 51)), "url.query"},
		{get("/", "A: "+x(1100), "A: "+x(1100)), "net.headers"},
		{get("/", x(2100)+": a"), "net.headers"},
		{get("/", "Cookie: mine="+x(2100)), "net.headers"},
		{get("/" + projectSecret), "net.secret"},
		{get("/?k=" + base64.URLEncoding.EncodeToString([]byte("k="+userSecret))), "net.secret"},
		{get("/", "User-Agent: "+projectSecret), "net.secret"},
		{get("/", "X-"+projectSecret+": 1"), "net.secret"},
		{"POST /r.git/git-upload-pack HTTP/1.1\nHost: a.test\nContent-Length: 4\n\n0000", "--read-host a.test"},
	} {
		has(t, s.raw("a.test", "a.test", c.request), "403", c.rule)
	}
	for _, name := range []string{projectSecret, strings.ToLower(projectSecret)} {
		has(t, s.raw(name+".a.test", "x", "GET / HTTP/1.0\n\n"), "403", "net.secret")
		has(t, s.do("GET", "http://"+name+".a.test/", ""), "403", "net.secret")
	}
	ssh, _ := s.connect("a.test:22")
	fmt.Fprint(ssh, "SSH-2.0-OpenSSH_9.2\r\n")
	_, _ = io.ReadAll(ssh)
	if requests, lookups := n.Requests(), n.Lookups(); len(requests)+len(lookups) > 0 {
		t.Errorf("refused requests led to %q and to look-ups of %q", requests, lookups)
	}

	for _, uri := range []string{"/" + x(1023), "/@a%2fb?a=" + x(100) + "&b;c=%zz", "/page?" + signature} {
		has(t, s.raw("a.test", "other.test", get(uri)), "200 saw "+uri[:min(len(uri), 200)])
	}
	has(t, s.raw("a.test", "a.test", get("/", "Cookie: big="+strings.Repeat("c", 3000))), "200")
	has(t, s.raw("a.test", "a.test", get("/", "Connection: Upgrade", "Upgrade: h2c")), "200 saw / map[]")
	has(t, s.raw("a.test", "a.test", get("/page?"+signature+"&more")), "403")
	has(t, s.do("GET", "http://a.test/", ""), "200 saw / map[Accept-Encoding:[gzip] User-Agent:[Go-http-client/1.1]]")
	has(t, s.do("GET", "https://missing.test/", ""), "502 guard: cannot reach missing.test:443")

	summary := s.end()
	log := w.Guard("log", "--all").Says("POST https://a.test/", "→ guard allow --host a.test", "net.protocol", "API_SECRET from .env").Stdout
	for _, value := range []string{projectSecret, userSecret} {
		if strings.Contains(strings.ToLower(log+summary), strings.ToLower(value)) {
			t.Errorf("a secret was recorded:\n%s%s", log, summary)
		}
	}
}

func TestListedHosts(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	for _, name := range []string{"a.test", "b.test", "lan.test", "x.wild.test"} {
		n.Site(name, say("hello"))
	}
	n.Name("lan.test", guardtest.PrivateAddr)
	n.Name("home.test", "127.0.0.1")
	n.Name("self.test", guardtest.NearAddr)
	n.Name("home.wild.test", "127.0.0.1")
	local, err := net.Listen("tcp", ":80")
	guardtest.Check(t, err)
	defer local.Close()
	go func() { _ = http.Serve(local, say("hello")) }()

	for _, c := range []struct {
		flags string
		cases map[string]string
	}{
		{"", map[string]string{
			"GET http://lan.test": "net.private", "GET http://home.test": "net.private", "GET http://self.test": "net.private",
			"GET http://127.0.0.1": "--port 80", "GET http://app.localhost": "net.local", "GET http://2130706433": "400",
		}},
		{"--host a.test:443 --host *.wild.test --host home.test --read-host lan.test", map[string]string{
			"POST https://a.test": "hello", "POST http://a.test": "net.method", "POST https://b.test": "net.method",
			"POST http://x.wild.test": "hello", "GET http://home.wild.test": "net.private", "POST http://home.test": "hello",
			"GET https://lan.test": "hello", "POST https://lan.test": "net.method",
		}},
		{"--network listed --read-host a.test", map[string]string{"GET https://a.test": "hello", "GET https://b.test": "--read-host b.test"}},
		{"--network open", map[string]string{
			"POST https://b.test": "hello", "POST http://lan.test": "hello",
			"GET http://home.test": "net.private", "GET http://self.test": "net.private", "GET http://localhost": "net.local",
		}},
		{"--rehearse --network open --host a.test", map[string]string{"GET https://a.test": "hello", "POST https://a.test": "net.rehearse"}},
	} {
		s := begin(n.World(t), strings.Fields(c.flags)...)
		for request, want := range c.cases {
			method, address, _ := strings.Cut(request, " ")
			if got := s.do(method, address, ""); !strings.Contains(got, want) {
				t.Errorf("with %q, want %q for %s, got %s", c.flags, want, request, got)
			}
		}
	}

	t.Run("a tunnel reaches only its own host", func(t *testing.T) {
		greeter := n.Listen(":5432")
		go func() {
			if conn, err := greeter.Accept(); err == nil {
				fmt.Fprint(conn, "ready ")
				said, _ := io.ReadAll(conn)
				_, _ = conn.Write(said)
				_ = conn.Close()
			}
		}()
		s := begin(n.World(t), "--host", "a.test")
		conn, _ := s.connect("a.test:5432")
		greeting := make([]byte, 6)
		_, _ = io.ReadFull(conn, greeting)
		fmt.Fprint(conn, "more than eight bytes")
		guardtest.Check(t, conn.(*net.TCPConn).CloseWrite())
		echo, _ := io.ReadAll(conn)
		has(t, string(greeting)+string(echo), "ready more than eight bytes")

		n.Requests()
		s.raw("a.test", "b.test", "POST / HTTP/1.1\nHost: b.test\n\n")
		if has(t, s.end(), "net.mismatch"); len(n.Requests()) > 0 {
			t.Error("the other host was reached")
		}
	})

	t.Run("a server on a listed port cannot offer a URL", func(t *testing.T) {
		server := httptest.NewServer(http.RedirectHandler("https://a.test/?"+signature, http.StatusFound))
		defer server.Close()
		_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
		has(t, begin(n.World(t), "--port", port).do("POST", server.URL, "x"), "url.query")
	})

	t.Run("a grant takes effect at once", func(t *testing.T) {
		w := n.World(t)
		s := begin(w)
		has(t, s.do("POST", "https://a.test", "x"), "403")
		w.Presets("presets: {base: {hosts: [A.test.]}}")
		has(t, s.do("POST", "https://a.test", "x"), "hello")
	})

	t.Run("others cannot use the proxy", func(t *testing.T) {
		s := begin(n.World(t))
		for _, user := range []*url.Userinfo{nil, begin(n.World(t)).proxy.User} {
			s.proxy.User = user
			has(t, s.do("GET", "http://a.test", ""), "407")
		}
	})

	t.Run("servers are verified", func(t *testing.T) {
		has(t, begin(guardtest.New(t)).do("GET", "https://a.test", ""), "502", "unknown authority")
	})

	t.Run("the user's proxy is used", func(t *testing.T) {
		seen := make(chan string, 8)
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if seen <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Proxy-Authorization"); r.Method == http.MethodConnect {
				server, _ := net.Dial("tcp", guardtest.FarAddr+":443")
				client, _, _ := http.NewResponseController(w).Hijack()
				fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
				go func() { _, _ = io.Copy(server, client) }()
				go func() { _, _ = io.Copy(client, server) }()
			}
		}))
		defer upstream.Close()
		w := n.World(t)
		w.Env["HTTPS_PROXY"], w.Env["NO_PROXY"] = "http://u:p@"+upstream.Listener.Addr().String(), "x.wild.test"
		w.Env["http_proxy"] = w.Env["HTTPS_PROXY"]
		s, before := begin(w, "--host", "b.test"), len(n.Lookups())
		has(t, s.do("GET", "https://a.test", "")+<-seen, "hello", "CONNECT a.test:443 Basic dTpw")
		has(t, s.do("POST", "https://b.test", "x")+<-seen, "hello", "CONNECT b.test:443")
		has(t, s.do("GET", "http://a.test", "")+<-seen, "GET http://a.test/ Basic dTpw")
		has(t, s.do("GET", "http://"+guardtest.PrivateAddr, ""), "net.private")
		if lookups := n.Lookups()[before:]; len(lookups) > 0 {
			t.Errorf("guard looked up %q", lookups)
		}
		if has(t, s.do("GET", "https://x.wild.test", ""), "hello"); len(seen) > 0 {
			t.Errorf("the user's proxy was sent %s", <-seen)
		}
	})
}

func TestPlaceholders(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	seen := make(chan string, 1)
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		text := fmt.Sprint(r.URL.RawQuery, r.Header, password)
		seen <- text
		w.Header().Set("Echo", text)
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		fmt.Fprint(zipped, text)
		_ = zipped.Close()
	})
	n.Site("api.test", echo)
	n.Site("other.test", echo)
	w := n.World(t)
	w.Env["MY_TOKEN"] = userSecret
	w.Presets("presets: {base: {env: [MY_TOKEN], secrets: {MY_TOKEN: api.test, UNSET_TOKEN: api.test}}}")
	s := begin(w)
	placeholder := s.env["MY_TOKEN"]
	if _, set := s.env["UNSET_TOKEN"]; set || strings.Contains(fmt.Sprint(s.env), userSecret) {
		t.Fatalf("inside, the variables are %v", s.env)
	}
	basic := func(password string) string { return base64.StdEncoding.EncodeToString([]byte("me:" + password)) }
	for _, c := range []struct {
		url, header, value string
		swapped            bool
	}{
		{"https://api.test/", "Authorization", "Bearer " + placeholder, true},
		{"https://api.test/", "Authorization", "Basic " + basic(placeholder), true},
		{"https://api.test/", "Private-Token", placeholder, true},
		{"https://api.test/?api_key=" + placeholder, "Accept", "*/*", true},
		{"https://api.test/?title=" + placeholder, "User-Agent", placeholder, false},
		{"http://api.test/", "Authorization", "Bearer " + placeholder, false},
		{"https://other.test/", "Authorization", "Bearer " + placeholder, false},
	} {
		got := s.do("GET", c.url, "", c.header, c.value)
		if !strings.HasPrefix(got, "200") {
			t.Fatalf("%v: %s", c, got)
		} else if sent := <-seen; strings.Contains(sent, userSecret) != c.swapped {
			t.Errorf("%v: the server saw %s", c, sent)
		} else if strings.Contains(got, userSecret) || strings.Contains(got, basic(userSecret)) {
			t.Errorf("%v: the secret came back in %s", c, got)
		}
	}
	has(t, s.do("POST", "https://api.test/", "x", "Authorization", placeholder), "net.method")
}

func TestChatterIsLoggedOnceAndNotSaid(t *testing.T) {
	if n := guardtest.Isolate(t); n != nil {
		w := n.World(t)
		s := begin(w)
		for range 3 {
			has(t, s.do("POST", "https://registry.test/-/npm/v1/security/advisories/bulk", "{}"), "403")
		}
		if said, log := s.end(), w.Guard("log", "--json").Stdout; said != "" || strings.Count(log, "advisories") != 1 {
			t.Errorf("guard said %q and logged %s", said, log)
		}
	}
}

func TestTheUsersCertificates(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	n.Site("a.test", say("hello"))
	w := guardtest.New(t)
	const key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"
	file := w.Write("~/company.pem", "\ufeff"+strings.ReplaceAll(w.Read(n.CAFile)+key, "\n", "\r\n"))
	w.Write("~/node/etc/npmrc", "fund=false\r\ncafile = "+file+"\r\n")
	w.Env["NODE_EXTRA_CA_CERTS"] = n.CAFile
	w.Env["PATH"] = w.Path("~/node/bin:") + w.Env["PATH"]
	inside := w.Confined(`curl -sS https://a.test && test "$npm_config_cafile" = "$SSL_CERT_FILE" && cat "$SSL_CERT_FILE" "$NODE_EXTRA_CA_CERTS"`)
	if out := inside.Succeeds().Says("hello").Stdout; strings.Count(out, w.Read(n.CAFile)) != 2 || strings.Contains(out, "PRIVATE KEY") {
		t.Errorf("want the user's certificate once in each file, and no key: %.200s", out)
	}
	// A company's CA is often among the system's, which Node reads only if told to.
	system := string(certificatesIn(readTrust(nil, "").system))
	first, _, _ := strings.Cut(system, "-----END")
	w.Env["NODE_EXTRA_CA_CERTS"] = w.Write("~/system.pem", system)
	if out := w.Confined(`cat "$SSL_CERT_FILE" "$NODE_EXTRA_CA_CERTS"`).Stdout; strings.Count(out, first) != 2 {
		t.Error("want the system's certificates once in each file")
	}
}
