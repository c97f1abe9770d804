package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"unicode/utf8"

	"guard/internal/hint"
	"guard/internal/wire"
)

func init() {
	register(&command{
		name: "call", args: "NAME [ARG…]", summary: "from inside: run one of the user's wrappers outside the sandbox",
		examples: []string{"guard call announce 'Version 2 is out'"}, run: callCommand,
	})
}

func callCommand(flags *flag.FlagSet, args []string) error {
	if err := parse(flags, args); err != nil {
		return err
	} else if flags.NArg() == 0 {
		return usagef("name the wrapper to call")
	} else if runDir() == "" {
		return hint.Errorf("Outside, run the wrapper's program yourself.", "`guard call` works only inside `guard run`")
	}
	for _, arg := range flags.Args() {
		if !utf8.ValidString(arg) {
			return fmt.Errorf("the argument %q is not UTF-8", arg)
		}
	}
	outcome, err := wire.CallWrapper.Call(runDir(), wire.WrapperCall{Name: flags.Arg(0), Args: flags.Args()[1:]})
	if err != nil {
		return err
	}
	_, errOut := os.Stdout.Write(outcome.Stdout)
	_, errErr := os.Stderr.Write(outcome.Stderr)
	if err := errors.Join(errOut, errErr); err != nil {
		return err
	}
	return exitStatus(outcome.Code)
}
