package effect

import (
	"slices"
	"strings"

	"guard/hook/shell"
)

func (t *tracer) sed(c *shell.Command) string {
	args, inPlace := make([]string, 0, len(c.Args)), false
	for i, arg := range c.Args[1:] {
		before, _, found := strings.Cut(arg, "i")
		switch {
		case found && isOption(before+"i") && strings.Trim(before, "-nErsuz") == "" && !strings.HasPrefix(arg, "--"):
			inPlace, arg = true, before+"s" // what follows -i is a suffix for backups
		case c.Args[i] == "-i" && (arg == "" || in(arg, ".bak .orig")): // BSD's suffix is a word of its own
			continue
		}
		args = append(args, arg)
	}
	o := parse(args, "-e --expression -f --file -l").abbreviated()
	code, files := strings.Join(o.values("-e --expression"), "\n"), o.operands
	if file := o.value("-f --file"); file != "" {
		code, _ = t.load(c, t.Read(c, file))
	} else if !o.has("-e --expression") {
		code, files = o.operand(0), from(files, 1)
	}
	input, out := t.input(c, files), ""
	printed, added := shell.Derive(input), []string{}
	for _, s := range sedCommands(code) {
		if !c.Spend(len(out)) {
			break
		}
		switch s.name {
		case 's', 'a', 'i', 'c':
			added = append(added, s.text)
		case 'w', 'W':
			t.write(c, s.text, printed, false)
		case 'r', 'R':
			out += shell.Derive(t.Read(c, s.text))
		case 'e':
			if s.text == "" {
				s.text = input
			}
			out += c.Try(s.text)
		}
	}
	switch {
	case inPlace || o.has("--in-place"):
		t.editInPlace(c, files, added...)
		return out
	case blanksValues(code):
		return out + foreign(input)
	}
	return out + printed
}

// editInPlace reports that files are changed where they are, and get the added text among the rest.
func (t *tracer) editInPlace(c *shell.Command, files []string, added ...string) {
	text := strings.Join(added, "\n")
	for _, file := range files {
		if text != "" && c.Spend(len(text)) { // not stored, since it is no line of the file
			t.emit(c, Effect{Kind: Write, Target: t.path(c, file, true), Text: unknown() + text, Keeps: true})
		}
		t.write(c, file, unknown(), true)
	}
}

// blanksValues reports whether a program replaces all after the = of NAME=value, or all but a glimpse.
func blanksValues(code string) bool {
	return slices.ContainsFunc(sedCommands(code), func(s sedCommand) bool {
		pattern := strings.TrimSuffix(s.pattern, "$")
		before, ok := strings.CutSuffix(pattern, ".*")
		if !ok {
			before, ok = strings.CutSuffix(strings.Replace(pattern, `.\+`, ".+", 1), ".+")
		}
		_, kept, equals := strings.Cut(before, "=")
		return s.name == 's' && ok && equals && !strings.Contains(s.text, "&") && !strings.ContainsAny(kept, "*+")
	})
}

type sedCommand struct {
	name    byte
	pattern string // of s
	text    string // the replacement of s; the file or command of others
}

// bracketEnd returns where the bracket expression that text begins with ends. A delimiter in it is a character.
func bracketEnd(text string) int {
	i := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
	for inClass := false; i < len(text) && (inClass || text[i] != ']'); i++ {
		inClass = text[i] != ']' && (inClass || strings.HasPrefix(text[i:], "[:"))
	}
	return i
}

// sedCommands lists the commands of a sed program. The flags w and e of s are listed as commands too.
func sedCommands(code string) []sedCommand {
	var list []sedCommand
	until := func(end byte, isPattern bool) string {
		i := 0
		for ; i < len(code) && code[i] != end; i++ {
			if code[i] == '\\' {
				i++
			} else if code[i] == '[' && isPattern {
				i += bracketEnd(code[i:])
			}
		}
		text := code[:min(i, len(code))]
		code = code[min(i+1, len(code)):]
		return text
	}
	next := func() byte {
		if code == "" {
			return 0
		}
		b := code[0]
		code = code[1:]
		return b
	}
	for code != "" {
		switch b := next(); b {
		case '/':
			until('/', true)
		case '\\':
			until(next(), true)
		case 's', 'y':
			end := next()
			s := sedCommand{b, until(end, b == 's'), until(end, false)}
			list = append(list, s)
			for code != "" && strings.IndexByte("gpiImMe0123456789", code[0]) >= 0 {
				if next() == 'e' {
					list = append(list, sedCommand{name: 'e', text: strings.ReplaceAll(s.text, "&", anyItem())})
				}
			}
		case 'w', 'W', 'r', 'R', 'e', 'a', 'i', 'c', '#':
			list = append(list, sedCommand{name: b, text: strings.TrimSpace(until('\n', false))})
		case ':', 'b', 't', 'T':
			if i := strings.IndexAny(code, ";\n"); i >= 0 {
				code = code[i:]
			} else {
				code = ""
			}
		}
	}
	return list
}
