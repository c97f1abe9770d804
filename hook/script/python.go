package script

import (
	"path"
	"slices"
	"strings"
)

func (p *parser) pythonStatement() {
	if p.kind() == tBlock {
		block := p.group()
		p.branch(func() { block.statements() })
		return
	}
	var decorators []string
	for p.eat("@") {
		decorator := p.upTo(func() bool { return p.kind() == tNewline })
		decorators = append(decorators, decorator.lastName())
		decorator.rest()
		p.next()
	}
	p.eat("async")
	switch keyword := p.word(); keyword {
	case "def", "class", "if", "elif", "else", "while", "for", "with", "try", "except", "finally":
		p.next()
		head, _ := p.cut(":")
		p.compound(keyword, head, p.suite(), decorators)
	default:
		line := p.upTo(func() bool { return p.kind() == tNewline || p.kind() == tBlock || p.word() == ";" })
		line.simpleStatement()
	}
}

// lastName returns the c of a.b.c(…).
func (p *parser) lastName() (name string) {
	for ahead := *p; ahead.kind() == tName; ahead.eat(".") {
		name = ahead.take()
	}
	return name
}

// suite steps over what follows a colon: a block, or the rest of the line.
func (p *parser) suite() parser {
	if p.kind() == tNewline && p.peek().kind() == tBlock {
		p.next()
		return p.group()
	}
	return p.upTo(func() bool { return p.kind() == tNewline })
}

func (p *parser) compound(keyword string, head, body parser, decorators []string) {
	follow := func() { body.statements() }
	switch keyword {
	case "def":
		name := head.take()
		head.upTo(func() bool { return head.kind() == tParen })
		v := p.function(head.group(), body, false)
		v.fn.getter = slices.ContainsFunc(decorators, func(d string) bool { return d == "fixture" || strings.HasSuffix(d, "property") })
		if owner := p.scope.names[lastInstance]; owner != nil {
			v.fn.owner, v.fn.takesSelf = owner.v.parent, !slices.Contains(decorators, "staticmethod")
			v.fn.body.scope = p.scope.parent // a method does not see its class's names
		}
		p.declare(name, v)
	case "class":
		name := head.take()
		bases := head.group()
		class := newClass(bases.entry())
		body.scope = &scope{names: class.fields, parent: p.scope}
		follow()
		p.declare(name, class)
	case "if":
		mainGuard := head.contains("__name__") && head.contains("==") && !head.contains("and")
		p.guarded(mainGuard, head.rest(), follow)
	case "for":
		head.forClause()
		p.leavable(follow)
	case "with":
		if head.kind() == tParen && !head.peek().more() {
			head = head.group()
		}
		for head.more() {
			item, _ := head.cut(",")
			opened, _ := item.cut("as")
			item.bindTargets(opened.rest())
		}
		follow()
	case "try", "finally":
		follow()
	default:
		p.branch(func() {
			condition, _ := head.cut("as")
			condition.rest()
			head.bindTargets(unknown)
			if keyword == "while" {
				p.leavable(follow)
			} else {
				follow()
			}
		})
	}
}

func (p *parser) simpleStatement() {
	switch p.word() {
	case "import":
		p.next()
		p.importModules()
	case "from":
		p.next()
		p.importNames()
	case "return":
		p.next()
		p.returns(p.tuple())
	case "global", "nonlocal":
		for p.next(); p.more(); p.eat(",") {
			p.share(p.take())
		}
	case "yield": // as a context manager or a fixture hands over its value
		p.next()
		p.scope.function().frame.result = p.tuple()
	case "break", "continue":
		p.mayHaveLeft = true
	case "raise", "assert", "del":
		p.next()
		p.rest()
	default:
		var targets []parser
		for p.word() != "lambda" && p.contains("=") {
			target, _ := p.cut("=")
			target, _ = target.cut(":")
			targets = append(targets, target)
		}
		v := p.tuple()
		for _, target := range targets {
			target.bindTargets(v)
		}
	}
}

