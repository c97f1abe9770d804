package agent_test

import (
	"fmt"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// BenchmarkFiftyCalls times whole conversations of the real Claude Code, from launch to exit, in turns without and with guard.
// "floor" is the ratio for a PreToolUse hook that does nothing, with no guard: what Claude Code spends on having one.
func BenchmarkFiftyCalls(b *testing.B) {
	for _, pause := range []time.Duration{0, 200 * time.Millisecond} {
		b.Run(fmt.Sprint("model=", pause), func(b *testing.B) {
			w := guardtest.New(b).Repo()
			api := scripted.Claude(w)
			api.Pause = pause
			var calls []scripted.Call
			for i := range 10 {
				file := w.Path(fmt.Sprint("file", i))
				calls = append(calls,
					scripted.Use("Write", "file_path", file, "content", "old\n"),
					scripted.Bash("git status --short"),
					scripted.Use("Read", "file_path", file),
					scripted.Use("Edit", "file_path", file, "old_string", "old", "new_string", "new"),
					scripted.Bash("grep -n new file* | head"))
			}
			const emptyHook = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", "args": []}]}]}}`
			ways := [...]func(){func() { plain(w) }, func() { guarded(w) }, func() { plain(w, "--settings", emptyHook) }}
			for _, converse := range ways { // for the caches, and guard's build
				converse()
			}
			var total [len(ways)]time.Duration
			for round := 0; b.Loop(); round++ {
				for i := range ways {
					way := (round + i) % len(ways)
					w.Sh("rm -f file*").Succeeds()
					api.Script(calls...)
					began := time.Now()
					ways[way]()
					total[way] += time.Since(began)
					api.Result(len(calls)-1, "file9:1:new")
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total[0].Seconds()/float64(b.N), "plain-s")
			b.ReportMetric(float64(total[1])/float64(total[0]), "ratio")
			b.ReportMetric(float64(total[2])/float64(total[0]), "floor")
		})
	}
}
