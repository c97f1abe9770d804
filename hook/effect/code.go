package effect

import (
	"cmp"
	"slices"
	"strings"

	"guard/hook/script"
	"guard/hook/shell"
)

// filler is what the scanners see in place of a hole. It is a name in each of their languages.
const filler = "__guard_unknown__"

func (t *tracer) python(c *shell.Command) string {
	args := c.Args[1:]
	// -c and -m end the options: what follows their value belongs to the program.
	end := slices.IndexFunc(args, func(arg string) bool {
		return isOption(arg) && arg[1] != '-' && in(arg[len(arg)-1:], "c m")
	})
	o := leading(args, "-c -m -W -X")
	if end >= 0 && end < len(args)-len(o.operands) {
		o = leading(args[:min(end+2, len(args))], "-c -m -W -X")
		o.operands = from(args, end+2)
	}
	switch module := o.value("-m"); {
	case o.has("-V --version -h"):
		return unknown()
	case o.has("-c"):
		return t.scan(c, script.Program{Language: script.Python, Source: o.value("-c")}, o.operands)
	case in(module, "twine pip uv poetry hatch flit base64 awscli"):
		return c.With(slices.Concat([]string{strings.TrimSuffix(module, "cli")}, o.operands)...).Exec()
	case module == "json.tool":
		return t.filter(c.With(slices.Concat([]string{module}, o.operands)...), filter{})
	case module != "":
		for _, file := range []string{".py", "/__main__.py"} {
			file = strings.ReplaceAll(module, ".", "/") + file
			if text, _ := t.load(c, t.Read(c, file)); !shell.Blind(text) {
				return t.scanFile(c, script.Python, slices.Concat([]string{file}, o.operands))
			}
		}
		return foreign(c.Stdin)
	}
	t.irreversible(c, "python")
	return t.scanFile(c, script.Python, o.operands)
}

const nodeValued = "-e --eval -r --require --import --loader --experimental-loader --env-file --input-type -C --conditions --tsconfig -P --project --preload --cwd"

func (t *tracer) node(c *shell.Command) string {
	args := c.Args[1:]
	if first(args) == "watch" {
		args = args[1:]
	}
	o := leading(args, nodeValued+" --run")
	language := script.TypeScript
	if Program(c) == "node" {
		language = script.JavaScript
	}
	for _, module := range o.values("-r --require --import --preload") {
		if strings.HasPrefix(module, ".") || strings.HasPrefix(module, "/") {
			t.scanFile(c, language, []string{module})
		}
	}
	prints := o.has("-p --print")
	switch {
	case o.has("-c --check -v --version --test"):
		return unknown()
	case o.has("--run"):
		return t.packageScript(c, c.Dir, o.value("--run"), o.operands)
	case o.has("-e --eval"):
		return t.scan(c, script.Program{Language: language, Source: o.value("-e --eval"), PrintsResult: prints}, o.operands)
	case prints:
		return t.scan(c, script.Program{Language: language, Source: cmp.Or(o.value("--print"), o.operand(0)), PrintsResult: true}, from(o.operands, 1))
	}
	return t.scanFile(c, language, o.operands)
}

func (t *tracer) deno(c *shell.Command) string {
	o := leading(from(c.Args, 2), "-c --config --import-map --ext")
	switch verb := first(c.Args[1:]); {
	case verb == "eval":
		return t.scan(c, script.Program{Language: script.TypeScript, Source: o.operand(0), PrintsResult: o.has("-p --print")}, from(o.operands, 1))
	case verb == "run" && isWebAddress(o.operand(0)):
		t.does(c, RunHidden, "")
	case verb == "run":
		return t.scanFile(c, script.TypeScript, o.operands)
	case isScriptName(verb) && verb != "install" || isOption(verb):
		return t.scanFile(c, script.TypeScript, leading(c.Args[1:], "").operands)
	}
	return t.other(c)
}

