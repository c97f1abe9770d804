package launcher

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/launcher/run"
)

// summarize ends a run with a few lines on what was refused, saved and held, or with none.
func summarize(r *run.Run) {
	for _, line := range r.Unsaid() {
		r.Say("%s", line)
	}
	counts, recent := r.Recorded()
	for _, kind := range []struct {
		journal.Kind
		lines int
		more  string
	}{{journal.Refused, 3, "guard log"}, {journal.Saved, 1, "guard undo"}, {journal.Held, 3, "guard approve"}} {
		var shown []string
		rest := counts[kind.Kind]
		for _, e := range slices.Backward(recent) {
			if e.Kind != kind.Kind {
				continue
			}
			line := describe(r, e)
			if !slices.Contains(shown, line) && len(shown) < kind.lines {
				shown = append(shown, line)
			}
			if slices.Contains(shown, line) {
				rest--
			}
		}
		for _, line := range slices.Backward(shown) {
			r.Say("%s", line)
		}
		if rest > 0 {
			r.Say("%d more %s: see `%s`", rest, kind.Kind, kind.more)
		}
	}
}

func describe(r *run.Run, e journal.Entry) string {
	short := func(text string, most int) string { return hint.Cut(hint.Line(r.Redact(text)), most) }
	line := fmt.Sprintf("%s %s", e.Kind, short(e.Subject, 80))
	if e.Rule != "" {
		line += " (" + short(e.Rule, 40) + ")"
	}
	if strings.HasPrefix(e.Next, "guard ") {
		line += " → " + short(e.Next, 200)
	}
	return line
}
