package wrapper

import (
	"slices"
	"strings"
	"unicode"
)

// firstMatch returns the first argument that is one of the listed ones, and which.
func firstMatch(args, listed []string) (arg, match string) {
	for _, arg := range args {
		if i := slices.IndexFunc(listed, func(entry string) bool { return spells(arg, entry) }); i >= 0 {
			return arg, listed[i]
		}
	}
	return "", ""
}

// spells reports whether a common option parser could read arg as entry. Guard cannot know which
// parser a wrapper uses, so every reading counts.
func spells(arg, entry string) bool {
	if arg == entry {
		return true
	} else if !strings.HasPrefix(arg, "-") || !strings.HasPrefix(entry, "-") {
		return false
	}
	name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	entryName, entryValue, oneValue := strings.Cut(strings.TrimLeft(entry, "-"), "=")
	long := strings.HasPrefix(arg, "--")
	switch {
	case name == "" || entryName == "":
		return false
	case oneValue && value != "" && value != entryValue: // with no value, it may be the next argument
		return false
	case len(entry) == 2 && !long: // a letter in a cluster, as in -xf, or before its value
		end := strings.IndexFunc(name+" ", func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return strings.Contains(name[:end], entryName)
	}
	return name == entryName || long && strings.HasPrefix(entryName, name)
}

// overrides returns an argument that could cancel one of the fixed options before it:
// the same option with a value, or its opposite.
func overrides(args, fixed []string) string {
	var options []string
	for i, entry := range fixed {
		if !strings.HasPrefix(entry, "-") {
			if name, _, ok := strings.Cut(entry, "="); ok { // as in make's DRY=1
				if j := slices.IndexFunc(args, func(arg string) bool { return arg != entry && strings.HasPrefix(arg, name+"=") }); j >= 0 {
					return args[j]
				}
			}
			continue
		}
		option, _, _ := strings.Cut(entry, "=")
		name := strings.TrimLeft(option, "-")
		options = append(options, option, "--no-"+name, "--no"+name, "--"+strings.TrimPrefix(name, "no-"))
		// A switch, which has no value after it, may be repeated.
		if i+1 == len(fixed) || strings.HasPrefix(fixed[i+1], "-") {
			args = withoutSwitch(args, entry)
		}
	}
	arg, _ := firstMatch(args, options)
	return arg
}

// withoutSwitch drops each use of a switch that no word for "false" follows.
func withoutSwitch(args []string, entry string) []string {
	var kept []string
	for i, arg := range args {
		if arg != entry || i+1 < len(args) && slices.Contains([]string{"false", "no", "off", "none", "0"}, strings.ToLower(args[i+1])) {
			kept = append(kept, arg)
		}
	}
	return kept
}
