package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// output is a redirection to a file.
type output struct {
	path    string
	appends bool
	text    *strings.Builder // nil unless it takes standard output
}

// redirected follows s with its redirections in place.
func (r *resolver) redirected(s *syntax.Stmt) status {
	if len(s.Redirs) == 0 {
		return r.compound(s)
	}
	c := r.command(s)
	stdin, out := r.stdin, r.out
	var outputs []output
	for _, rd := range s.Redirs {
		if o, ok := r.redirect(c, rd); ok {
			outputs = append(outputs, o)
		}
	}
	if s.Cmd == nil && r.stdin != stdin { // $(<file)
		r.emit(c, *r.stdin)
	}
	result := r.compound(s)
	r.stdin, r.out = stdin, out
	for _, o := range outputs {
		text := Output.Text("")
		if o.text != nil {
			text = o.text.String()
		}
		if !r.skipping() {
			r.sys.Write(c, o.path, text, o.appends)
		}
	}
	return result
}

func (r *resolver) redirect(c *Command, rd *syntax.Redirect) (o output, isFile bool) {
	fd := ""
	if rd.N != nil {
		fd = rd.N.Value
	}
	input := func(text string) {
		if fd == "" || fd == "0" {
			r.stdin = &text
		} else {
			c.Store("/dev/fd/"+fd, text)
		}
	}
	switch rd.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input(r.document(rd))
		return o, false
	case syntax.WordHdoc:
		input(r.word(rd.Word) + "\n")
		return o, false
	case syntax.DplIn:
		text, _ := c.Written("/dev/fd/" + r.word(rd.Word))
		input(text)
		return o, false
	}
	target := strings.Join(r.fields([]*syntax.Word{rd.Word}), " ")
	if rd.Op == syntax.RdrIn {
		if !r.skipping() {
			input(r.sys.Read(c, c.Abs(target)))
		}
		return o, false
	}
	op := rd.Op.String()
	stdout := rd.Op != syntax.RdrInOut && (fd == "" || fd == "1")
	_, notNumber := strconv.Atoi(target)
	switch {
	case target == "" || target == "/dev/stdout":
		return o, false
	case rd.Op == syntax.DplOut && (notNumber == nil || target == "-"), target == "/dev/stderr", target == "/dev/tty":
		if stdout && target != "1" {
			r.out = nil
		}
		return o, false
	}
	o = output{path: c.Abs(target), appends: strings.Contains(op, ">>") || rd.Op == syntax.RdrInOut}
	if stdout {
		o.text = new(strings.Builder)
		r.out = o.text
	}
	return o, true
}

// document returns the text of a here-document.
func (r *resolver) document(rd *syntax.Redirect) string {
	if rd.Hdoc == nil {
		return ""
	}
	delimiter := rd.Word.Lit()
	literal := delimiter == "" || strings.Contains(delimiter, `\`)
	var b strings.Builder
	for _, part := range rd.Hdoc.Parts {
		if lit, ok := part.(*syntax.Lit); !ok {
			b.WriteString(r.word(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: []syntax.WordPart{part}}}}))
		} else if literal {
			b.WriteString(lit.Value)
		} else {
			b.WriteString(unescape(lit.Value, "$`\\"))
		}
	}
	text := b.String()
	if !r.spend(len(text)) {
		return ""
	}
	if rd.Op == syntax.DashHdoc {
		b.Reset()
		for line := range strings.Lines(text) {
			b.WriteString(strings.TrimLeft(line, "\t"))
		}
		return b.String()
	}
	return text
}

// substitute follows a process substitution and returns the path that stands for it.
func (r *resolver) substitute(x *syntax.ProcSubst) string {
	name := "/dev/fd/" + strconv.Itoa(1000+len(r.files))
	r.files[name] = ""
	r.subshell(func() {
		if x.Op == syntax.CmdOut {
			input := Output.Text("")
			r.stdin = &input
			r.stmts(x.Stmts)
		} else {
			r.files[name] = r.capture(func() { r.stmts(x.Stmts) })
		}
	})
	return name
}
