package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/term"

	"guard/internal/hint"
	"guard/internal/replay"
	"guard/presets"
)

func init() {
	register(&command{
		name:     "replay",
		args:     "[flags] [PATH...]",
		summary:  "count what a policy would have stopped in past Claude Code transcripts",
		examples: []string{"guard replay", "guard replay --preset strict", "guard replay --config draft.yaml --json session.jsonl"},
		quick:    true, // it changes nothing
		run:      replayTranscripts,
	})
}

func replayTranscripts(flags *flag.FlagSet, args []string) error {
	req := policyFlags(flags)
	asJSON := flags.Bool("json", false, "print the report as JSON")
	examples := flags.Int("examples", 3, "show up to `N` calls for each rule")
	paths, err := parseMixed(flags, args)
	if err != nil {
		return err
	}
	if *examples < 0 || *examples > 1000 {
		return usagef("--examples must be from 0 to 1000, not %d", *examples)
	}
	if req.Dir, err = workingDir(); err != nil {
		return err
	}
	// A wrong preset or file is reported once, before any transcript is read.
	policy, err := presets.Resolve(*req)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		config := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(policy.Dirs.Home, ".claude"))
		paths = []string{filepath.Join(config, "projects")}
	}
	debug.SetGCPercent(300) // little stays live, so by default the collector would run all the time
	progress := newProgressLine()
	result, err := replay.Run(replay.Options{
		Paths: paths, Project: req.Dir, Examples: *examples, Progress: progress.show,
		Policy: func(project string) (*presets.Policy, error) {
			there := *req
			there.Dir = project
			return presets.Resolve(there)
		},
	})
	progress.clear()
	const next = "Name a Claude Code transcript (.jsonl), or a folder that holds some."
	switch {
	case err != nil:
		return hint.Errorf(next, "cannot read transcripts: %w", err)
	case result.Transcripts == 0 && len(result.Problems) > 0:
		return hint.Errorf(next, "cannot read transcripts: %s", result.Problems[0])
	case result.Transcripts == 0:
		return hint.Errorf(next, "no transcripts in %s", strings.Join(paths, ", "))
	case *asJSON:
		return printJSON(result)
	}
	printReplay(result, policy.Dirs)
	return nil
}

func printReplay(r *replay.Report, dirs presets.Dirs) {
	share := func(n int) float64 { return 100 * float64(n) / float64(max(r.Calls, 1)) }
	fmt.Printf("Tool calls: %d. Transcripts: %d.\n", r.Calls, r.Transcripts)
	fmt.Printf("Would have been stopped: %d (%.1f%%). deny %d, ask %d, save %d, pass %d.\n",
		r.Deny+r.Ask, share(r.Deny+r.Ask), r.Deny, r.Ask, r.Save, r.Pass)
	for _, rule := range r.Rules {
		if len(rule.Examples) > 0 || rule == r.Rules[0] {
			fmt.Println()
		}
		fmt.Printf("%-4s %7d %5.1f%%  %s\n", rule.Verdict, rule.Count, share(rule.Count), hint.Line(rule.ID))
		for _, e := range rule.Examples {
			fmt.Printf("    %s: %s\n        %s:%d\n", hint.Line(e.Tool), hint.Cut(hint.Line(e.Subject), 160), hint.Line(dirs.Short(e.File)), e.Line)
		}
	}
	if r.BrokenLines+r.Unreadable+r.Unjudged > 0 {
		fmt.Printf("\nLeft out: broken lines %d, unreadable files %d, calls with no policy %d.\n", r.BrokenLines, r.Unreadable, r.Unjudged)
	}
	for _, problem := range r.Problems {
		fmt.Println("   ", hint.Line(problem))
	}
}

// A progressLine is redrawn in place on a terminal. In a log it is a new line, and rarer.
type progressLine struct {
	terminal, drawn bool
	last            time.Time
}

func newProgressLine() *progressLine {
	return &progressLine{terminal: term.IsTerminal(int(os.Stderr.Fd())), last: time.Now()}
}

func (p *progressLine) show(calls int, share float64) {
	format, interval := "guard: judged %d calls%s\n", time.Second
	if p.terminal {
		format, interval = "\rguard: judged %d calls%s", time.Second/10
	}
	if time.Since(p.last) < interval {
		return
	}
	percent := ""
	if share > 0 {
		percent = fmt.Sprintf(" (%.0f%%)", 100*share)
	}
	fmt.Fprintf(os.Stderr, format, calls, percent)
	p.last, p.drawn = time.Now(), true
}

func (p *progressLine) clear() {
	if p.terminal && p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