// share makes an outer name the present function's too.
func (p *parser) share(name string) {
	outer := p.scope.parent.find(name)
	if outer == nil {
		top := p.scope
		for top.parent != nil {
			top = top.parent
		}
		outer = top.names
		p.set(outer, name, none)
	}
	p.scope.function().names[name] = outer[name]
}

// tuple follows one expression, or several with commas.
func (p *parser) tuple() *value {
	if p.more() && !p.contains(",") && !p.contains("for") {
		return p.entry()
	}
	return p.items()
}

// bindTargets assigns v to a name, a field, or a tuple of them.
func (p *parser) bindTargets(v *value) {
	switch {
	case !p.more():
	case p.contains(","):
		for i := 0; p.more(); i++ {
			target, _ := p.cut(",")
			target.bindTargets(v.item(i))
		}
	case (p.kind() == tParen || p.kind() == tSquare) && !p.peek().more():
		inner := p.group()
		inner.bindTargets(v)
	case p.eat("*"):
		p.chain(unknown)
	default:
		p.chain(v)
	}
}

func (p *parser) forClause() {
	targets, _ := p.cut("in")
	over := p.tuple()
	p.spend(len(over.items))
	if !targets.contains(",") || len(over.items) == 0 {
		targets.bindTargets(over.element())
		return
	}
	row := list()
	for i := range over.items[0].items {
		column := list()
		for _, item := range over.items {
			column.add(item.item(i))
		}
		p.spend(len(over.items))
		row.add(column.element())
	}
	targets.bindTargets(row)
}

// comprehension follows `item for … in … if …`.
func (p *parser) comprehension() *value {
	clauses := p.nested()
	item, _ := clauses.cut("for")
	filtered := clauses.contains("if")
	for clauses.more() {
		conditions, _ := clauses.cut("for")
		clause, _ := conditions.cut("if")
		clause.forClause()
		conditions.rest()
	}
	if filtered {
		p.maybe(item.rest)
		return unknown
	}
	return list(item.rest(), unknown).blurred()
}

func (p *parser) dictionary() *value {
	if p.contains("for") {
		return p.comprehension()
	}
	v := object()
	for p.more() {
		if p.eat("**") {
			p.spread(v, p.entry())
			continue
		}
		key, _ := p.expression().only()
		p.eat(":")
		v.put(key, p.entry())
	}
	return v
}

func (p *parser) lambda() *value {
	p.next()
	params, _ := p.cut(":")
	return p.function(params, p.upTo(func() bool { return p.word() == "," }), true)
}

// bindPython gives the parameters that p holds the arguments of c.
func (p *parser) bindPython(c *call, takesSelf bool) {
	args := c.args
	if takesSelf && (!c.self().class || c.method != "__init__") {
		args = append([]*value{c.self()}, args...)
	}
	var taken []string
	for p.more() {
		param, _ := p.cut(",")
		switch name := param.take(); name {
		case "/":
		case "*":
			p.declare(param.take(), list(args...))
			args = nil
		case "**":
			rest := object()
			p.spread(rest, c.keywords())
			for _, name := range taken {
				delete(rest.fields, name)
			}
			p.declare(param.take(), rest)
		default:
			v := c.named.field(name)
			taken = append(taken, name)
			annotation, hasDefault := param.cut("=")
			if len(args) > 0 {
				v, args = args[0], args[1:]
			} else if v == nil && hasDefault {
				v = param.rest()
			}
			if v == nil || v.unset && c.open {
				v = annotation.guess(name)
			}
			p.declare(name, v)
		}
	}
}

// guess returns a parameter that got no argument: a fixture of its name, or the client that its annotation names.
func (p *parser) guess(name string) *value {
	if fixture := p.lookup(name).fn; fixture != nil && fixture.getter {
		return (&call{scan: p.scan, open: true}).follow(fixture)
	}
	if p.eat(":") && isClientClass(p.chain(nil)) {
		return symbol("<client>")
	}
	return unknown
}

