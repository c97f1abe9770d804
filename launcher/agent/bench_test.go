package agent_test

import (
	"fmt"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// BenchmarkFiftyCalls times a whole conversation of the real Claude Code, from launch to exit, with and without guard.
// The model answers at once, so the ratio is an upper bound.
func BenchmarkFiftyCalls(b *testing.B) {
	for _, kind := range []struct {
		name string
		call func(w *guardtest.World, i int) scripted.Call
	}{
		{"shell", func(_ *guardtest.World, i int) scripted.Call { return scripted.Bash(fmt.Sprint("echo ", i)) }},
		{"mixed", func(w *guardtest.World, i int) scripted.Call {
			file := w.Path(fmt.Sprint("file", i/5))
			return []scripted.Call{
				scripted.Use("Write", "file_path", file, "content", "old\n"),
				scripted.Bash("git status --short"),
				scripted.Use("Read", "file_path", file),
				scripted.Use("Edit", "file_path", file, "old_string", "old", "new_string", "new"),
				scripted.Bash("grep -rn new . | head"),
			}[i%5]
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			w := guardtest.New(b).Repo()
			api := scripted.Claude(w)
			var calls []scripted.Call
			for i := range 50 {
				calls = append(calls, kind.call(w, i))
			}
			converse := func(underGuard bool) time.Duration {
				w.Sh("rm -f file*").Succeeds()
				api.Script(calls...)
				began := time.Now()
				if underGuard {
					guarded(w)
				} else {
					plain(w)
				}
				took := time.Since(began)
				api.Result(len(calls) - 1)
				return took
			}
			converse(false) // caches, and guard's build
			converse(true)
			total := map[bool]time.Duration{}
			for first := false; b.Loop(); first = !first {
				total[first] += converse(first)
				total[!first] += converse(!first)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total[false].Seconds()/float64(b.N), "plain-s")
			b.ReportMetric(total[true].Seconds()/float64(b.N), "guard-s")
			b.ReportMetric(float64(total[true])/float64(total[false]), "ratio")
		})
	}
}
