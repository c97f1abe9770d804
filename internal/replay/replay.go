// Package replay judges the tool calls in past Claude Code transcripts, and
// counts what a policy would have stopped. Nothing in a transcript is run or
// trusted, and memory does not grow with the number of calls.
package replay

import (
	"runtime"
	"sync"

	"guard/hook"
	"guard/presets"
)

// Options say what to replay, and under which policy.
type Options struct {
	// Paths are transcripts, or folders that hold them at any depth. "-" is standard input.
	Paths []string
	// Policy returns a project's policy. It is called from several goroutines.
	Policy func(project string) (*presets.Policy, error)
	// Project is for calls that do not say where they were made.
	Project string
	// Examples is how many to keep for each rule.
	Examples int
	// Progress, if set, is told after each batch how many calls are judged and what share of the input is read.
	Progress func(calls int, share float64)
}

// Run replays the transcripts on all cores. It fails only if a path that was named cannot be read.
func Run(o Options) (*Report, error) {
	total, err := totalSize(o.Paths)
	if err != nil {
		return nil, err
	}
	t := &tally{options: o, totalBytes: total}
	batches := make(chan batch)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			w := worker{tally: t, projects: map[string]*project{}}
			for b := range batches {
				w.judgeBatch(b)
			}
		})
	}
	err = eachTranscript(o.Paths, func(name string, err error) {
		if err == nil {
			err = readBatches(name, batches)
		}
		t.addTranscript(err)
	})
	close(batches)
	workers.Wait()
	return t.finish(), err
}

// maxProjects is how many policies a worker keeps.
const maxProjects = 256

type worker struct {
	tally    *tally
	projects map[string]*project
}

type project struct {
	judge *hook.Judge
	err   error
}

func (w *worker) project(dir string) *project {
	if p := w.projects[dir]; p != nil {
		return p
	}
	if len(w.projects) == maxProjects {
		clear(w.projects)
	}
	policy, err := w.tally.options.Policy(dir)
	p := &project{err: err}
	if err == nil {
		p.judge = hook.New(policy)
	}
	w.projects[dir] = p
	return p
}

func (w *worker) judgeBatch(b batch) {
	var counts Counts
	for i, line := range b.lines {
		calls, ok := parseLine(line)
		if !ok {
			counts.BrokenLines++
		}
		for _, c := range calls {
			p := w.project(projectOf(c.Dir, b.startDir, w.tally.options.Project))
			if p.err != nil {
				counts.Unjudged++
				w.tally.addProblem(p.err)
				continue
			}
			result := p.judge.Judge(c)
			counts.add(result.Verdict)
			if result.Verdict != presets.Pass {
				w.tally.addVerdict(result, Example{File: b.file, Line: b.firstLine + i, Tool: c.Tool, Subject: c.Subject}, p.judge)
			}
		}
	}
	w.tally.addBatch(counts, b.size)
}

// projectOf returns the project of a call made in dir. A call's directory follows
// cd, so the project is where the transcript began, for as long as the agent stayed below that.
func projectOf(dir, startDir, fallback string) string {
	switch {
	case startDir != "" && (dir == "" || presets.Within(dir, startDir)):
		return startDir
	case dir != "":
		return dir
	}
	return fallback
}
