package proxy

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// A download takes about 150 KB in net/http. In a crowd, the handshakes take turns and the bodies do without net/http.
const (
	// many downloads at once are a crowd. Package managers stay within it.
	many = 64
	// longestTurn keeps a server that is slow to answer from holding up the requests behind.
	longestTurn = time.Second
	watchEvery  = 3 * time.Second
	// crowdedGC is the collector's target, in percent, while there is a crowd.
	crowdedGC = 5
)

// crowd bounds the memory of a burst of downloads.
type crowd struct {
	// lanes hold the requests that wait for an answer's head. Hosts share them by hash.
	lanes [64]chan struct{}

	mu   sync.Mutex
	size int
	// usualGC is set from when a crowd forms until it has gone.
	usualGC int
}

func newCrowd() *crowd {
	c := new(crowd)
	for i := range c.lanes {
		c.lanes[i] = make(chan struct{}, many)
	}
	return c
}

// count notes that a download begins, with 1, or ends, with -1.
func (c *crowd) count(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += change; c.size > many && c.usualGC == 0 {
		c.usualGC = debug.SetGCPercent(crowdedGC)
	} else if c.size <= many/2 && c.usualGC != 0 {
		debug.SetGCPercent(c.usualGC)
		c.usualGC = 0
	}
}

func (c *crowd) formed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size > many
}

// inTurn sends a request once its lane has room.
func (c *crowd) inTurn(req *http.Request, send roundTripper) (*http.Response, error) {
	lane := c.lanes[crc32.ChecksumIEEE([]byte(req.URL.Host))%uint32(len(c.lanes))]
	select {
	case lane <- struct{}{}:
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
	leave := sync.OnceFunc(func() { <-lane })
	defer leave()
	defer time.AfterFunc(longestTurn, leave).Stop()
	return send(req)
}

// download is stream for a GET.
func (c *crowd) download(run context.Context, w http.ResponseWriter, req *http.Request, send roundTripper, failed func(error)) {
	c.count(1)
	defer c.count(-1)
	// Unlike the request's own context, this one can outlive the handler, and keeps none of its buffers alive.
	ctx, cancel := context.WithCancel(run)
	detach := context.AfterFunc(req.Context(), cancel)
	inTurn := func(out *http.Request) (*http.Response, error) { return c.inTurn(out.WithContext(ctx), send) }
	stream(w, req, inTurn, failed, func(resp *http.Response) bool {
		if !c.formed() || resp.Body == http.NoBody || !req.ProtoAtLeast(1, 1) || !detach() {
			return false
		}
		maps.Copy(w.Header(), resp.Header)
		w.Header().Set("Connection", "close")
		w.WriteHeader(resp.StatusCode)
		if client, _, err := http.NewResponseController(w).Hijack(); err != nil {
			cancel()
		} else {
			watch(client, cancel)
			c.count(1)
			go c.relay(client, resp.Body, resp.Header["Content-Length"] == nil)
		}
		return true
	})
}

// watch tells when a connection has ended, at either side. It looks now and then, since a goroutine that waited would need a stack.
func watch(client net.Conn, ended func()) {
	time.AfterFunc(watchEvery, func() {
		_ = client.SetReadDeadline(time.Now().Add(time.Millisecond))
		if _, err := client.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			watch(client, ended)
		} else {
			ended()
		}
	})
}

// relay copies a body with little memory, and closes the connection. The client can tell if it was cut short.
func (c *crowd) relay(client net.Conn, body io.ReadCloser, chunked bool) {
	defer c.count(-1)
	defer client.Close()
	defer body.Close()
	var to io.Writer = struct{ io.Writer }{client} // with no ReadFrom, which would bring a larger buffer
	if chunked {
		to = httputil.NewChunkedWriter(to)
	}
	if _, err := io.CopyBuffer(to, body, make([]byte, 2<<10)); err == nil && chunked {
		_, _ = io.WriteString(client, "0\r\n\r\n")
	}
}
