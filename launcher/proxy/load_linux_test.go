package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"guard/internal/guardtest"
)

// BenchmarkRead runs each script without guard and under it in turn, launch included.
// The unthrottled link is a virtual cable, as fast as loopback.
func BenchmarkRead(b *testing.B) {
	n := guardtest.Isolate(b)
	if n == nil {
		return
	}
	n.Site("registry.test", registry(100))
	n.Site("files.test", zeros(1<<30, func() {}))
	for _, link := range []string{"unthrottled", "1gbit"} {
		if link != "unthrottled" {
			n.Throttle(link)
		}
		for _, c := range []struct{ name, script string }{
			{"download", "curl -fsS -o /dev/null https://files.test/"},
			{"npm", "echo {} >package.json && npm install --no-audit --registry https://registry.test @scope/top"},
		} {
			b.Run(link+"/"+c.name, func(b *testing.B) {
				var plain, confined time.Duration
				timed := func(total *time.Duration, run func(*guardtest.World) guardtest.Result) {
					w := n.World(b)
					// Both sides load a whole bundle of certificates, as a user's tools do.
					bundle := w.Write("~/bundle.pem", string(readTrust(nil, "").system)+w.Read(n.CAFile))
					w.Env["CURL_CA_BUNDLE"], w.Env["npm_config_cafile"] = bundle, bundle
					start := time.Now()
					run(w).Succeeds()
					*total += time.Since(start)
				}
				for b.Loop() {
					timed(&plain, func(w *guardtest.World) guardtest.Result { return w.Sh(c.script) })
					timed(&confined, func(w *guardtest.World) guardtest.Result { return w.Confined(c.script) })
				}
				b.ReportMetric(plain.Seconds()/float64(b.N), "plain-s")
				b.ReportMetric(confined.Seconds()/float64(b.N), "guard-s")
				b.ReportMetric(float64(confined)/float64(plain), "ratio")
			})
		}
	}
}

// zeros serves a body of that size, and calls midway after half of its parts of 64 KB.
func zeros(size int, midway func()) http.HandlerFunc {
	part := make([]byte, 64<<10)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		for sent := 0; sent < size; sent += len(part) {
			if sent == size/2/len(part)*len(part) {
				midway()
			}
			_, _ = w.Write(part)
		}
	}
}

const connections = 1000

// downloadAll makes all the connections at once, and returns the supervisor's peak memory in MB.
func downloadAll(t testing.TB, n *guardtest.Net, size int, midway func(), flags ...string) float64 {
	n.Site("files.test", zeros(size, midway))
	s := begin(n.World(t), flags...)
	defer s.end()
	client := s.client()
	var all sync.WaitGroup
	for range connections {
		all.Go(func() {
			resp, err := client.Get("https://files.test/")
			if err != nil {
				t.Error(err)
				return
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				why, _ := io.ReadAll(resp.Body)
				t.Errorf("%s: %s", resp.Status, why)
			} else if got, err := io.Copy(io.Discard, resp.Body); got != int64(size) {
				t.Errorf("got %d bytes and %v", got, err)
			}
		})
	}
	all.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	guardtest.Check(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	kib, err := strconv.ParseFloat(strings.Fields(peak)[0], 64)
	guardtest.Check(t, err)
	return kib * 1024 / 1e6
}

func TestManyConnections(t *testing.T) {
	if n := guardtest.Isolate(t); n != nil {
		downloadAll(t, n, 128<<10, func() {})
	}
}

func TestACrowdOfStalledDownloadsHoldsNothingUp(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	left := make(chan struct{}, 2*many)
	n.Site("files.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", "one")
		fmt.Fprint(w, "begun")
		_ = http.NewResponseController(w).Flush()
		switch r.URL.Path {
		case "/stall":
			<-r.Context().Done()
			left <- struct{}{}
		case "/cut":
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, strings.Repeat(".", 50_000), "ended")
	}))
	client := begin(n.World(t)).client()
	get := func(path string) *http.Response {
		resp, err := client.Get("https://files.test" + path)
		guardtest.Check(t, err)
		return resp
	}
	var stalled []*http.Response
	for range cap(left) {
		stalled = append(stalled, get("/stall"))
	}
	whole := get("/whole")
	if body, err := io.ReadAll(whole.Body); err != nil || len(body) != 50_010 || !whole.Close || whole.Header.Get("Etag") != "one" {
		t.Errorf("got %d bytes and %v, with %v", len(body), err, whole)
	}
	if body, err := io.ReadAll(get("/cut").Body); err == nil {
		t.Errorf("%q passed for a whole body", body)
	}
	for _, resp := range stalled {
		_ = resp.Body.Close()
	}
	for range stalled { // the server hears of each client that gave up
		<-left
	}
}

