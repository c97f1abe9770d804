package script

import "strings"

// expression follows one expression, without commas.
func (p *parser) expression() *value {
	if p.depth >= maxDepth {
		p.next()
		return unknown
	}
	p.depth++
	mark := len(p.found)
	v := p.binary(1)
	switch {
	case p.python() && p.eat("if"):
		p.demote(mark)
		condition := p.binary(1)
		p.eat("else")
		v = choose(condition, v, p.maybe(p.expression))
	case !p.python() && p.eat("?"):
		yes := p.maybe(p.expression)
		p.eat(":")
		v = choose(v, yes, p.maybe(p.expression))
	}
	p.depth--
	return v
}

func (p *parser) maybe(follow func() *value) (v *value) {
	p.branch(func() { v = follow() })
	return v
}

func choose(condition, yes, no *value) *value {
	if condition.unset {
		return no
	}
	return either(yes, no)
}

// rest follows all that is left, and returns the value of the last expression.
func (p *parser) rest() *value {
	v := unknown
	for p.more() {
		start := p.i
		if v = p.expression(); p.i == start {
			p.next()
		}
		p.eat(",")
	}
	return v
}

// entry follows one entry of a list, with its comma.
func (p *parser) entry() *value {
	v := p.expression()
	if extra, _ := p.cut(","); extra.more() {
		extra.rest()
		return unknown
	}
	return v
}

func (p *parser) precedence() int {
	switch word := p.word(); word {
	case "||", "??", "&&":
		return 1
	case "or", "and":
		if p.python() {
			return 1
		}
	case "is", "not":
		if p.python() {
			return 2
		}
	case "==", "!=", "===", "!==", "<", ">", "<=", ">=", "in", "instanceof", "|", "&", "^", "<<":
		return 2
	case "+", "-":
		return 3
	case "*", "/", "%", "//", "**":
		return 4
	}
	return 0
}

func (p *parser) binary(lowest int) *value {
	v := p.unary()
	for level := p.precedence(); level >= lowest; level = p.precedence() {
		op := p.take()
		for op == ">" && p.eat(">") || op == "not" && p.eat("in") {
			op = ">"
		}
		if level == 1 {
			v = p.operate(op, v, p.maybe(func() *value { return p.binary(2) }))
		} else {
			v = p.operate(op, v, p.binary(level+1))
		}
	}
	return v
}

func (p *parser) operate(op string, a, b *value) *value {
	switch op {
	case "||", "??", "or":
		if t, ok := a.only(); ok && t != "" {
			return a
		}
		return either(a, b)
	case "&&", "and":
		return choose(a, b, none)
	case "+":
		switch {
		case a.items != nil:
			sum := list(a.items...)
			p.spread(sum, b)
			return sum
		case a.symbol != "<number>" && (a != unknown || b != unknown):
			return p.concat(a, b)
		}
	case "/":
		if a.symbol == "<path>" || b.symbol == "<path>" {
			return p.joinPaths(a, b).as("<path>")
		}
	case "%":
		if p.python() && a.texts != nil && a.symbol == "" {
			return p.percentFormat(a, b)
		}
	}
	return unknown
}

func (p *parser) unary() *value {
	plain := true
	for {
		switch word := p.word(); {
		case word == "await" || word == "new" && !p.python():
		case word == "!" || word == "-" || word == "+" || word == "~" || word == "++" || word == "--" || word == "yield",
			p.python() && word == "not",
			!p.python() && (word == "typeof" || word == "void" || word == "delete"):
			plain = false
		default:
			if v := p.chain(nil); plain {
				return v
			}
			return unknown
		}
		p.next()
	}
}

// A place is the name or field that a chain last read, and that an assignment would set.
type place struct {
	owner *value // nil for a name
	name  string
}

func (p *parser) store(at place, v *value) {
	switch {
	case at.name == "":
	case at.owner == nil:
		p.assign(at.name, v)
	case at.owner.fields != nil:
		p.set(at.owner.fields, at.name, v)
	case isEnvironment(at.owner):
		p.set(p.env.fields, at.name, v)
	case at.owner.symbol == "axios.defaults":
		p.set(p.env.fields, "axios "+at.name, v)
	}
}

// chain follows an operand with the fields, indexes and calls after it, and any assignment to it.
// If assigned is not nil, the chain is the target of that value.
func (p *parser) chain(assigned *value) *value {
	var at place
	if p.kind() == tName {
		at.name = p.source()
	}
	where := p.position()
	for v := p.operand(); ; {
		switch word, kind := p.word(), p.kind(); {
		case word == "." || word == "?.":
			if p.next(); p.kind() == tName {
				where = p.position()
				at = place{v, p.take()}
				v = p.member(v, at.name)
			}
		case kind == tSquare:
			at, v = p.index(v)
		case kind == tParen || kind == tTemplate && !p.python():
			c := &call{scan: p.scan, position: where, in: p.scope, receiver: at.owner, method: at.name}
			p.arguments(c)
			at, v = place{}, c.to(v)
		case !p.python() && p.skipPostfix():
		case assigned != nil:
			p.store(at, assigned)
			return assigned
		case word == "=" && !p.python() || word == ":=":
			p.next()
			v = p.expression()
			p.store(at, v)
			return v
		case len(word) > 1 && strings.HasSuffix(word, "=") && p.precedence() == 0:
			p.next()
			v = p.operate(strings.TrimSuffix(word, "="), v, p.expression())
			p.store(at, v)
			return v
		default:
			return v
		}
	}
}

