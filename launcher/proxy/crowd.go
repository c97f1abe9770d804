package proxy

import (
	"context"
	"hash/crc32"
	"net/http"
	"runtime/debug"
	"sync"
	"time"
)

// A transfer takes about 100 KB while it lasts, and a request that waits takes a third of that.
const (
	// perHost transfers from one host run at once. Browsers and package managers stay far below it.
	perHost = 128
	// A transfer stops counting once it has stalled or is long, so that slow ones cannot hold the others up.
	stalled = time.Second
	long    = 20 * time.Second
	// crowdedGC is the collector's target, in percent, in a run that has met a crowd.
	crowdedGC = 20
)

// crowd makes a burst of requests take turns. Hosts share its lanes by hash.
type crowd struct {
	lanes   [64]chan struct{}
	crowded sync.Once
}

func newCrowd() *crowd {
	c := new(crowd)
	for i := range c.lanes {
		c.lanes[i] = make(chan struct{}, perHost)
	}
	return c
}

// turn is one transfer's place in a lane.
type turn struct {
	leave func()
	timer *time.Timer
	began time.Time
}

// enter waits for a turn, or until the client gives up.
func (c *crowd) enter(ctx context.Context, host string) *turn {
	lane := c.lanes[crc32.ChecksumIEEE([]byte(host))%uint32(len(c.lanes))]
	if len(lane) == perHost {
		c.crowded.Do(func() { debug.SetGCPercent(crowdedGC) })
	}
	t := &turn{leave: func() {}}
	select {
	case lane <- struct{}{}:
		t.leave = sync.OnceFunc(func() { <-lane })
	case <-ctx.Done():
	}
	t.timer, t.began = time.AfterFunc(stalled, t.leave), time.Now()
	return t
}

func (t *turn) end() {
	t.timer.Stop()
	t.leave()
}

// watched is a response whose progress keeps a turn.
type watched struct {
	http.ResponseWriter
	*turn
}

func (w watched) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w watched) Write(b []byte) (int, error) {
	if time.Since(w.began) < long {
		w.timer.Reset(stalled)
	}
	return w.ResponseWriter.Write(b)
}
