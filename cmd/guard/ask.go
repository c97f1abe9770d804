package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// onTerminal reports whether someone is there to answer a question.
func onTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// confirm asks a question whose answer is no unless the user says yes.
func confirm(question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	// A byte at a time, so that what is typed ahead is left for the next question.
	var line []byte
	for b := make([]byte, 1); b[0] != '\n'; line = append(line, b[0]) {
		if _, err := os.Stdin.Read(b); err != nil {
			fmt.Fprintln(os.Stderr)
			return false
		}
	}
	answer := strings.ToLower(strings.TrimSpace(string(line)))
	return answer == "y" || answer == "yes"
}