func BenchmarkManyConnections(b *testing.B) {
	n := guardtest.Isolate(b)
	if n == nil {
		return
	}
	// stall has the server finish no download until all are under way.
	stall := func() func() {
		var everyone sync.WaitGroup
		everyone.Add(connections)
		return func() {
			everyone.Done()
			everyone.Wait()
		}
	}
	for _, c := range []struct {
		name, flags string
		size        int
		midway      func() func()
	}{
		{"read", "", 256 << 10, func() func() { return func() { time.Sleep(100 * time.Millisecond) } }},
		{"read-100mbit", "", 256 << 10, func() func() { return func() {} }},
		{"read-stalled-early", "", 64 << 10, stall},
		{"read-stalled", "", 128 << 10, stall},
		{"read-stalled-late", "", 1 << 20, stall},
		{"tunnel-stalled", "--host files.test", 256 << 10, stall},
	} {
		b.Run(c.name, func(b *testing.B) {
			if strings.HasSuffix(c.name, "100mbit") {
				n.Throttle("100mbit")
				defer n.Throttle("100gbit")
			}
			peak := 0.0
			for b.Loop() {
				peak = max(peak, downloadAll(b, n, c.size, c.midway(), strings.Fields(c.flags)...))
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// BenchmarkCPU gives the supervisor's processor time for one request. A model's turn sends 400 KB and gets 200 events.
func BenchmarkCPU(b *testing.B) {
	n := guardtest.Isolate(b)
	if n == nil {
		return
	}
	model := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for range 200 {
			fmt.Fprintf(w, "data: %100s\n\n", "word")
			_ = http.NewResponseController(w).Flush()
		}
	})
	n.Site("tunnel.test", model)
	n.Site("swap.test", model)
	n.Site("files.test", zeros(1<<30, func() {}))
	w := n.World(b)
	w.Env["MY_TOKEN"] = userSecret
	w.Presets("presets: {base: {hosts: [tunnel.test, swap.test], secrets: {MY_TOKEN: swap.test}}}")
	s, prompt := begin(w), strings.Repeat("x", 400<<10)
	used := func() (total time.Duration) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.pid))
		for _, thread := range threads {
			var ran time.Duration
			_, _ = fmt.Sscan(w.Read(thread), &ran)
			total += ran
		}
		return total
	}
	for _, c := range []struct{ name, method, url, body string }{
		{"turn-tunnel", "POST", "https://tunnel.test", prompt}, {"turn-swap", "POST", "https://swap.test", prompt}, {"read-1GB", "GET", "https://files.test", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			client, before := s.client(), used()
			for b.Loop() {
				req, _ := http.NewRequest(c.method, c.url, strings.NewReader(c.body))
				req.Header.Set("X-Api-Key", s.env["MY_TOKEN"])
				resp, err := client.Do(req)
				if guardtest.Check(b, err); resp.StatusCode != http.StatusOK {
					b.Fatal(show(resp, nil))
				}
				_, err = io.Copy(io.Discard, resp.Body)
				guardtest.Check(b, errors.Join(err, resp.Body.Close()))
			}
			b.ReportMetric((used()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
