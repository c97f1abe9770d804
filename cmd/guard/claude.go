package main

import (
	"flag"
	"os"
	"syscall"

	"guard/launcher/setup"
)

func init() {
	register(&command{
		name: "claude", args: "[ARG…]", summary: "`guard run claude`, but `update`, `mcp add` and their kin change your real settings",
		examples: []string{"guard claude --continue", "guard claude mcp add memory -- npx -y @modelcontextprotocol/server-memory"},
		failure:  125, quick: true, run: claudeCommand,
	})
}

// claudeCommand is what the shell function runs. Every argument is Claude Code's.
func claudeCommand(flags *flag.FlagSet, args []string) error {
	if len(args) == 1 && args[0] == helpFlag {
		return flag.ErrHelp
	}
	dir, err := workingDir()
	if err != nil {
		return err
	}
	program, found := setup.FindClaude(environment())
	if found && (runDir() != "" || setup.Manages(args, dir)) {
		return syscall.Exec(program, append([]string{program}, args...), os.Environ())
	}
	return runCommand(flags, append([]string{"--", program}, args...))
}
