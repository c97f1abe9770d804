package undo_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/undo"
)

// BenchmarkSnapshot changes 20 files of a repository, then times a snapshot and `git status`.
// GUARD_BENCH_FILES sets the number of files.
func BenchmarkSnapshot(b *testing.B) {
	files, err := strconv.Atoi(cmp.Or(os.Getenv("GUARD_BENCH_FILES"), "50000"))
	guardtest.Check(b, err)
	w := guardtest.New(b)
	name := func(i int) string { return fmt.Sprintf("pkg%d/dir%d/file%d.go", i/1000, i/25, i) }
	stream := bytes.NewBufferString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	for i := range files {
		content := strings.Repeat(fmt.Sprintln("line of file", i), 50)
		fmt.Fprintf(stream, "M 644 inline %s\ndata %d\n%s", name(i), len(content), content)
	}
	w.Write(".gitignore", "*.log\n/node_modules\n")
	w.Write("debug.log", "ignored, so that the index has to be read")
	commit := exec.Command("sh", "-c", "git init -q && git fast-import --quiet --depth=0 && git reset -q --hard && sleep 1 && git status")
	commit.Dir, commit.Env, commit.Stdin = w.Project, w.Env.List(), stream // it can take longer than w.Sh waits
	guardtest.Check(b, commit.Run())
	p := project(w)
	began := time.Now()
	take(w, undo.Request{Kind: undo.Start})
	first := time.Since(began)

	var status time.Duration
	var added int64
	for round := 0; b.Loop(); round++ {
		b.StopTimer()
		for i := range 20 {
			w.Write(name(i*(files/20)), fmt.Sprintln("round", round, i))
		}
		began := time.Now()
		w.Sh("exec git --no-optional-locks status --porcelain").Succeeds()
		status += time.Since(began)
		b.StartTimer()
		snap, err := undo.Take(b.Context(), p, undo.Request{Kind: undo.Save})
		guardtest.Check(b, err)
		added += snap.Added
	}
	b.ReportMetric(float64(b.Elapsed())/float64(status), "x-git-status")
	b.ReportMetric(float64(added)/float64(b.N), "B-added/op")
	b.ReportMetric(first.Seconds(), "s-first")
}

// BenchmarkUnchanged is what a launch pays in a small repository.
func BenchmarkUnchanged(b *testing.B) {
	w := guardtest.New(b)
	for i := range 30 {
		w.Write(fmt.Sprintf("dir%d/file%d", i%3, i), fmt.Sprint(i))
	}
	p := project(w.Repo())
	settle()
	take(w, undo.Request{Kind: undo.Start})
	for b.Loop() {
		_, err := undo.Take(b.Context(), p, undo.Request{Kind: undo.Start})
		guardtest.Check(b, err)
	}
}
