package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// onTerminal reports whether someone is there to answer a question.
func onTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// confirm asks a question. Only a yes agrees.
func confirm(question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
