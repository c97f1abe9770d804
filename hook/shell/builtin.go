package shell

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// builtin follows a builtin that changes the shell or prints known text.
func (r *resolver) builtin(c *Command) (result status, ok bool) {
	args := c.Args[1:]
	switch c.Name() {
	case ":", "true":
		return succeeds, true
	case "false":
		return fails, true
	case "[", "test":
		return test(args), true
	case "exit", "return", "break", "continue":
		r.ended = true
	case "cd", "chdir":
		r.chdir(c, operands(args))
	case "pushd":
		r.put(stackVar, variable{items: append(slices.Clone(r.list(stackVar)), c.Dir)})
		r.spend(len(r.list(stackVar)))
		r.chdir(c, operands(args))
	case "popd":
		if stack := r.list(stackVar); len(stack) > 0 {
			r.chdir(c, stack[len(stack)-1:])
			r.put(stackVar, variable{items: stack[:len(stack)-1]})
		}
	case "pwd":
		r.emit(c, c.Dir+"\n")
	case "echo", "print":
		r.emit(c, echo(args))
	case "printf":
		if len(args) > 2 && args[0] == "-v" && syntax.ValidName(args[1]) {
			r.set(args[1], r.printf(args[2:]))
		} else {
			r.emit(c, r.printf(args))
		}
	case "read":
		return r.read(args), true
	case "mapfile", "readarray":
		if len(args) > 0 && syntax.ValidName(args[len(args)-1]) {
			r.put(args[len(args)-1], variable{items: Lines(*r.stdin)})
			r.spend(len(*r.stdin))
		}
	case "set":
		r.setOptions(args)
		if i := slices.Index(args, "--"); i >= 0 {
			r.put(argsVar, variable{items: args[i+1:]})
		} else if len(args) > 0 && !strings.HasPrefix(args[0], "-") && !strings.HasPrefix(args[0], "+") {
			r.put(argsVar, variable{items: args})
		}
		return likely, len(args) > 0
	case "shopt", "setopt", "unsetopt":
		if slices.ContainsFunc(args, func(arg string) bool {
			arg = strings.ToLower(strings.ReplaceAll(arg, "_", ""))
			return arg == "dotglob" || arg == "globdots"
		}) {
			r.turn(dotsVar, c.Name() == "setopt" || args[0] == "-s")
		}
	case "shift":
		n := 1
		if len(args) > 0 {
			n, _ = strconv.Atoi(args[0])
		}
		if items := r.list(argsVar); n >= 0 && n <= len(items) {
			r.put(argsVar, variable{items: items[n:]})
		}
	case "unset":
		for _, name := range operands(args) {
			if slices.Contains(args[:1], "-f") {
				r.put(funcVar+name, variable{})
			} else if syntax.ValidName(name) {
				r.set(name, Variable.Text(name)) // a hole, so that a delete through it is seen as one
			}
		}
	case "alias":
		for _, arg := range args {
			if name, text, ok := strings.Cut(arg, "="); ok {
				r.set(aliasVar+name, text)
			}
		}
	case "trap":
		if args = operands(args); len(args) > 1 && !r.skipping() {
			r.traps = append(r.traps, c.With(args[0]))
		}
	default:
		return likely, false
	}
	return likely, true
}

// setOptions follows those options of `set` that make the shell stop.
func (r *resolver) setOptions(args []string) {
	for len(args) > 0 && args[0] != "--" && strings.IndexAny(args[0], "-+") == 0 {
		letters, name := args[0], ""
		if args = args[1:]; strings.HasSuffix(letters, "o") && len(args) > 0 {
			name, args = args[0], args[1:]
		}
		if strings.Contains(letters, "e") || name == "errexit" {
			r.turn(stopsVar, letters[0] == '-')
		}
		if strings.Contains(letters, "u") || name == "nounset" {
			r.turn(nounsetVar, letters[0] == '-')
		}
	}
}

// operands drops the leading options of a builtin.
func operands(args []string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return args[1:]
		}
		args = args[1:]
	}
	return args
}

