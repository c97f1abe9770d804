package main

import (
	"errors"
	"flag"
	"fmt"
	"syscall"

	"guard/internal/hint"
	"guard/launcher"
	"guard/presets"
)

func init() {
	register(&command{
		name: "run", args: "[flags] [--] CMD [ARG…]", summary: "run a command confined; a known agent also gets the hook",
		examples: []string{"guard run claude", "guard run --allow ~/notes --port 5432 claude -p 'fix the tests'", "guard run --dry-run claude"},
		failure:  125, quick: true, run: runCommand,
	})
}

func runCommand(flags *flag.FlagSet, args []string) error {
	req := runFlags(flags)
	dryRun := flags.Bool("dry-run", false, "print the policy and run nothing")
	flags.StringVar(&req.OS, "os", "", "with --dry-run: the `SYSTEM` to show it for; darwin prints the Seatbelt profile")
	listPresets := flags.Bool("list-presets", false, "print the presets' names")
	showVersion := flags.Bool("version", false, "print guard's version")
	if err := parse(flags, args); err != nil {
		return err
	}
	var err error
	if req.Dir, err = workingDir(); err != nil {
		return err
	}
	opts := launcher.Options{Request: *req, Argv: flags.Args()}
	switch {
	case *showVersion:
		fmt.Println("guard", version)
		return nil
	case *listPresets:
		return printPresetNames(req.Config)
	case *dryRun:
		return printPolicy(opts)
	case req.OS != "":
		return usagef("--os works only with --dry-run")
	case len(opts.Argv) == 0:
		return usagef("name the command to run, as in `guard run claude`")
	}
	return exitAs(launcher.Run(opts))
}

// runFlags defines the flags that shape a run's policy.
func runFlags(flags *flag.FlagSet) *presets.Request {
	req := policyFlags(flags)
	req.Command, req.Judging = "", false
	grantFlags(flags, &req.Flags)
	flags.Func("network", "`MODE`: read (the default), listed or open", func(mode string) error {
		req.Flags.Network = new(presets.Network)
		return req.Flags.Network.Set(mode)
	})
	flags.BoolVar(&req.Rehearse, "rehearse", false, "a trial run: wrappers, pushes and writes to hosts are not real")
	flags.BoolVar(&req.Flags.AllowKeychain, "allow-keychain", false, "let the command use the macOS keychain")
	flags.BoolVar(&req.Flags.AllowGit, "allow-git", false, "from cage: the git folder, which guard always allows")
	flags.BoolFunc("allow-all", "from cage: read and write everything but guard's own files and known secrets", func(value string) error {
		if value == "true" {
			req.Flags.Allow = append(req.Flags.Allow, presets.Literal("/"))
		}
		return nil
	})
	return req
}

// grantFlags defines a repeatable flag for each kind of grant, and collects them in a preset.
func grantFlags(flags *flag.FlagSet, preset *presets.Preset) {
	path := func(list *[]presets.Path) func(string) error {
		return func(text string) error {
			if text == "" {
				return errors.New("the path is empty")
			}
			*list = append(*list, presets.Literal(text))
			return nil
		}
	}
	word := func(list *[]string) func(string) error {
		return func(text string) error {
			*list = append(*list, text)
			return nil
		}
	}
	port := func(list *[]presets.Port) func(string) error {
		return func(text string) error {
			*list = append(*list, 0)
			return (*list)[len(*list)-1].Set(text)
		}
	}
	flags.Func("allow", "let it read and write `PATH`", path(&preset.Allow))
	flags.Func("read", "let it read `PATH`", path(&preset.Read))
	flags.Func("socket", "let it reach the unix socket at `PATH`", path(&preset.Sockets))
	flags.Func("host", "let it send anything to the host `NAME`", word(&preset.Hosts))
	flags.Func("read-host", "let it read from the host `NAME` under --network listed", word(&preset.ReadHosts))
	flags.Func("env", "let the variable `NAME` in", word(&preset.Env))
	flags.Func("port", "let it reach port `N` on this machine", port(&preset.Ports))
	flags.Func("expose", "let other machines reach its server on port `N`", port(&preset.Expose))
}

// exitAs ends guard the way the command ended.
func exitAs(status syscall.WaitStatus, err error) error {
	if program, ok := errors.AsType[*launcher.ProgramError](err); ok {
		report(err)
		return exitStatus(program.Code)
	} else if err != nil {
		return err
	}
	if status.Signaled() {
		launcher.Raise(status.Signal())
		return exitStatus(128 + status.Signal())
	}
	return exitStatus(status.ExitStatus())
}

func printPresetNames(config string) error {
	library, err := openLibrary(config)
	if err != nil {
		return err
	}
	for _, name := range library.Names() {
		fmt.Println(hint.Line(name))
	}
	return nil
}
