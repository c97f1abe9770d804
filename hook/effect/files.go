package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
)

func (t *tracer) remove(c *shell.Command) string {
	valued := ""
	if Program(c) == "shred" {
		valued = "-n -s --iterations --size"
	}
	o := parse(c.Args[1:], valued).abbreviated()
	recursive := o.has("-r -R --recursive") || in(Program(c), "rimraf del-cli")
	for _, name := range o.operands {
		if name != "" && !o.has("--help") {
			t.delete(c, name, recursive)
		}
	}
	return ""
}

// putAway covers the removals that lose nothing: of an empty folder, or into a trash.
func (t *tracer) putAway(c *shell.Command) string {
	for _, name := range parse(c.Args[1:], "").operands {
		t.emit(c, Effect{Kind: Move, Target: t.path(c, name, false), Recursive: Program(c) != "rmdir"})
	}
	return ""
}

// copy covers cp, mv, install and ln.
func (t *tracer) copy(c *shell.Command) string {
	name := Program(c)
	o := parse(c.Args[1:], "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	sources, target := o.operands, o.value("-t --target-directory")
	into := target != ""
	switch {
	case name == "install" && o.has("-d"), len(sources) == 0:
		return ""
	case !into && len(sources) == 1 && name == "ln":
		target = "."
	case !into:
		sources, target = sources[:len(sources)-1], last(sources)
	}
	into = into || len(sources) > 1 || !o.has("-T --no-target-directory") && t.isFolder(c, target)
	for _, source := range sources {
		to := target
		if into {
			to = strings.TrimSuffix(target, "/") + "/" + path.Base(source)
		}
		text := t.Read(c, source)
		switch {
		case name == "ln":
			t.link(c, source, to, o.has("-s --symbolic"))
			continue
		case name == "mv" && target == "/dev/null":
			t.delete(c, source, true)
		case name == "mv":
			t.emit(c, Effect{Kind: Move, Target: t.path(c, source, false), Recursive: true})
		}
		if _, exists := t.IsDir(c.Abs(to)); !exists || !o.has("-n --no-clobber") {
			t.write(c, to, text, false)
		}
	}
	return ""
}

func (t *tracer) isFolder(c *shell.Command, name string) bool {
	isDir, _ := t.IsDir(c.Abs(name))
	return isDir || strings.HasSuffix(name, "/") || in(path.Base(name), ". .. .claude hooks")
}

func (t *tracer) link(c *shell.Command, source, name string, symbolic bool) {
	name = t.path(c, name, false)
	t.emit(c, Effect{Kind: Write, Target: name, Text: unknown(), Link: true})
	if symbolic && !strings.HasPrefix(source, "/") && !shell.Blind(source) {
		source = path.Dir(name) + "/" + source
	}
	if t.links == nil {
		t.links = map[string]string{}
	}
	t.links[path.Clean(name)] = c.Abs(source)
}

func (t *tracer) tee(c *shell.Command) string {
	o := parse(c.Args[1:], "")
	for _, name := range o.operands {
		c.Spend(len(c.Stdin))
		t.write(c, name, c.Stdin, o.has("-a --append"))
	}
	if Program(c) == "sponge" {
		return ""
	}
	return c.Stdin
}

func (t *tracer) dd(c *shell.Command) string {
	text, target := c.Stdin, ""
	for _, arg := range c.Args[1:] {
		if name, ok := strings.CutPrefix(arg, "if="); ok {
			text = t.Read(c, name)
		} else if name, ok := strings.CutPrefix(arg, "of="); ok {
			target = name
		}
	}
	if target == "" {
		return text
	}
	t.write(c, target, text, false)
	return ""
}

func (t *tracer) truncate(c *shell.Command) string {
	for _, name := range parse(c.Args[1:], "-s --size -r --reference").operands {
		t.write(c, name, "", false)
	}
	return ""
}

func (t *tracer) chmod(c *shell.Command) string {
	o := parse(c.Args[1:], "").abbreviated()
	names := from(o.operands, 1)
	if o.has("-r -w -x -i -b --reference") && Program(c) != "setfacl" { // a mode such as -x reads as an option
		names = o.operands
	}
	for _, name := range names {
		t.emit(c, Effect{Kind: Chmod, Target: t.path(c, name, true), Recursive: o.has("-R --recursive") || t.searching()})
	}
	return ""
}

func (t *tracer) touch(c *shell.Command) string {
	for _, name := range parse(c.Args[1:], "-d -r -t").operands {
		t.does(c, Chmod, t.path(c, name, true))
	}
	return ""
}

func (t *tracer) tar(c *shell.Command) string {
	args := slices.Clone(c.Args[1:])
	if len(args) > 0 && !isOption(args[0]) { // in "tar cfz NAME", f takes the next word wherever it stands
		if args[0] = "-" + args[0]; strings.Contains(args[0], "f") {
			args[0] = strings.Replace(args[0], "f", "", 1) + "f"
		}
	}
	o := parse(args, "-f --file -C --directory -T -X -I --exclude --files-from --strip-components")
	archive, dir := cmp.Or(o.value("-f --file"), "-"), cmp.Or(o.value("-C --directory"), ".")
	switch {
	case o.has("-c --create -r -u"):
		inner := c.In(dir)
		text := shell.Derive(t.input(inner, o.operands))
		if o.has("--remove-files") {
			t.remove(inner.With(slices.Concat([]string{"rm", "-r", "--"}, o.operands)...))
		}
		if archive == "-" {
			return text
		}
		t.write(c, archive, text, false)
	case o.has("-O --to-stdout"):
		return shell.Derive(t.Read(c, archive))
	case o.has("-x --extract"):
		t.fills(c, dir)
	}
	return unknown()
}

func (t *tracer) zip(c *shell.Command) string {
	args := c.Args[1:]
	if i := slices.Index(args, "-x"); i >= 0 { // all after it is left out
		args = args[:i]
	}
	o := parse(args, "-d -P")
	switch {
	case Program(c) == "unzip" && !o.has("-l -p -t -v -Z"):
		t.fills(c, cmp.Or(o.value("-d"), "."))
	case Program(c) == "zip" && o.operand(0) == "-":
		return shell.Derive(t.input(c, o.operands[1:]))
	case Program(c) == "zip":
		if o.has("-m --move") {
			t.putAway(c.With(slices.Concat([]string{"mv", "--"}, from(o.operands, 1))...))
		}
		t.write(c, o.operand(0), shell.Derive(t.input(c, from(o.operands, 1))), false)
	}
	return unknown()
}

// compress covers the programs that replace a file with its packed or unpacked form.
func (t *tracer) compress(c *shell.Command) string {
	o := parse(c.Args[1:], "-o -S")
	if len(o.operands) == 0 || o.has("-c --stdout") {
		return shell.Derive(t.input(c, o.operands))
	}
	t.makes(c, o.values("-o"), false)
	if !o.has("-t -l -o --test --list") {
		for _, name := range o.operands {
			t.fills(c, path.Dir(name))
		}
	}
	return unknown()
}

func (t *tracer) patch(c *shell.Command) string {
	o := parse(c.Args[1:], "-p -i -o -d -r -F --input --output --directory")
	if !o.has("--dry-run") {
		t.write(c, cmp.Or(o.value("-o --output"), o.operand(0), cmp.Or(o.value("-d --directory"), ".")+"/"+anyItem()), unknown(), true)
	}
	return unknown()
}

// ed writes its file if its input says so.
func (t *tracer) ed(c *shell.Command) string {
	if slices.ContainsFunc(shell.Lines(c.Stdin), func(line string) bool { return in(line, "w wq x") }) {
		t.editInPlace(c, parse(c.Args[1:], "-p").operands)
	}
	return unknown()
}
