package snapshot

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"guard/internal/undo"
)

// slowCalls of show make five seconds.
const slowCalls = 20

// progress is one line that a terminal redraws. A log gets one every five seconds.
type progress struct{ calls, shown int }

func (p *progress) show(files, bytes int64) {
	if p.calls++; files < 1000 && bytes < 50e6 && p.calls < slowCalls {
		return // a busy machine, not a large project
	}
	line := fmt.Sprintf("guard: taking a snapshot: %d files, %s so far", files, undo.Bytes(bytes))
	if files == 0 {
		line = "guard: taking a snapshot: looking for changes"
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	} else if p.shown%slowCalls == 0 {
		fmt.Fprintln(os.Stderr, line)
	}
	p.shown++
}

func (p *progress) clear() {
	if p.shown > 0 && term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
