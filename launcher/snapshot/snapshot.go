// Package snapshot takes a run's snapshots: before the command starts, when the
// hook asks, and by a timer while files change. It trusts no request: one can add
// a snapshot of the project, and do nothing else.
package snapshot

import (
	"context"
	"fmt"
	"sync"

	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/scan"
	"guard/internal/wire"
	"guard/launcher/run"
)

type keeper struct {
	run     *run.Run
	project undo.Project
	// baseline is the project before the command could change it.
	baseline []undo.Root

	mu sync.Mutex
	// interrupt makes the timer's snapshot, if one is under way, wind up.
	interrupt context.CancelFunc
}

// Start takes the first snapshot and joins the run.
func Start(r *run.Run) error {
	k := &keeper{run: r, project: undo.ProjectOf(r.Policy, true), interrupt: func() {}}
	wire.Handle(&r.Calls, wire.TakeSnapshot, k.answer)
	command := r.Policy.Command
	r.Go(func() error {
		if err := k.first(command); err != nil {
			return err
		}
		r.Defer(k.startTimer())
		return nil
	})
	return nil
}

// first takes as long as it needs: the command could destroy whatever it left for later.
func (k *keeper) first(command string) error {
	var bar progress
	var mu sync.Mutex
	linked := map[string]bool{}
	snap, err := undo.Take(context.Background(), k.project, undo.Request{
		Kind: undo.Start, Cause: command, Progress: bar.show,
		Linked: func(folder string, has bool) {
			mu.Lock()
			defer mu.Unlock()
			linked[folder] = has
		},
	})
	if bar.clear(); err != nil {
		return fmt.Errorf("cannot take a snapshot, so nothing could be undone: %w", err)
	}
	k.begin(snap)
	if k.run.Walked == nil {
		return nil
	}
	return k.run.Walked(linked)
}

// begin notes the first snapshot, which is nil for an empty project, and says what it lacks.
func (k *keeper) begin(snap *undo.Snapshot) {
	// Never empty, which would mean that there was no run and so nothing to distrust.
	if k.baseline = []undo.Root{{}}; snap == nil {
		return
	}
	k.baseline = snap.Roots
	if gaps := snap.Gaps(); gaps != "" {
		next := "guard undo cannot bring that back. Name it in .gitignore to end this notice."
		if snap.Lacks(scan.DiskFull) {
			next = "Free some disk space: until then guard undo cannot bring that back."
		}
		k.run.Say("%s. %s", hint.Line(gaps), next)
	}
}

func (k *keeper) answer(ctx context.Context, save wire.Save) (wire.Saved, error) {
	k.mu.Lock()
	k.interrupt() // the agent is waiting, and the timer is not
	k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	req := request(save, k.run.Redact)
	req.Baseline = k.baseline
	snap, err := undo.Take(ctx, k.project, req)
	if snap == nil {
		return wire.Saved{}, err
	}
	if !save.Prompt {
		k.run.Record(entry(snap))
	}
	return wire.Saved{ID: snap.ID, Note: snap.Gaps()}, nil
}
