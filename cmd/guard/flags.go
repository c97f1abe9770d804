package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"sync"

	"guard/internal/hint"
	"guard/internal/wire"
	"guard/presets"
)

// parse reads the flags before the first other word.
func parse(flags *flag.FlagSet, args []string) error {
	err := flags.Parse(args)
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		return usageError{err}
	}
	return err
}

// parseMixed reads flags in any place up to a --, and returns the other words.
func parseMixed(flags *flag.FlagSet, args []string) ([]string, error) {
	var words []string
	for {
		if err := parse(flags, args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(words, rest...), nil
		}
		words, args = append(words, rest[0]), rest[1:]
	}
}

var environment = sync.OnceValue(func() presets.Env { return presets.ParseEnv(os.Environ()) })

// runDir returns the folder of the run that this process is inside, or "".
func runDir() string { return os.Getenv(wire.RunVariable) }

// needOutside refuses a command that is the user's alone. The sandbox would stop it anyway; this says why.
func needOutside(name string) error {
	if runDir() == "" {
		return nil
	}
	return hint.Errorf("Ask the user to run it in another terminal.", "`guard %s` works only outside the sandbox", name)
}

// policyFlags defines --preset and --config, and returns the request that they fill in.
// It asks for the policy that `guard run claude` would have.
func policyFlags(flags *flag.FlagSet) *presets.Request {
	req := &presets.Request{Env: environment(), Command: "claude", Judging: true}
	flags.StringVar(&req.Config, "config", "", "read presets from `FILE` instead of your own")
	flags.Func("preset", "add the preset `NAME` (repeatable)", func(name string) error {
		req.Presets = append(req.Presets, name)
		return nil
	})
	return req
}

// currentPolicy returns the policy of the run around this process, unless flags ask for another.
// Otherwise it resolves req, for the working directory if req names none.
func currentPolicy(req presets.Request) (policy *presets.Policy, err error) {
	if dir := runDir(); dir != "" && req.Config == "" && len(req.Presets) == 0 {
		return presets.Load(wire.PolicyPath(dir))
	}
	if req.Dir == "" {
		if req.Dir, err = workingDir(); err != nil {
			return nil, err
		}
	}
	return presets.Resolve(req)
}

// openLibrary reads the user's presets, or those in the file that --config names.
func openLibrary(config string) (*presets.Library, error) {
	dirs, err := presets.UserDirs(environment())
	if err != nil {
		return nil, err
	}
	return presets.Open(dirs, config)
}

func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", hint.Errorf("Change to a folder that exists.", "the working directory was deleted or cannot be read: %w", err)
	}
	return dir, nil
}

// projectHere returns the closest folder that guard has run in, or else the working directory, and its state folder.
func projectHere() (project, state string, err error) {
	dirs, err := presets.UserDirs(environment())
	if err != nil {
		return "", "", err
	}
	here, err := workingDir()
	here = presets.Real(here)
	project = cmp.Or(dirs.NearestProject(here), here)
	return project, dirs.For(project).ProjectState, err
}

// printJSON is the --json form of every listing.
func printJSON[T any](value T) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(value)
}
