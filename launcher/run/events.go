package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"guard/internal/journal"
	"guard/internal/wire"
)

// The sandbox decides how often these happen, so each is bounded.
const (
	maxNotices = 20
	maxRecent  = 20
	// maxPerMinute entries from one source reach the journal. The rest are only counted.
	maxPerMinute = 600
)

type events struct {
	notices []string
	atExit  []string
	recent  []journal.Entry
	counts  map[journal.Kind]int
	minute  time.Time
	written map[string]int
}

// Record adds an entry to the journal and to the summary at exit.
func (r *Run) Record(e journal.Entry) {
	e.Run, e.Time = r.ID, time.Now()
	r.mu.Lock()
	if r.counts == nil {
		r.counts = map[journal.Kind]int{}
	}
	if e.Time.Sub(r.minute) > time.Minute {
		r.minute, r.written = e.Time, map[string]int{}
	}
	r.counts[e.Kind]++
	r.written[e.Source]++
	flood := r.written[e.Source] > maxPerMinute && e.Kind != journal.Held
	r.recent = keepLast(r.recent, e, maxRecent)
	r.mu.Unlock()
	if flood {
		return
	}
	if err := journal.Append(r.Policy.Dirs.ProjectState, e, r.Redact); err != nil {
		r.SayAtExit("the journal is incomplete: %v", err)
	}
}

// Recorded returns how many entries of each kind this run has had, and the latest ones, not yet redacted.
func (r *Run) Recorded() (map[journal.Kind]int, []journal.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counts), slices.Clone(r.recent)
}

// Tell gives the agent a notice, with the hook's next answer.
func (r *Run) Tell(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if notice := fmt.Sprintf(format, args...); !slices.Contains(r.notices, notice) {
		r.notices = keepLast(r.notices, notice, maxNotices)
		_ = os.WriteFile(wire.NoticeFlag(r.Dir), nil, 0o600) // the user still has the journal
	}
}

// SayAtExit tells the user something once the command has given up the terminal.
func (r *Run) SayAtExit(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if line := fmt.Sprintf(format, args...); !slices.Contains(r.atExit, line) {
		r.atExit = keepLast(r.atExit, line, maxNotices)
	}
}

// Unsaid returns the lines given to SayAtExit.
func (r *Run) Unsaid() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.atExit)
}

// ServeEvents lets the hook record its refusals and collect notices.
func (r *Run) ServeEvents() {
	wire.Handle(&r.Calls, wire.Record, func(_ context.Context, e journal.Entry) (wire.Empty, error) {
		// The sandbox cannot pose as another part of guard.
		if e.Source = "hook"; e.Kind != journal.Asked {
			e.Kind = journal.Refused
		}
		r.Record(e)
		return wire.Empty{}, nil
	})
	wire.Handle(&r.Calls, wire.TakeNotices, func(context.Context, wire.Empty) ([]string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		notices := r.notices
		r.notices = nil
		_ = os.Remove(wire.NoticeFlag(r.Dir)) // another hook call may have got here first
		return notices, nil
	})
}

func keepLast[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}