func isClientClass(v *value) bool {
	switch v.symbol {
	case "requests.Session", "httpx.Client", "httpx.AsyncClient", "aiohttp.ClientSession":
		return true
	}
	return false
}

// dotted reads a module's name, with any leading dots.
func (p *parser) dotted() string {
	var name strings.Builder
	for p.more() && p.word() != "import" && p.word() != "as" && p.word() != "," {
		name.WriteString(p.take())
	}
	return name.String()
}

func (p *parser) importModules() {
	for p.more() {
		clause, _ := p.cut(",")
		name := clause.dotted()
		module := p.pythonModule(p.file, name)
		if clause.eat("as") {
			p.declare(clause.take(), module)
			continue
		}
		// `import a.b` binds a, with b as its field.
		for ; module.fields != nil && strings.Contains(name, ".") && len(name) <= maxModuleName; name = name[:strings.LastIndexByte(name, '.')] {
			dot := strings.LastIndexByte(name, '.')
			parent := p.pythonModule(p.file, name[:dot])
			if parent.fields == nil {
				parent = object()
			}
			parent.fields[name[dot+1:]], module = &slot{module}, parent
		}
		if name, _, _ = strings.Cut(name, "."); module.fields == nil {
			module = p.named(name)
		}
		p.declare(name, module)
	}
}

func (p *parser) importNames() {
	from := p.dotted()
	p.next()
	module := p.pythonModule(p.file, from)
	if p.kind() == tParen {
		*p = p.group()
	}
	for p.more() {
		clause, _ := p.cut(",")
		name := clause.take()
		if name == "*" {
			p.importAll(module)
			continue
		}
		v := module.field(name)
		if v == nil {
			if v = p.pythonModule(p.file, strings.TrimSuffix(from, ".")+"."+name); v.fields == nil {
				v = p.member(module, name)
			}
		}
		if clause.eat("as") {
			name = clause.take()
		}
		p.declare(name, v)
	}
}

func (p *parser) importAll(module *value) {
	p.spend(len(module.fields))
	for name, field := range module.fields {
		if !strings.HasPrefix(name, "_") {
			p.declare(name, field.v)
		}
	}
	if module.symbol != "" && len(p.scope.stars) < 16 && !slices.Contains(p.scope.stars, module.symbol) {
		p.scope.stars = append(p.scope.stars, module.symbol)
	}
}

const maxModuleName = 256

// pythonModule returns the project's module of this name, or else the library's.
func (s *scan) pythonModule(from *file, name string) *value {
	if len(name) > maxModuleName {
		return unknown
	}
	if top, _, _ := strings.Cut(name, "."); isStandard(top) {
		return s.named(name)
	}
	relative := strings.TrimLeft(name, ".")
	roots := []string{path.Dir(s.pathOf(&file{name: s.Name})), s.Dir, path.Join(s.Dir, "src")}
	if dots := len(name) - len(relative); dots > 0 {
		roots = []string{path.Join(s.pathOf(from), strings.Repeat("../", dots))}
	}
	for _, root := range roots {
		base := path.Join(root, strings.ReplaceAll(relative, ".", "/"))
		if module := s.load(base+"/__init__.py", base+".py"); module != nil {
			return module
		}
	}
	return s.named(name)
}

// isStandard lists the commonest modules of Python's own. Looking for each in the project would be most of a short scan's cost.
func isStandard(module string) bool {
	switch module {
	case "__future__", "argparse", "ast", "asyncio", "base64", "collections", "csv", "dataclasses", "datetime", "functools", "glob", "hashlib",
		"io", "itertools", "json", "logging", "math", "os", "pathlib", "random", "re", "shutil", "socket", "sqlite3", "struct", "subprocess",
		"sys", "tempfile", "textwrap", "time", "typing", "unittest", "urllib":
		return true
	}
	return false
}
