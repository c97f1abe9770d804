package effect

import (
	"slices"
	"strings"
)

// in reports whether word is one of those in a list with spaces between them.
// Tables are written as such lists, since they cost nothing at start-up.
func in(word, list string) bool {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

type option struct{ name, value string }

// options are a command's arguments, taken apart as getopt would.
type options struct {
	given    []option
	operands []string
	dashes   int  // how many operands come before "--", or -1
	short    bool // the program takes any unambiguous start of a long option
}

// parse reads options in any place. valued lists those that take a value.
func parse(args []string, valued string) options { return scan(args, valued, false) }

// leading reads options up to the first operand.
func leading(args []string, valued string) options { return scan(args, valued, true) }

func scan(args []string, valued string, stop bool) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i++; i < len(args) {
				return args[i]
			}
			return ""
		}
		switch {
		case arg == "--":
			o.dashes = len(o.operands)
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case !isOption(arg):
			if stop {
				o.operands = args[i:]
				return o
			}
			o.operands = append(o.operands, arg)
		case arg[1] == '-' || len(arg) > 2 && in(arg, valued):
			name, value, joined := strings.Cut(arg, "=")
			if !joined && in(name, valued) {
				value = next()
			}
			o.given = append(o.given, option{name, value})
		default:
			for j := 1; j < min(len(arg), 32); j++ {
				name := "-" + arg[j:j+1]
				if !in(name, valued) {
					o.given = append(o.given, option{name: name})
					continue
				}
				value := arg[j+1:]
				if value == "" {
					value = next()
				}
				o.given = append(o.given, option{name, value})
				break
			}
		}
	}
	return o
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// abbreviated lets a long option be cut short, as git and the GNU tools do.
func (o options) abbreviated() options {
	o.short = true
	return o
}

func (o options) is(given option, names string) bool {
	return in(given.name, names) || o.short && len(given.name) > len("--x") && strings.Contains(" "+names, " "+given.name)
}

func (o options) has(names string) bool {
	return slices.ContainsFunc(o.given, func(given option) bool { return o.is(given, names) })
}

func (o options) values(names string) []string {
	var values []string
	for _, given := range o.given {
		if o.is(given, names) {
			values = append(values, given.value)
		}
	}
	return values
}

// first returns the first of the named options that was given.
func (o options) first(names string) string {
	if i := slices.IndexFunc(o.given, func(given option) bool { return o.is(given, names) }); i >= 0 {
		return o.given[i].name
	}
	return ""
}

// value returns the last value given, or "".
func (o options) value(names string) string { return last(o.values(names)) }

// operand returns the operand at i, or "".
func (o options) operand(i int) string { return first(from(o.operands, i)) }

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

func last(list []string) string { return first(list[max(0, len(list)-1):]) }

func from(list []string, i int) []string { return list[min(i, len(list)):] }

// Matches reports whether a command's arguments fit a pattern. Its options may
// come anywhere. Its first word must be the subcommand, unless it is a path,
// and its other words must follow in order. In each, * stands for any text.
func Matches(args, pattern []string) bool {
	rest, anchored := args, true
	for _, want := range pattern {
		if isOption(want) {
			if !hasOption(args, want) {
				return false
			}
			continue
		}
		i := seek(rest, want, anchored && !strings.Contains(want, "/"))
		if i < 0 {
			return false
		}
		rest, anchored = rest[i+1:], false
	}
	return true
}

// seek finds the operand that fits want. If anchored, it passes only over
// options and what may be their values.
func seek(args []string, want string, anchored bool) int {
	for i, arg := range args {
		switch {
		case isOption(arg) || strings.HasPrefix(arg, "+") && want[0] != '+':
		case Wildcard(want, arg):
			return i
		case anchored && (i == 0 || !isOption(args[i-1]) || strings.Contains(args[i-1], "=")):
			return -1
		}
	}
	return -1
}

func hasOption(args []string, want string) bool {
	if want[1] != '-' && len(want) > 2 && !slices.Contains(args, want) && !strings.ContainsAny(want, "=*") {
		for _, letter := range want[1:] { // -rf is also -r -f
			if !hasOption(args, "-"+string(letter)) {
				return false
			}
		}
		return true
	}
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if Wildcard(want, arg) || name == want || len(want) == 2 && isOption(arg) && arg[1] != '-' && len(arg) <= 6 && strings.Contains(name[1:], want[1:]) {
			return true
		}
	}
	return false
}

// Wildcard reports whether text fits a pattern in which * stands for any text.
func Wildcard(pattern, text string) bool {
	head, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		if part, rest, starred = strings.Cut(rest, "*"); !starred {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
