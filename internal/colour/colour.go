// Package colour colours text for a terminal. It escapes nothing: pass untrusted text through hint first.
package colour

import (
	"os"

	"golang.org/x/term"
)

// Painter colours text, or leaves it as it is.
type Painter struct{ on bool }

// For returns a Painter that colours only if out is a terminal and the user has not set NO_COLOR.
func For(out *os.File) Painter {
	return Painter{os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(out.Fd()))}
}

// Good marks what worked or was added.
func (p Painter) Good(text string) string { return p.paint("32", text) }

// Warn marks what needs a look.
func (p Painter) Warn(text string) string { return p.paint("33", text) }

// Bad marks what failed or was taken out.
func (p Painter) Bad(text string) string { return p.paint("31", text) }

// Bold marks a heading.
func (p Painter) Bold(text string) string { return p.paint("1", text) }

// Dim marks a detail.
func (p Painter) Dim(text string) string { return p.paint("2", text) }

func (p Painter) paint(code, text string) string {
	if !p.on {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
