package script

// A parser follows a run of tokens at one depth. It builds no tree: each
// method reads some syntax and does to the scan what that code would do.
// It steps over what it does not understand, such as types.
type parser struct {
	*scan
	file   *file
	scope  *scope
	i, end int
}

type scope struct {
	names  names
	parent *scope
	frame  *frame   // set for the scope of a function or a module
	stars  []string // libraries whose names were all imported
}

// A frame is one call of a function.
type frame struct{ result *value }

func (sc *scope) find(name string) names {
	for ; sc != nil; sc = sc.parent {
		if sc.names[name] != nil {
			return sc.names
		}
	}
	return nil
}

func (sc *scope) function() *scope {
	for sc.frame == nil {
		sc = sc.parent
	}
	return sc
}

func (p *parser) python() bool { return p.file.language == Python }

func (p *parser) more() bool { return p.i < p.end && p.err == nil }

func (p *parser) kind() tokenKind {
	if !p.more() {
		return tEnd
	}
	return p.file.tokens[p.i].kind
}

// word returns the present name or operator.
func (p *parser) word() string {
	if k := p.kind(); k != tName && k != tOp {
		return ""
	}
	return p.source()
}

func (p *parser) source() string {
	t := &p.file.tokens[p.i]
	return p.file.src[t.start:t.end]
}

func (p *parser) startsLine() bool { return p.more() && p.file.tokens[p.i].startsLine }

func (p *parser) position() position {
	return position{p.file, int(p.file.tokens[min(p.i, len(p.file.tokens)-1)].start)}
}

// next steps over a token and all that it holds.
func (p *parser) next() {
	if p.more() {
		p.i = int(p.file.tokens[p.i].next)
		p.spend(1)
	}
}

// peek returns a parser that is one token further on.
func (p *parser) peek() *parser {
	ahead := *p
	ahead.next()
	return &ahead
}

func (p *parser) take() string {
	word := p.word()
	p.next()
	return word
}

func (p *parser) eat(word string) bool {
	ok := p.word() == word
	if ok {
		p.next()
	}
	return ok
}

// group steps over a group, and returns a parser over what it holds.
func (p *parser) group() parser {
	inner := *p
	p.next()
	inner.i, inner.end = min(inner.i+1, p.i), p.i
	return inner
}

// upTo steps to the next token that stop accepts, and returns a parser over those passed.
func (p *parser) upTo(stop func() bool) parser {
	passed := *p
	for p.more() && !stop() {
		p.next()
	}
	passed.end = p.i
	return passed
}

// cut is like strings.Cut: it returns what comes before word, and keeps what comes after.
func (p *parser) cut(word string) (before parser, found bool) {
	before = p.upTo(func() bool { return p.word() == word })
	return before, p.eat(word)
}

func (p *parser) contains(word string) bool {
	ahead := *p
	_, found := ahead.cut(word)
	return found
}

// nested returns a parser over the same tokens, with a scope of its own.
func (p *parser) nested() parser {
	inner := *p
	inner.scope = &scope{parent: p.scope}
	return inner
}

func (p *parser) declare(name string, v *value) {
	if p.scope.names == nil {
		p.scope.names = names{}
	}
	p.set(p.scope.names, name, v)
}

func (p *parser) assign(name string, v *value) {
	if p.python() {
		p.declare(name, v)
	} else if in := p.scope.find(name); in != nil {
		p.set(in, name, v)
	} else {
		p.set(p.scope.function().names, name, v)
	}
}

// lookup returns a name's value. One that the program did not define is a library's or the language's.
func (p *parser) lookup(name string) *value {
	if in := p.scope.find(name); in != nil {
		return in[name].v
	}
	for sc := p.scope; sc != nil && p.python(); sc = sc.parent {
		for _, star := range sc.stars {
			if p.library.knows(star + "." + name) {
				return p.named(star + "." + name)
			}
		}
	}
	return p.named(name)
}

// statements follows all that is left, and returns the value of the last statement.
func (p *parser) statements() *value {
	if !p.python() {
		p.hoist()
	}
	last := unknown
	for p.more() {
		if p.kind() == tNewline || p.word() == ";" {
			p.next()
		} else {
			last = p.statement()
		}
	}
	return last
}

// statement follows one statement, and always moves on.
func (p *parser) statement() *value {
	start, waiting, v := p.i, len(p.callbacks), unknown
	if p.depth++; p.depth < maxDepth && p.python() {
		p.pythonStatement()
	} else if p.depth < maxDepth {
		v = p.jsStatement()
	}
	p.followCallbacks(waiting)
	if p.depth--; p.i == start {
		p.next()
	}
	return v
}

func (p *parser) returns(v *value) {
	f := p.scope.function().frame
	if f.result != nil {
		v = either(f.result, v)
	}
	f.result, p.mayHaveLeft = v, true
}

// guarded follows the body of an if. That of a main guard runs if, and only if, the file is the one started.
func (p *parser) guarded(mainGuard bool, condition *value, follow func()) {
	if mainGuard && p.file.main {
		follow()
	} else if !mainGuard {
		p.branchOn(condition, follow)
	}
}