// Lines splits text into its lines that are not empty, ended by newline or NUL.
func Lines(text string) []string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == 0 })
	for i, line := range lines {
		lines[i] = filled(line)
	}
	return lines
}

func (r *resolver) chdir(c *Command, args []string) {
	target := r.get("HOME")
	if len(args) > 0 {
		target = args[0]
	}
	if target == "-" {
		target = r.get("OLDPWD")
	}
	// An empty variable leaves the shell where it is; it does not lead to "/".
	target = Fill(c.Abs(target), func(Hole) string { return Item.Text("") })
	if Blind(target) {
		target = Item.Text("")
	}
	r.spend(len(target))
	r.set("OLDPWD", c.Dir)
	r.set(dirVar, path.Clean(target))
	r.put(staysVar, variable{})
}

// mayStay notes that a cd whose failure nothing checks leads to a folder that is not there.
func (r *resolver) mayStay(from string) {
	isDir := func(dir string) bool {
		info, err := os.Stat(dir)
		return err == nil && info.IsDir()
	}
	if to := r.get(dirVar); !r.ran && !r.remote && !r.isOn(stopsVar) && Known(to) && !isDir(to) && isDir(from) {
		r.put(staysVar, variable{items: []string{to, from}})
	}
}

func echo(args []string) string {
	end, escapes := "\n", false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
		args = args[1:]
	}
	text := strings.Join(args, " ")
	if escapes {
		text = unbackslash(text)
	}
	return text + end
}

// unbackslash expands the escapes of $'…' and echo -e.
func unbackslash(s string) string {
	if text, _, err := expand.Format(&expand.Config{}, s, nil); err == nil {
		return text
	}
	return s
}

func (r *resolver) printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	format, args := args[0], args[1:]
	var b strings.Builder
	for r.spend(len(format)) {
		if padded(format) {
			return Derive(strings.Join(args, ""))
		}
		text, used, err := expand.Format(&expand.Config{}, strings.ReplaceAll(format, "%q", "'%s'"), append([]string{}, args[:min(len(args), len(format))]...))
		if err != nil {
			return Derive(strings.Join(args, ""))
		}
		b.WriteString(text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			break
		}
	}
	return b.String()
}

// padded reports whether a format asks for a width, which can be of any size.
func padded(format string) bool {
	for _, verb := range strings.Split(format, "%")[1:] {
		if verb != "" && strings.IndexByte("0123456789-+ .*", verb[0]) >= 0 {
			return true
		}
	}
	return false
}

// read takes a line from the input.
func (r *resolver) read(args []string) status {
	var names []string
	array := false
	for i := 0; i < len(args); i++ {
		if arg := args[i]; syntax.ValidName(arg) {
			names = append(names, arg)
		} else if strings.HasPrefix(arg, "-") && strings.IndexByte("dnNptui", arg[len(arg)-1]) >= 0 {
			i++
		} else {
			array = array || strings.HasSuffix(arg, "a")
		}
	}
	if names == nil {
		names = []string{"REPLY"}
	}
	line, rest := *r.stdin, ""
	if i := strings.IndexAny(line, "\n\x00"); i >= 0 {
		line, rest = line[:i], line[i+1:]
	}
	*r.stdin = rest
	if line == "" || Blind(line) {
		for _, name := range names {
			r.iterate(name, filled(Derive(line)))
		}
		return undecided
	}
	ifs := r.get("IFS")
	separator := func(c rune) bool { return strings.ContainsRune(ifs, c) }
	if array {
		r.put(names[0], variable{items: strings.FieldsFunc(line, separator)})
		return succeeds
	}
	for i, name := range names {
		field := strings.TrimFunc(line, separator)
		if line = ""; i < len(names)-1 {
			if at := strings.IndexFunc(field, separator); at >= 0 {
				field, line = field[:at], field[at:]
			}
		}
		r.iterate(name, field)
	}
	return succeeds
}