func (p *parser) index(v *value) (place, *value) {
	inner := p.group()
	if p.python() && inner.contains(":") {
		inner.rest()
		return place{}, v.derived()
	}
	key := inner.rest()
	name, ok := key.only()
	switch {
	case ok:
		return place{v, name}, p.member(v, name)
	case key.symbol == "<variable name>" && isEnvironment(v):
		return place{}, v.blurred()
	case v.items != nil:
		p.spend(len(v.items))
		return place{}, v.element()
	}
	return place{}, v.derived()
}

func (p *parser) operand() *value {
	switch p.kind() {
	case tName:
		return p.name()
	case tNumber:
		v := text(p.source()).as("<number>")
		p.next()
		return v
	case tString, tRaw, tTemplate:
		v := p.literal()
		for k := p.kind(); p.python() && (k == tString || k == tRaw || k == tTemplate); k = p.kind() {
			v = p.concat(v, p.literal())
		}
		return v
	case tParen:
		if !p.python() && p.isArrow() {
			return p.arrow()
		}
		inner := p.group()
		if p.python() {
			return inner.tuple()
		}
		return inner.rest()
	case tSquare:
		inner := p.group()
		return inner.items()
	case tBrace:
		inner := p.group()
		if p.python() {
			return inner.dictionary()
		}
		return inner.members(object())
	case tMarkup:
		inner := p.group()
		for inner.more() {
			part := inner.group()
			p.escape(part.rest(), unknown)
		}
	case tOp:
		if word := p.word(); word == "<" && p.skipTypeArguments() && p.kind() != tOp {
			return p.expression()
		} else if word != "," && word != ";" {
			p.next()
		}
	case tRegexp:
		p.next()
	default:
	}
	return unknown
}

func (p *parser) name() *value {
	switch word := p.source(); {
	case word == "None" || word == "null" || word == "undefined":
		p.next()
		return none
	case p.python():
		if word == "lambda" {
			return p.lambda()
		}
	default:
		if v := p.jsKeyword(word); v != nil {
			return v
		}
	}
	return p.lookup(p.take())
}

// literal follows a string, a template or an f-string.
func (p *parser) literal() *value {
	kind, source := p.kind(), p.source()
	if kind == tTemplate {
		return p.template(func(v *value) *value { return v })
	}
	p.next()
	p.spend(len(source) / 256)
	if kind == tString {
		source = unescape(source)
	}
	return text(source)
}

// template follows a template, and passes each embedded value through quote.
func (p *parser) template(quote func(*value) *value) *value {
	v := text("")
	for parts := p.group(); parts.more(); {
		if parts.kind() == tParen {
			inner := parts.group()
			v = p.concat(v, quote(inner.rest()))
		} else {
			v = p.concat(v, parts.literal())
		}
	}
	return v
}

// items follows the entries of a list.
func (p *parser) items() *value {
	if p.python() && p.contains("for") {
		return p.comprehension()
	}
	v := list()
	for p.more() {
		if p.eat("...") || p.eat("*") {
			p.spread(v, p.entry())
		} else {
			v.add(p.entry())
		}
	}
	return v
}

// spread adds the items of from to a list, or its fields to an object.
func (s *scan) spread(to, from *value) {
	s.spend(len(from.items) + len(from.fields))
	switch {
	case to.fields != nil:
		for name, field := range from.fields {
			to.fields[name] = &slot{field.v}
		}
		to.origin = to.and(from.origin)
	case from.items == nil:
		to.add(from.blurred())
	default:
		to.add(from.items...)
	}
}

// arguments follows the arguments of c, or the template that it is the tag of.
func (p *parser) arguments(c *call) {
	if p.kind() == tTemplate {
		c.args, c.tagged = []*value{p.template(p.shellWord)}, true
		return
	}
	args := p.group()
	if p.python() && args.contains("for") {
		c.args = []*value{args.comprehension()}
		return
	}
	for args.more() {
		switch {
		case args.eat("...") || args.eat("*"):
			more := args.entry()
			c.args, c.open = append(c.args, more.items...), c.open || more.items == nil
			p.spend(len(more.items))
		case args.eat("**"):
			more := args.entry()
			c.open = c.open || more.fields == nil
			p.spread(c.keywords(), more)
		case p.python() && args.kind() == tName && args.peek().word() == "=":
			name := args.take()
			args.next()
			c.keywords().put(name, args.entry())
		default:
			c.args = append(c.args, args.entry())
		}
	}
}
