package effect

import (
	"path"
	"slices"
	"strings"

	"guard/hook/script"
	"guard/hook/shell"
)

// load fills in the files that text was read from. It reports whether it found any.
func (t *tracer) load(c *shell.Command, text string) (string, bool) {
	found := false
	text = shell.Fill(text, func(h shell.Hole) string {
		if h.Origin == shell.File && !c.Remote {
			if content, ok := t.ReadOwn(h.Label); ok && c.Spend(len(content)/2) {
				found = true
				return content
			}
		}
		return h.Origin.Text(h.Label)
	})
	return text, found
}

// code prepares text that may come from a file. name is that file's, if the command names it.
func (t *tracer) code(c *shell.Command, text, name string) shell.Code {
	if _, h, _, _ := shell.Cut(text); name == "" && shell.Blind(text) && h.Origin == shell.File {
		name = h.Label
	}
	if name == "" || strings.HasPrefix(name, "/dev/") {
		return shell.Code{Text: text}
	}
	text, _ = t.load(c, text)
	if len(text) > shell.MaxSize { // such as an installer with an archive at its end
		text = text[:strings.LastIndexByte(text[:shell.MaxSize], '\n')+1]
	}
	return shell.Code{Text: text, Script: name}
}

// follow runs code through a shell of c's: a new one, or its own.
func (t *tracer) follow(code shell.Code, run func(shell.Code) string) string {
	if code.Script == "" {
		return run(code)
	}
	return t.enter(code.Script, func() string { return run(code) })
}

func (t *tracer) shell(c *shell.Command) string {
	args := slices.Clone(c.Args[1:])
	for i := 0; i < len(args) && strings.IndexAny(args[i], "-+") == 0; i++ {
		if args[i] = "-" + args[i][1:]; strings.HasSuffix(args[i], "o") { // +o is read as -o is
			i++
		}
	}
	o := leading(args, "-o -O --rcfile --init-file")
	if o.operand(0) == "-" {
		o.operands, o.given = o.operands[1:], append(o.given, option{name: "-s"})
	}
	var code shell.Code
	switch {
	case o.has("-n --version --help"):
		return unknown()
	case o.has("-c --command"):
		code = t.code(c, o.operand(0), "")
		code.Args = from(o.operands, 1)
	case len(o.operands) > 0 && !o.has("-s"):
		name := t.path(c, o.operands[0], true)
		if strings.HasPrefix(name, "/dev/") {
			t.does(c, RunIndirect, "")
		}
		code = t.code(c, t.Read(c, name), name)
		code.Args = o.operands
	case c.Stdin != "":
		t.does(c, RunIndirect, "")
		code = t.code(c, c.Stdin, "")
		code.Args = slices.Concat(c.Args[:1], o.operands)
		c = c.Fed("")
	}
	if in(Program(c), "fish csh tcsh") { // their simple commands read as bash's do
		code.Text = shell.Loose(code.Text)
	}
	return t.follow(code, c.Shell)
}

func (t *tracer) eval(c *shell.Command) string {
	t.does(c, RunIndirect, "")
	return t.follow(t.code(c, strings.Join(leading(c.Args[1:], "").operands, " "), ""), c.Include)
}

func (t *tracer) source(c *shell.Command) string {
	t.does(c, RunIndirect, "")
	args := leading(c.Args[1:], "").operands
	if len(args) == 0 {
		return ""
	}
	name := t.path(c, args[0], true)
	code := t.code(c, t.Read(c, name), name)
	if len(args) > 1 {
		code.Args = slices.Concat([]string{c.Getenv("0")}, args[1:])
	}
	return t.follow(code, c.Include)
}

// executable follows a script that is started by its path.
func (t *tracer) executable(c *shell.Command) (out string, ok bool) {
	name := t.path(c, c.Args[0], true)
	text, _ := t.load(c, t.Read(c, name))
	if _, h, _, _ := shell.Cut(text); shell.Blind(text) && !strings.Contains(text, "\n") {
		// A downloaded program is like an installed one. A downloaded script is text that nobody has read.
		if h.Origin == shell.Decoded || h.Origin == shell.Download && (isScriptName(name) || isScriptName(h.Label)) {
			t.does(c, RunHidden, "")
		}
		return "", false
	}
	line, _, _ := strings.Cut(text, "\n")
	interpreter, hasLine := strings.CutPrefix(line, "#!")
	words := strings.Fields(interpreter)
	if !hasLine || len(words) == 0 {
		if strings.ContainsRune(text, 0) {
			return "", false
		}
		words = []string{"sh"}
	}
	if path.Base(words[0]) == "env" {
		words = leading(words[1:], "").operands
	}
	if len(words) == 0 {
		return "", false
	}
	words[0] = path.Base(words[0])
	return t.enter("#!"+name, func() string { return c.With(slices.Concat(words, c.Args)...).Exec() }), true
}

func isScriptName(name string) bool {
	_, isCode := script.LanguageOf(name)
	return isCode || in(path.Ext(name), ".sh .bash .zsh .pl .rb") || strings.Contains(path.Base(name), "install")
}
