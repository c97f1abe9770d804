package effect

import (
	"slices"
	"strings"

	"guard/hook/shell"
)

// database covers the clients that take statements.
func (t *tracer) database(c *shell.Command) string {
	const inline = "-c --command -e --execute --eval --query -Q -cmd"
	o := parse(c.Args[1:], inline+" -f --file -h -U -d -u -separator")
	statements, file := append(o.values(inline), c.Stdin), ""
	for _, name := range o.values("-f --file") {
		statements = append(statements, t.Read(c, name))
	}
	if in(Program(c), "sqlite3 duckdb") {
		if file = o.operand(0); file == "" || file == ":memory:" {
			return unknown()
		}
		statements, file = append(statements, o.operands[1:]...), c.Abs(file)
	}
	// Migrations drop tables as a matter of course, so in a file on disk only a whole database counts.
	typed := strings.Join(statements, ";\n")
	if all, loaded := t.load(c, typed); destroysData(typed, true) || loaded && destroysData(all, false) {
		t.emit(c, Effect{Kind: Destroy, Target: file, Text: "a database, or a table in one"})
	}
	return unknown()
}

// destroysData reports whether SQL, or a script for MongoDB, drops or empties a database or, if asked, a table.
func destroysData(text string, tables bool) bool {
	var words []string
	for text = strings.ToLower(text) + ";"; text != ""; {
		n := 1
		skipTo := func(end string) {
			if n = len(text) - 1; strings.Contains(text[1:], end) {
				n = min(n, 1+strings.Index(text[1:], end)+len(end))
			}
		}
		switch b := text[0]; {
		case b == '\'' || b == '"':
			skipTo(text[:1])
		case strings.HasPrefix(text, "--"):
			skipTo("\n")
		case strings.HasPrefix(text, "/*"):
			skipTo("*/")
		case b >= 'a' && b <= 'z':
			n = strings.IndexFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' })
			if words = append(words, text[:n]); text[n] == '(' && (text[:n] == "dropdatabase" || tables && text[:n] == "drop") {
				return true
			}
		case b == ';':
			switch verb, object := first(words), first(from(words, 1)); {
			case verb == "drop" && in(object, "database keyspace"):
				return true
			case !tables:
			case verb == "drop" && in(object, "schema table owned"), verb == "truncate", verb == "delete" && object == "from" && !slices.Contains(words, "where"):
				return true
			}
			words = words[:0]
		}
		text = text[n:]
	}
	return false
}
