package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/wire"
	"guard/launcher/standin/outside"
	"guard/launcher/standin/trash"
	"guard/presets"
)

func init() {
	register(&command{
		name: "trash", args: "[-f] PATH…", summary: "move files and folders to the desktop's trash, instead of rm",
		examples: []string{"guard trash old.txt build/", "guard trash -- -odd-name"}, run: trashCommand,
	})
}

func trashCommand(flags *flag.FlagSet, args []string) error {
	force := flags.Bool("force", false, "pass over paths that do not exist; also -f (rm's -r, -d and -v change nothing)")
	paths, err := parseMixed(flags, withoutRmFlags(args))
	if err != nil {
		return err
	} else if len(paths) == 0 && !*force {
		return usagef("name what to move to the trash")
	}
	put, err := trashCan()
	if err != nil {
		return err
	}
	var status error
	for _, name := range paths {
		path, err := trashPath(name)
		if err == nil {
			err = put(path)
		} else if *force && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			report(err)
			status = exitStatus(1)
		}
	}
	return status
}

// withoutRmFlags lets `rm -rf X` become `guard trash -rf X`.
func withoutRmFlags(args []string) []string {
	var kept []string
	for i, arg := range args {
		letters, dashed := strings.CutPrefix(arg, "-")
		switch {
		case arg == "--":
			return append(kept, args[i:]...)
		case arg == "--recursive":
		case !dashed || letters == "" || strings.Trim(letters, "rRdvf") != "":
			kept = append(kept, arg)
		case strings.Contains(letters, "f"):
			kept = append(kept, "--force")
		}
	}
	return kept
}

// trashCan returns the way to the trash: the supervisor, or outside a run this process.
func trashCan() (func(path string) error, error) {
	if dir := runDir(); dir != "" {
		return func(path string) error {
			_, err := wire.Trash.Call(dir, []byte(path))
			return err
		}, nil
	}
	policy, err := currentPolicy(presets.Request{Env: environment(), Command: "claude"})
	host := outside.Host{Policy: policy, UserEnv: environment()}
	return func(path string) error { return trash.Put(host, path) }, err
}

// trashPath resolves all of a name but its last part, so that a symlink goes and its target stays.
func trashPath(name string) (string, error) {
	trimmed := strings.TrimRight(name, "/")
	dir, base := filepath.Split(trimmed)
	if base == "" || base == "." || base == ".." {
		return "", fmt.Errorf("%q cannot go to the trash: give the file or folder by its own name", name)
	}
	if _, err := os.Lstat(trimmed); err != nil {
		return "", fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	if !filepath.IsAbs(dir) {
		cwd, err := workingDir()
		if err != nil {
			return "", err
		}
		dir = cwd + "/" + dir
	}
	return filepath.Join(presets.Real(dir), base), nil
}
