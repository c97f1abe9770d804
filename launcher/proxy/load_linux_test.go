package proxy

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

// zeros serves a body of that size, and calls midway after the first part.
func zeros(size int, midway func()) http.HandlerFunc {
	part := make([]byte, 64<<10)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		for sent := 0; sent < size; sent += len(part) {
			if _, _ = w.Write(part); sent == 0 {
				midway()
			}
		}
	}
}

const connections = 1000

// downloadAll makes all the connections at once, and returns the supervisor's peak memory in MB.
func downloadAll(t testing.TB, n *guardtest.Net, midway func(), flags ...string) float64 {
	const size = 256 << 10
	n.Site("files.test", zeros(size, midway))
	s := begin(n.World(t), flags...)
	defer s.end()
	client := s.client()
	var completed atomic.Int64
	var all sync.WaitGroup
	for range connections {
		all.Go(func() {
			if resp, err := client.Get("https://files.test/"); err == nil {
				if got, _ := io.Copy(io.Discard, resp.Body); got == size {
					completed.Add(1)
				}
				_ = resp.Body.Close()
			}
		})
	}
	if all.Wait(); completed.Load() != connections {
		t.Errorf("only %d downloads completed", completed.Load())
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	guardtest.Check(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	kib, err := strconv.ParseFloat(strings.Fields(peak)[0], 64)
	guardtest.Check(t, err)
	return kib * 1024 / 1e6
}

func TestManyConnections(t *testing.T) {
	if n := guardtest.Isolate(t); n != nil {
		downloadAll(t, n, func() {})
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
		midway      func() func()
	}{
		{"read", "", func() func() { return func() { time.Sleep(100 * time.Millisecond) } }},
		{"read-100mbit", "", func() func() { return func() {} }},
		{"read-stalled", "", stall},
		{"tunnel-stalled", "--host files.test", stall},
	} {
		b.Run(c.name, func(b *testing.B) {
			if strings.HasSuffix(c.name, "100mbit") {
				n.Throttle("100mbit")
				defer n.Throttle("100gbit")
			}
			peak := 0.0
			for b.Loop() {
				peak = max(peak, downloadAll(b, n, c.midway(), strings.Fields(c.flags)...))
			}
			b.ReportMetric(peak, "peak-MB")
		})
	}
}
