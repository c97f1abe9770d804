// Guard lets a coding agent work unattended: it gets the project and its tools, and nothing else.
//
// This package turns arguments into calls and results into text, with one file for each command.
// The settings below turn off start-up work that guard has no use for.
//
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0
//go:debug multipathtcp=0
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"guard/internal/hint"
	"guard/launcher"
)

// version is set when a release is built.
var version = "dev"

// command is one word after `guard`. Its file adds it with register.
type command struct {
	name string
	// args, summary and examples make up its help.
	args     string
	summary  string
	examples []string
	// failure is the exit status when guard itself fails. Zero means 2 for wrong usage and 1 otherwise.
	failure int
	// quick commands skip the clean-up after crashed runs, or do it themselves.
	quick bool
	// run defines its flags on the set that it is given, and parses them with parse or parseMixed.
	run func(flags *flag.FlagSet, args []string) error
}

// helpFlag is what `guard help COMMAND` passes. With one dash it is not Claude Code's, which `guard claude` passes on.
const helpFlag = "-help"

var commands []*command

func register(c *command) { commands = append(commands, c) }

// exitStatus ends a command with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// usageError is a mistake in the arguments.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	launcher.Stage()
	os.Exit(dispatch(os.Args[1:]))
}

func dispatch(args []string) int {
	if len(args) == 0 {
		printHelp(os.Stderr)
		return 2
	}
	switch args[0] {
	case "--version", "-version", "version":
		fmt.Println("guard", version)
		return 0
	case "--help", "-help", "-h", "help":
		if len(args) == 1 {
			printHelp(os.Stdout)
			return 0
		}
		args = []string{args[1], helpFlag}
	}
	if args[0] != "" && args[0][0] == '-' { // cage takes its flags with no command word
		args = append([]string{"run"}, args...)
	}
	i := slices.IndexFunc(commands, func(c *command) bool { return c.name == args[0] })
	if i < 0 {
		report(unknownCommand(args[0]))
		return 2
	}
	return commands[i].execute(args[1:])
}

func (c *command) execute(args []string) int {
	if !c.quick {
		launcher.Recover(environment())
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	err := c.run(flags, args)
	if err == nil {
		return 0
	} else if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if errors.Is(err, flag.ErrHelp) {
		c.printHelp(flags)
		return 0
	} else if _, ok := errors.AsType[usageError](err); ok {
		report(&hint.Error{Cause: err, Next: fmt.Sprintf("See `guard %s --help`.", c.name)})
		return cmp.Or(c.failure, 2)
	}
	report(err)
	return cmp.Or(c.failure, 1)
}

// report prints an error and its next step.
func report(err error) {
	fmt.Fprintln(os.Stderr, "guard:", hint.Text(err.Error()))
	if next := hint.Next(err); next != "" {
		fmt.Fprintln(os.Stderr, "guard:", hint.Text(next))
	}
}
