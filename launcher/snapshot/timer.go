package snapshot

import (
	"context"
	"sync"
	"time"

	"guard/internal/undo"
	"guard/internal/undo/scan"
)

const (
	// The pause between the timer's snapshots starts at firstPause and grows to
	// lastPause, so that a project that never rests does not fill the disk.
	firstPause = 3 * time.Second
	lastPause  = time.Minute
	// A large project is left alone for restFactor times as long as its snapshot took.
	// Where changes cannot be awaited, polling must cost next to nothing.
	restFactor = 20
	pollFactor = 200
)

// startTimer does nothing until the first pause is over, so a short command pays for none of it.
func (k *keeper) startTimer() (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Add(1)
	timer := time.AfterFunc(firstPause, func() {
		defer running.Done()
		k.tick(ctx)
	})
	return func() error {
		if cancel(); !timer.Stop() {
			running.Wait()
		}
		return nil
	}
}

// tick takes a snapshot, sleeps until something changes, and repeats.
func (k *keeper) tick(ctx context.Context) {
	var swept time.Time
	for pause := firstPause; ; pause = min(pause+time.Second, lastPause) {
		changes := newChanges()
		began := time.Now()
		behind := k.timed(ctx, changes)
		took := time.Since(began)
		if time.Since(swept) > 24*time.Hour {
			swept = time.Now()
			k.expire(ctx)
		}
		var rest time.Duration
		switch idle := time.Now(); {
		case behind:
			rest = pause
		case !changes.wait(ctx):
			rest = max(pause, min(pollFactor*took, 10*lastPause))
		default:
			if time.Since(idle) > lastPause {
				pause = firstPause
			}
			// A change seldom comes alone, so the others get a moment.
			rest = max(firstPause, max(pause, restFactor*took)-time.Since(idle))
		}
		changes.close()
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

// timed takes one snapshot, and reports whether it was interrupted. It has no time limit, or a project
// on a slow disk would never have its last folders read.
func (k *keeper) timed(ctx context.Context, changes *changes) (behind bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	k.mu.Lock()
	k.interrupt = cancel
	k.mu.Unlock()
	snap, err := undo.Take(ctx, k.project, undo.Request{Kind: undo.Timer, Baseline: k.baseline, Enter: changes.add})
	if err != nil && ctx.Err() == nil {
		k.run.SayAtExit("a timed snapshot failed: %v", err)
	}
	if snap == nil {
		return ctx.Err() != nil
	}
	if snap.Lacks(scan.DiskFull) {
		k.run.SayAtExit("the disk is nearly full, so snapshots left out some changes")
	}
	return snap.Lacks(scan.TooSlow)
}

// expire covers other projects too, as one that is never opened again would keep its snapshots for ever.
func (k *keeper) expire(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for _, store := range undo.Stores(k.project.Dirs) {
		_ = undo.Expire(ctx, store, time.Now()) // it is tried again tomorrow
	}
}
