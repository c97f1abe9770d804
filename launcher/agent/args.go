package agent

import (
	"slices"
	"strings"
)

// flagsIn returns the arguments before a "--".
func flagsIn(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}

// hasFlag reports whether any of the flags is among the arguments.
func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(flagsIn(args), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// flagValue returns the last value that is given for a flag of these names.
func flagValue(args []string, names ...string) (last string) {
	args = flagsIn(args)
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); joined && slices.Contains(names, name) {
			last = value
		} else if slices.Contains(names, arg) && i+1 < len(args) {
			last = args[i+1]
		}
	}
	return last
}
