// Package hint words things for people: errors that carry their next step,
// the nearest right name for a wrong one, and untrusted text made safe to print.
package hint

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a failure together with what to do about it.
type Error struct {
	Cause error
	Next  string
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf is fmt.Errorf with a next step.
func Errorf(next, format string, args ...any) error {
	return &Error{Cause: fmt.Errorf(format, args...), Next: next}
}

// Next returns the next step that err carries, if any.
func Next(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Next
	}
	return ""
}

// Line escapes all that could move a terminal's cursor, reorder its text or start a new line.
func Line(s string) string { return escape(s, "") }

// Text is Line for text that keeps its newlines and tabs.
func Text(s string) string { return escape(s, "\n\t") }

func escape(s, keep string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if invalid := r == utf8.RuneError && n == 1; !invalid && (unicode.IsGraphic(r) || strings.ContainsRune(keep, r)) {
			b.WriteString(s[:n])
		} else {
			q := strconv.Quote(s[:n])
			b.WriteString(q[1 : len(q)-1])
		}
		s = s[n:]
	}
	return b.String()
}

// Cut shortens s to at most that many bytes of whole characters, and marks the cut.
func Cut(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

// Word quotes s, where needed, so that a shell reads it as one word. It is for commands that people copy.
func Word(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Nearest returns the name that takes the fewest edits to reach from wrong.
func Nearest(wrong string, names []string) string {
	best, least := "", 0
	for _, name := range names {
		if d := distance(strings.ToLower(wrong), name); best == "" || d < least {
			best, least = name, d
		}
	}
	return best
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