// scanFile scans the program that the first argument names, or else the one on standard input.
func (t *tracer) scanFile(c *shell.Command, language script.Language, args []string) string {
	p := script.Program{Language: language, Source: c.Stdin}
	if name := first(args); name != "" && name != "-" {
		p.Name = t.path(c, name, true)
		p.Source = t.Read(c, p.Name)
		if byName, ok := script.LanguageOf(name); ok && language != script.Python && byName != script.Python {
			p.Language = byName
		}
	}
	return t.enter(p.Name+p.Source[:min(len(p.Source), 256)], func() string { return t.scan(c, p, from(args, 1)) })
}

// hidden reports whether a line of code is downloaded or decoded text, and not merely holds some.
func hidden(code string) bool {
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); shell.Blind(line) && has(line, shell.Download, shell.Decoded) {
			return true
		}
	}
	return false
}

// scan reports what a program's code would do, and returns what it prints.
func (t *tracer) scan(c *shell.Command, p script.Program, args []string) string {
	if hidden(p.Source) {
		t.does(c, RunHidden, "")
		return unknown()
	}
	if shell.Blind(p.Source) {
		p.Source, _ = t.load(c, p.Source)
	}
	p.Source = toSource(p.Source)
	if p.Source == filler || p.Source == "" || !c.Spend(len(p.Source)/8) {
		return foreign(c.Stdin)
	}
	if shell.Known(c.Dir) {
		p.Dir = c.Dir
	}
	for _, arg := range args {
		p.Args = append(p.Args, toScript(arg))
	}
	p.Getenv = func(name string) (string, bool) {
		value := c.Getenv(name)
		return string(toScript(value)), value != shell.Variable.Text(name)
	}
	p.Read = func(name string) (string, bool) {
		text, _ := t.load(c, t.Read(c, name))
		return toSource(text), !shell.Blind(text)
	}
	findings, err := script.Scan(p)
	if err != nil && t.err == nil {
		t.err = err
	}
	outer := t.quote
	defer func() { t.quote = outer }()
	var out strings.Builder
	out.WriteString(foreign(c.Stdin))
	for _, f := range findings {
		t.quote = Quote{f.File, f.Line, strings.ReplaceAll(f.Text, filler, "…")}
		out.WriteString(t.finding(c, f))
	}
	return out.String()
}

func toSource(s string) string { return shell.Fill(s, func(shell.Hole) string { return filler }) }

func toScript(s string) script.Text {
	return script.Text(shell.Fill(s, func(shell.Hole) string { return script.Unknown }))
}

func fromScript(s script.Text) string {
	return strings.ReplaceAll(s.Fill(anyItem()), filler, anyItem())
}

// finding reports one thing that code does, and returns what that prints.
func (t *tracer) finding(c *shell.Command, f script.Finding) string {
	target := fromScript(f.Target)
	switch f.Kind {
	case script.Send:
		to := anyItem()
		if host, port, ok := f.Host(); ok {
			to = hostPort(fromScript(script.Text(host)), port)
		}
		t.does(c, CodeSend, to)
		return ""
	case script.Network:
		if t.does(c, CodeNetwork, target); f.Unconditional && isWebAddress(target) {
			t.does(c, Fetch, target)
		}
		return ""
	}
	if !f.Unconditional {
		return ""
	}
	child := c.Fed("")
	if f.Dir != "" {
		child.Dir = c.Abs(fromScript(f.Dir))
	}
	switch f.Kind {
	case script.Delete:
		t.delete(c, target, f.Recursive)
	case script.Write:
		text := unknown()
		if f.From != "" {
			text = t.Read(c, fromScript(f.From))
		}
		t.write(c, target, text, false)
	case script.PrintFile:
		return shell.Derive(t.Read(c, target))
	case script.PrintEnv:
		if target == "" {
			return shell.Environment.Text("")
		}
		return shell.Secret.Text(target)
	case script.RunFetched:
		t.does(c, RunHidden, "")
	case script.Shell:
		return child.Try(target)
	case script.Exec:
		child.Args = nil
		for _, arg := range f.Argv {
			child.Args = append(child.Args, fromScript(arg))
		}
		return child.Exec()
	}
	return ""
}
