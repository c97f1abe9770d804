package scan

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// smallProject is how many names are done before a thread could start.
	smallProject = 500
	// manyNames are worth a helper even if none of them is a folder.
	manyNames = 256
)

// crew lends goroutines to the folders that have work left.
type crew struct {
	seen atomic.Int64
	// helpers counts the goroutines at work, beyond the first.
	helpers atomic.Int32
}

var maxHelpers = sync.OnceValue(func() int32 { return int32(min(runtime.GOMAXPROCS(0), 16)) })

// each calls do for all i below n, in any order. large says which of them may take long.
func (c *crew) each(n int, large func(i int) bool, do func(i int)) {
	if c.seen.Load() < smallProject {
		c.seen.Add(int64(n))
	}
	var next atomic.Int64
	var helpers sync.WaitGroup
	var work func()
	work = func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if left := n - 1 - i; (left >= manyNames || left > 0 && large(i)) && c.hire() {
				helpers.Go(func() {
					work()
					c.helpers.Add(-1)
				})
			}
			do(i)
		}
	}
	work()
	c.helpers.Add(-1) // another can work while this one waits
	helpers.Wait()
	c.helpers.Add(1)
}

func (c *crew) hire() bool {
	busy := c.helpers.Load()
	return busy < maxHelpers() && c.seen.Load() >= smallProject && c.helpers.CompareAndSwap(busy, busy+1)
}
