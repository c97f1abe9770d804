package main

import (
	"errors"
	"flag"
	"maps"
	"os/exec"
	"slices"

	"guard/internal/hint"
	"guard/launcher/standin/githelper"
	"guard/presets"
)

func init() {
	register(&command{
		name: "push", args: "[arguments of git push]", summary: "from inside: push to the user's own remotes, with the preset git-push",
		examples: []string{"guard push", "guard push -u origin HEAD", "guard push --force-with-lease   # held for guard approve"}, run: pushCommand,
	})
	register(&command{
		name: githelper.Command, args: "REMOTE URL", summary: "what git runs inside the sandbox to reach the user's remotes",
		quick: true, run: gitHelperCommand,
	})
}

func pushCommand(_ *flag.FlagSet, args []string) error {
	if slices.Contains(args, "--help") || slices.Contains(args, helpFlag) || slices.Contains(args, "-h") {
		return flag.ErrHelp
	} else if runDir() == "" {
		return hint.Errorf("Outside, use `git push`.", "`guard push` works only inside `guard run`")
	}
	policy, err := currentPolicy(presets.Request{})
	if err != nil {
		return err
	}
	cmd, err := githelper.PushCommand(policy, maps.Clone(environment()), args)
	if err != nil {
		return asGit(err)
	}
	return asGit(cmd.Run())
}

func gitHelperCommand(flags *flag.FlagSet, args []string) error {
	switch err := parse(flags, args); {
	case err != nil:
		return err
	case flags.NArg() != 2 || runDir() == "":
		return usagef("git runs this inside `guard run`, with a remote's name and URL")
	}
	return asGit(githelper.Serve(runDir(), flags.Arg(0), flags.Arg(1), report))
}

// asGit passes on the status of a git that has given its own message.
func asGit(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitStatus(exit.ExitCode())
	}
	return err
}
