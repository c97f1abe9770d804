package proxy

import (
	"context"
	"hash/crc32"
	"runtime/debug"
	"sync"
	"time"
)

// A transfer takes about 100 KB while it lasts, and a request that waits takes a third of that.
const (
	// perHost transfers from one host run at once. Browsers and package managers stay far below it.
	perHost = 128
	// longTransfer is when a transfer stops counting, so that slow ones cannot hold the others up.
	longTransfer = 2 * time.Second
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

// enter waits for a turn, or until the client gives up.
func (c *crowd) enter(ctx context.Context, host string) (leave func()) {
	lane := c.lanes[crc32.ChecksumIEEE([]byte(host))%uint32(len(c.lanes))]
	if len(lane) == perHost {
		c.crowded.Do(func() { debug.SetGCPercent(crowdedGC) })
	}
	select {
	case lane <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	long := time.AfterFunc(longTransfer, func() { <-lane })
	return func() {
		if long.Stop() {
			<-lane
		}
	}
}
