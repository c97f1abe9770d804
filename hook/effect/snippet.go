package effect

import (
	"cmp"
	"slices"
	"strings"

	"guard/hook/shell"
	"guard/presets/secret"
)

// A token is a name, a string or one other character of awk, Perl, Ruby or PHP.
// That is enough to see what a one-line program starts, deletes and writes.
type token struct {
	text  string
	quote byte // of a string; zero otherwise
}

func (k token) is(words string) bool { return k.quote == 0 && in(k.text, words) }

func tokens(code string) []token {
	var list []token
	isName := func(b byte) bool { return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' }
	for i := 0; i < len(code); {
		start, b := i, code[i]
		i++
		afterOperator := len(list) == 0 || list[len(list)-1].is("~ ( , ! & | { } ; = m")
		switch {
		case b == ' ' || b == '\t' || b == '\n':
		case b == 's' && i < len(code) && strings.IndexByte("/|#!{", code[i]) >= 0 && (start == 0 || code[start-1] != '$'):
			i = afterSubstitution(code, i)
		case b == '#' && (start == 0 || code[start-1] != '$'):
			for i < len(code) && code[i] != '\n' {
				i++
			}
		case b == '"' || b == '\'' || b == '`' || b == '/' && afterOperator:
			var text strings.Builder
			for ; i < len(code) && code[i] != b; i++ {
				if code[i] == '\\' && i+1 < len(code) && (code[i+1] == b || code[i+1] == '\\') {
					i++
				}
				text.WriteByte(code[i])
			}
			list, i = append(list, token{text.String(), b}), i+1
		default:
			for isName(b) && i < len(code) && isName(code[i]) {
				i++
			}
			list = append(list, token{text: code[start:i]})
		}
	}
	return list
}

// afterSubstitution skips the two parts of Perl's s/a/b/, which are text, from the first delimiter on.
func afterSubstitution(code string, i int) int {
	end := code[i]
	if end == '{' {
		end = '}'
	}
	for parts := 0; parts < 2 && i+1 < len(code); {
		if i++; code[i] == '\\' {
			i++
		} else if code[i] == end {
			parts++
		}
	}
	return i + 1
}

// argument reads the strings that a call begins with. A hole stands for anything else.
func argument(c *shell.Command, list []token) string {
	var text strings.Builder
	for i, k := range list[:min(len(list), 32)] {
		switch {
		case k.quote != 0 && k.text == "HOME" && i > 0 && list[i-1].is("[ { ("), k.is("HOME home"):
			text.WriteString(c.Getenv("HOME"))
		case k.quote != 0 && i > 0 && list[i-1].is("(") && i > 1 && list[i-2].is("expand_path") && strings.HasPrefix(k.text, "~"):
			text.WriteString(c.Getenv("HOME") + k.text[1:])
		case k.quote != 0:
			text.WriteString(strings.NewReplacer("$ENV{HOME}", c.Getenv("HOME"), "#{", anyItem()).Replace(k.text))
		case k.is(","):
			text.WriteByte(' ')
		case k.is(") ; }"):
			return text.String()
		case !k.is("( . + $ [ ] { ENV Dir File expand_path getenv"):
			return text.String() + anyItem()
		}
	}
	return text.String()
}

const printers = "print printf say p pp puts echo"

// printsAt reports whether a token comes right after a word that prints.
func printsAt(list []token, i int) bool {
	return slices.ContainsFunc(list[max(0, i-3):i], func(k token) bool { return k.is(printers) })
}

// calls reports what the calls in a small program start and delete, and returns what they print.
func (t *tracer) calls(c *shell.Command, list []token) string {
	var out strings.Builder
	prints := slices.ContainsFunc(list, func(k token) bool { return k.is(printers) })
	for i, k := range list {
		switch {
		case k.quote == '`':
			c.Try(k.text)
		case k.is("ENV") && i > 0 && list[i-1].is("% p pp puts print") && (i+1 == len(list) || !list[i+1].is("[ .")) && prints:
			out.WriteString(shell.Environment.Text(""))
		case k.is("ENV ENVIRON") && prints && i+2 < len(list) && list[i+1].is("[ {") && secret.IsName(list[i+2].text) && printsAt(list, i):
			out.WriteString(shell.Secret.Text(list[i+2].text))
		case k.is("read readlines open file_get_contents") && prints && (k.is("open") || printsAt(list, i)):
			for _, name := range list[i:min(i+6, len(list))] {
				if name.quote != 0 {
					out.WriteString(shell.Excerpt.Text(c.Abs(strings.TrimLeft(name.text, "< "))))
				}
			}
		case k.is("while until") && i+1 < len(list) && (list[i+1].is("fork") || i > 0 && list[i-1].is("fork")):
			t.does(c, ForkBomb, "")
		case k.is("system exec shell_exec passthru popen spawn"):
			out.WriteString(c.Try(argument(c, list[i+1:])))
		case k.is("rm_rf rm_r rmtree remove_tree remove_dir remove_entry unlink rm_f"), k.is("delete rm") && i > 1 && list[i-2].is("File FileUtils"):
			t.delete(c, cmp.Or(argument(c, list[i+1:]), anyItem()), !k.is("unlink rm_f delete rm"))
		}
	}
	return out.String()
}

// snippet covers Perl, Ruby and PHP.
func (t *tracer) snippet(c *shell.Command) string {
	t.irreversible(c, Program(c))
	valued, inline := "-e -E -I -r -M -F", "-e -E"
	if Program(c) == "php" {
		valued, inline = "-r -d -c", "-r"
	}
	args, inPlace := make([]string, 0, len(c.Args)), false
	for _, arg := range c.Args[1:] {
		if before, _, found := strings.Cut(arg, "i"); found && isOption(before+"i") && strings.Trim(before, "-0123456789aplnw") == "" {
			inPlace, arg = true, before+"w" // what follows -i is a suffix for backups
		}
		args = append(args, arg)
	}
	o := leading(args, valued)
	code, files := strings.Join(o.values(inline), "\n"), o.operands
	if code == "" {
		code, files = t.Read(c, cmp.Or(o.operand(0), "-")), from(files, 1)
	}
	if hidden(code) {
		t.does(c, RunHidden, "")
	}
	out := t.calls(c, tokens(code))
	switch {
	case inPlace:
		t.editInPlace(c, files)
	case o.has("-p -n") && !blanksValues(code):
		out += shell.Derive(t.input(c, files))
	}
	return out + foreign(c.Stdin)
}
