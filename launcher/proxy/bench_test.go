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
	for _, link := range []string{"unthrottled", "1gbit", "100mbit"} {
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
					bundle := w.Write("~/bundle.pem", string(readTrust(nil).system)+w.Read(n.CAFile))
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

// TestManyConnections has the server finish no download until all are under way.
func TestManyConnections(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	const connections, size, mostMemory = 1000, 256 << 10, 100e6
	var arrived, completed atomic.Int64
	everyone := make(chan struct{})
	n.Site("files.test", zeros(size, func() {
		if arrived.Add(1) == connections {
			close(everyone)
		}
		select {
		case <-everyone:
		case <-time.After(time.Minute):
		}
	}))
	s := begin(n.World(t))
	client := s.client()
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
	all.Wait()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	guardtest.Check(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	kib, err := strconv.Atoi(strings.Fields(peak)[0])
	guardtest.Check(t, err)
	if t.Logf("%d completed, and the supervisor peaked at %d MB", completed.Load(), kib*1024/1e6); completed.Load() != connections || kib*1024 > mostMemory {
		t.Fail()
	}
}
