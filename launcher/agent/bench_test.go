package agent_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// BenchmarkFiftyCalls times whole conversations of the real Claude Code, from launch to exit, in turns without and with guard.
// It reports ratios of medians. The floors have no guard, and are what Claude Code spends on having hooks that do nothing:
// "floor" is for one before each call, and "floor-all" for those on all of guard's events.
func BenchmarkFiftyCalls(b *testing.B) {
	const nothing = `[{"matcher": %q, "hooks": [{"type": "command", "command": "true", "args": []}]}]`
	always, afterShell := fmt.Sprintf(nothing, ""), fmt.Sprintf(nothing, "Bash|WebFetch")
	ways := []struct {
		unit     string
		converse func(*guardtest.World)
	}{
		{"plain-s", func(w *guardtest.World) { plain(w) }},
		{"floor", func(w *guardtest.World) { plain(w, "--settings", `{"hooks": {"PreToolUse": `+always+`}}`) }},
		{"floor-all", func(w *guardtest.World) {
			plain(w, "--settings", fmt.Sprintf(`{"hooks": {"PreToolUse": %s, "SessionStart": %[1]s, "UserPromptSubmit": %[1]s, "PostToolUse": %s}}`, always, afterShell))
		}},
		{"guard", func(w *guardtest.World) { guarded(w) }},
	}
	for _, pause := range []time.Duration{0, 200 * time.Millisecond} {
		b.Run(fmt.Sprint("model=", pause), func(b *testing.B) {
			w := guardtest.New(b).Repo()
			api, calls := scripted.Claude(w), fiftyCalls(w)
			api.Pause = pause
			for _, way := range ways { // for the caches, and guard's build
				way.converse(w)
			}
			times := make([][]time.Duration, len(ways))
			for round := 0; b.Loop(); round++ {
				for i := range ways {
					way := (round + i) % len(ways)
					w.Sh("rm -f file*").Succeeds()
					api.Script(calls...)
					began := time.Now()
					ways[way].converse(w)
					times[way] = append(times[way], time.Since(began))
					api.Result(len(calls)-1, "file9:1:new")
				}
			}
			median := func(way int) float64 { return slices.Sorted(slices.Values(times[way]))[len(times[way])/2].Seconds() }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), ways[0].unit)
			for i := 1; i < len(ways); i++ {
				b.ReportMetric(median(i)/median(0), ways[i].unit)
			}
		})
	}
}

func fiftyCalls(w *guardtest.World) (calls []scripted.Call) {
	for i := range 10 {
		file := w.Path(fmt.Sprint("file", i))
		calls = append(calls,
			scripted.Use("Write", "file_path", file, "content", "old\n"),
			scripted.Bash("git status --short"),
			scripted.Use("Read", "file_path", file),
			scripted.Use("Edit", "file_path", file, "old_string", "old", "new_string", "new"),
			scripted.Bash("grep -n new file* | head"))
	}
	return calls
}
