package main

import (
	"flag"
	"os"
	"syscall"

	"guard/launcher/setup"
	"guard/presets"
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
	if found && (runDir() != "" || setup.Manages(args, dir) && !tamperable(program, dir)) {
		return syscall.Exec(program, append([]string{program}, args...), os.Environ())
	}
	return runCommand(flags, append([]string{"--", program}, args...))
}

// tamperable reports whether a run here could have changed the program, as when PATH leads into the project.
func tamperable(program, dir string) bool {
	policy, err := presets.Resolve(presets.Request{Dir: dir, Env: environment(), Command: "claude", Judging: true})
	if err != nil {
		return true // and the run reports why
	}
	return !policy.Within(policy.Dirs.Home, policy.Project) && policy.Tamperable(program, true) // no run starts in home
}
