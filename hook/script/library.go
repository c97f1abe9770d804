package script

import (
	"strings"

	"guard/presets/secret"
)

// An action does to the scan what a library function would do, and returns its result.
type action func(*call) *value

// A library says what the names outside the project mean in one language.
type library struct {
	calls   map[string]action // by symbol
	fields  map[string]action // symbols that have a value without being called
	aliases map[string]string // second names of a module or a function
}

// A row gives an action to each of its names, as a field of each of its owners.
// Both are lists with spaces between; an owner of "." is the global scope.
type row struct {
	owners, names string
	do            action
}

func table(rows ...[]row) map[string]action {
	out := map[string]action{}
	for _, part := range rows {
		for _, r := range part {
			for owner := range strings.FieldsSeq(r.owners) {
				for name := range strings.FieldsSeq(r.names) {
					out[strings.TrimPrefix(owner+"."+name, "..")] = r.do
				}
			}
		}
	}
	return out
}

func (l library) knows(symbol string) bool {
	return l.calls[symbol] != nil || l.fields[symbol] != nil || l.aliases[symbol] != ""
}

// An operand picks one value out of a call.
type operand = action

func arg(i int, names ...string) operand { return func(c *call) *value { return c.arg(i, names...) } }

func self(c *call) *value { return c.self() }

func constant(s string) action { return func(*call) *value { return text(s) } }

// handle returns an object of the given kind, which remembers the text of an operand.
func handle(kind string, of operand) action {
	return func(c *call) *value { return of(c).as(kind) }
}

// both does first and then second, and returns the latter's result.
func both(first, second action) action {
	return func(c *call) *value {
		first(c)
		return second(c)
	}
}

// reshapes is for a function that returns its first argument's contents in another form.
func reshapes(c *call) *value { return c.arg(0).blurred() }

// stringOf is for a function that returns its first argument as a string.
func stringOf(c *call) *value { return c.arg(0).as("") }

func decodes(*call) *value { return &value{origin: origin{fetched: true}} }

func prints(c *call) *value {
	for _, v := range c.args {
		if v.shows != 0 {
			c.report(Finding{Kind: v.shows}, text(v.source))
		}
	}
	return unknown
}

// exits makes what follows conditional, unless it is the exit of a failed check.
func exits(c *call) *value {
	if status, _ := c.arg(0).only(); (status == "0" || len(c.args) == 0) && c.blind == 0 {
		c.mayHaveExited = true
	}
	return unknown
}

func isEnvironment(v *value) bool { return v.symbol == "os.environ" || v.symbol == "process.env" }

func isEnvironmentMethod(name string) bool {
	switch name {
	case "get", "pop", "setdefault", "items", "values", "copy", "toObject":
		return true
	}
	return false
}

func environment(name string) action {
	return func(*call) *value { return &value{symbol: name, origin: origin{shows: PrintEnv}} }
}

// variable returns an environment variable. A secret's value is never read, so no finding can hold it.
func (s *scan) variable(name string) *value {
	if v := s.env.field(name); v != nil {
		return v
	}
	if len(name) > maxSymbol {
		return unknown
	}
	if secret.IsName(name) {
		return &value{origin: origin{shows: PrintEnv, source: name}}
	}
	if s.Getenv != nil {
		if v, ok := s.Getenv(name); ok {
			return text(v)
		}
	}
	return none
}

// getenv is for a function of a variable's name and a default.
func getenv(c *call) *value {
	name, ok := c.arg(0, "key").only()
	if !ok {
		return unknown
	}
	if v := c.variable(name); !v.unset {
		return v
	}
	return c.arg(1, "default")
}

// commandLine returns the program's arguments, after so many others.
func commandLine(leading int) action {
	return func(c *call) *value {
		v := list()
		v.symbol = "<argv>"
		for range leading - 1 {
			v.add(unknown)
		}
		if c.Name != "" || c.Language == Python {
			v.add(text(c.pathOf(&file{name: c.Name})))
		}
		for _, a := range c.Args {
			v.add(text(string(a)))
		}
		return v
	}
}

// runs is for a function that runs its first argument as code of the same language.
func runs(c *call) *value {
	code := c.arg(0, "source")
	if code.fetched {
		c.report(Finding{Kind: RunFetched}, text(""))
	}
	src, ok := code.only()
	if !ok || c.files > maxImports || c.bytes+len(src) > MaxSize {
		return unknown
	}
	mark := len(c.found)
	p := c.parse(&file{name: c.file.name, language: c.file.language, src: src, main: c.file.main}, c.in)
	p.statements()
	c.spend(len(c.found) - mark)
	for i := mark; i < len(c.found); i++ {
		c.found[i].position = c.position
	}
	return unknown
}
