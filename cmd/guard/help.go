package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"

	"guard/internal/hint"
)

func printHelp(w io.Writer) {
	fmt.Fprint(w, "guard lets a coding agent work unattended. It gets the project and its tools, and nothing else.\n\nCommands:\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range slices.SortedFunc(slices.Values(commands), func(a, b *command) int { return cmp.Compare(a.name, b.name) }) {
		fmt.Fprintf(table, "  %s\t%s\n", c.name, c.summary)
	}
	table.Flush()
	fmt.Fprint(w, `
Examples:
  guard doctor                 prove each promise on this machine
  guard setup                  make "claude" start under guard
  guard run claude             start Claude Code, confined to this folder
  guard check 'git push -f'    see a verdict without running anything
  guard undo last              bring back what was last lost

"guard help COMMAND" shows a command's flags.
`)
}

func (c *command) printHelp(flags *flag.FlagSet) {
	fmt.Printf("guard %s %s\n\n%s\n", c.name, c.args, c.summary)
	table, heading := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), "\nFlags:\n"
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(table, "%s  --%s %s\t%s\n", heading, f.Name, value, usage)
		heading = ""
	})
	table.Flush()
	heading = "\nExamples:\n"
	for _, example := range c.examples {
		fmt.Printf("%s  %s\n", heading, example)
		heading = ""
	}
}

func unknownCommand(word string) error {
	var names []string
	for _, c := range commands {
		names = append(names, c.name)
	}
	next := fmt.Sprintf("Did you mean `guard %s`?", hint.Nearest(word, names))
	if _, err := exec.LookPath(word); err == nil {
		next = fmt.Sprintf("To run it confined: guard run %s", hint.Word(word))
	}
	return hint.Errorf(next, "unknown command %q", word)
}
