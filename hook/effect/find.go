package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
)

// below lists something unknown below each root, a line each. name is its last part, if that is known.
func below(roots []string, name string) string {
	var out strings.Builder
	for _, root := range roots {
		out.WriteString(strings.TrimSuffix(root, "/") + "/" + anyItem())
		if name != "" {
			out.WriteString("/" + name)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// including is below for a list that is certain to hold name.
func including(roots []string, name string) string {
	return strings.ReplaceAll(below(roots, ""), anyItem()+"\n", shell.Listing.Text(name)+"\n")
}

// search is what find's tests say about the files that it finds.
type search struct {
	roots    []string
	names    []string // of -name, unless negated or pruned
	kind     string   // of -type
	narrowed bool     // some test leaves files out
}

// found lists what the search finds, a line each.
func (s search) found() string {
	if !s.narrowed {
		return including(s.roots, ".")
	}
	var out strings.Builder
	for _, name := range s.names[:min(len(s.names), 16)] {
		out.WriteString(below(s.roots, name))
		if ok, _ := path.Match(name, ".git"); ok && s.kind != "f" {
			out.WriteString(including(s.roots, ".git"))
		}
	}
	return cmp.Or(out.String(), below(s.roots, ""))
}

// findNeutral are the words of find that leave no file out. Any other option is taken for a test.
const findNeutral = "-a -and -o -or -not -true -depth -d -mindepth -xdev -mount -follow -noleaf -daystart -regextype -print -print0 -printf -ls"

func (t *tracer) find(c *shell.Command) string {
	args := c.Args[1:]
	for in(first(args), "-H -L -P -E -x -s") {
		args = args[1:]
	}
	var s search
	for ; len(args) > 0 && !isOption(args[0]) && !in(args[0], "( !"); args = args[1:] {
		s.roots = append(s.roots, args[0])
	}
	if s.roots == nil {
		s.roots = []string{"."}
	}
	var out strings.Builder
	acted, shallow := false, false
	for i := 0; i < len(args) && c.Spend(len(s.roots)); i++ {
		switch arg, value := args[i], first(args[i+1:]); {
		case in(arg, "-name -iname -path -ipath -wholename"):
			negated := i > 0 && in(args[i-1], "! -not")
			if in(arg, "-name -iname") && !negated && value != "*" && first(from(args, i+2)) != "-prune" {
				s.names = append(s.names, value)
			}
			s.narrowed, i = s.narrowed || value != "*" || negated, i+1
		case arg == "-prune":
			s.names = nil
		case in(arg, "-type -maxdepth"):
			if shallow = shallow || arg == "-maxdepth"; arg == "-type" {
				s.kind = value
			}
			s.narrowed = s.narrowed || s.kind == "f" && shallow || s.kind != "" && !in(s.kind, "f d")
		case arg == "-delete":
			acted = true
			for _, name := range shell.Lines(s.found()) {
				t.delete(c, name, true)
			}
		case in(arg, "-fprint -fprint0 -fprintf -fls"):
			t.write(c, value, unknown(), false)
		case in(arg, "-exec -execdir -ok -okdir"):
			n := slices.IndexFunc(args[i:], func(arg string) bool { return arg == ";" || arg == "+" })
			if n < 0 {
				n = len(args) - i
			}
			out.WriteString(forEach(c, args[i+1:i+n], "{}", shell.Lines(s.found())))
			s.narrowed = s.narrowed || first(from(args, i+n)) == ";" // its status is a test for what follows
			acted, i = true, i+n
		case isOption(arg) && !in(arg, findNeutral):
			s.narrowed = true
		}
	}
	if !acted {
		return s.found()
	}
	return out.String()
}

// searching reports whether the current command is run by find, for each file of a tree.
func (t *tracer) searching() bool {
	return slices.ContainsFunc(t.within, func(c *shell.Command) bool { return Program(c) == "find" })
}

// forEach follows a command once for each item, which takes the place of marker.
func forEach(c *shell.Command, command []string, marker string, items []string) string {
	const maxItems = 2000
	if len(items) > maxItems {
		items = append(items[:maxItems:maxItems], shell.Derive(strings.Join(items[maxItems:], ""))+anyItem())
	}
	var out strings.Builder
	for _, item := range items {
		args := make([]string, len(command))
		for i, arg := range command {
			if !c.Spend(len(arg) + strings.Count(arg, marker)*len(item) + 1) {
				return ""
			}
			args[i] = strings.ReplaceAll(arg, marker, item)
		}
		out.WriteString(c.With(args...).Fed("").Exec())
	}
	return out.String()
}

func (t *tracer) fd(c *shell.Command) string {
	args, command := c.Args[1:], []string(nil)
	if i := slices.IndexFunc(args, func(arg string) bool { return in(arg, "-x -X --exec --exec-batch") }); i >= 0 {
		args, command = args[:i], args[i+1:]
	}
	roots := from(parse(args, "-e -t -E -d -S --extension --type --exclude --max-depth").operands, 1)
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if command == nil {
		return below(roots, "")
	}
	return forEach(c, withMarker(command), "{}", shell.Lines(below(roots, "")))
}

func withMarker(command []string) []string {
	if slices.ContainsFunc(command, func(arg string) bool { return strings.Contains(arg, "{}") }) {
		return command
	}
	return append(slices.Clip(command), "{}")
}

func (t *tracer) xargs(c *shell.Command) string {
	o := leading(c.Args[1:], "-a -d -E -I -J -L -n -P -s -R -S --arg-file --delimiter --max-args --max-procs --max-lines")
	input := c.Stdin
	if file := o.value("-a --arg-file"); file != "" {
		input = t.Read(c, file)
	}
	if len(o.operands) == 0 {
		return input
	}
	items := shell.Lines(cmp.Or(strings.TrimSpace(input), anyItem()))
	if o.has("-I -J -i --replace") {
		return forEach(c, o.operands, cmp.Or(o.value("-I -J --replace"), "{}"), items)
	}
	if !o.has("-0 --null -d --delimiter") {
		items = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(items, " ")))
	}
	return c.With(slices.Concat(o.operands, items)...).Fed("").Exec()
}

func (t *tracer) parallel(c *shell.Command) string {
	command := leading(c.Args[1:], "-j --jobs -n -N -a --colsep").operands
	items := shell.Lines(cmp.Or(c.Stdin, anyItem()))
	if i := slices.Index(command, ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	}
	return forEach(c, []string{"sh", "-c", shell.Loose(strings.Join(withMarker(command), " "))}, "{}", items)
}
