package effect

import (
	"strings"

	"guard/hook/shell"
)

func (t *tracer) awk(c *shell.Command) string {
	o := leading(c.Args[1:], "-F -v -f -i -e --file --source --include --assign --field-separator")
	code, operands := o.value("-e --source"), o.operands
	if file := o.value("-f --file"); file != "" {
		code, _ = t.load(c, t.Read(c, file))
	} else if code == "" {
		code, operands = o.operand(0), from(operands, 1)
	}
	var files []string
	for _, operand := range operands {
		if name, _, assigns := strings.Cut(operand, "="); !assigns || strings.Contains(name, "/") {
			files = append(files, operand)
		}
	}
	input := t.input(c, files)
	list, printed := tokens(code), shell.Derive(input)
	indexesEnv, runsInput := strings.Contains(code, "ENVIRON["), strings.Contains(code, "system($0)") && has(input, shell.Download, shell.Decoded)
	out, printing := t.calls(c, list), false
	for i, k := range list {
		if !c.Spend(len(out) / 16) {
			break
		}
		next := token{}
		if i+1 < len(list) {
			next = list[i+1]
		}
		switch {
		case k.is("print printf"):
			printing = true
		case k.is("; }"):
			printing = false
		case k.is(">") && printing && next.quote == '"':
			t.write(c, argument(c, list[i+1:]), printed, list[i-1].is(">"))
		case k.is("|") && printing && next.quote == '"':
			child := c.Fed(printed)
			if list[i-1].quote == '"' {
				child.Stdin = list[i-1].text
			}
			out += child.Try(next.text)
		case k.is("|") && next.is("getline") && i > 0 && list[i-1].quote == '"':
			c.Try(list[i-1].text)
		case k.is("in") && next.is("ENVIRON") && indexesEnv:
			out += shell.Environment.Text("")
		case k.is("system") && runsInput:
			t.does(c, RunHidden, "")
		}
	}
	if o.value("-i --include") == "inplace" {
		t.editInPlace(c, files)
		return out
	}
	if o.value("-F --field-separator") == "=" && strings.Contains(code, "$1") && !showsValues(code) {
		return out + foreign(input)
	}
	return out + printed
}

// showsValues reports whether an awk program prints more of NAME=value than the name or a length.
func showsValues(code string) bool {
	_, printed, prints := strings.Cut(strings.ReplaceAll(code, "length($2)", ""), "print")
	return !prints || !strings.Contains(printed, "$1") || strings.Count(printed, "$") > strings.Count(printed, "$1")
}
