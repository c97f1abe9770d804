package script

import (
	"path"
	"strings"
)

// jsStatement follows one statement, and returns its value if it is an expression.
func (p *parser) jsStatement() *value {
	if p.kind() == tBrace {
		inner := p.group()
		inner = inner.nested()
		inner.statements()
		return unknown
	}
	keyword, after := p.word(), p.peek()
	switch keyword {
	case "const", "let", "var":
		p.next()
		p.declarations(keyword)
	case "function", "class":
		name := after.word()
		if name == "*" {
			name = after.peek().word()
		}
		// A function was declared when its block began.
		if v := p.jsKeyword(keyword); v.class || v.fn != nil && p.scope.names[name] == nil {
			p.declare(name, v)
		}
	case "if":
		p.ifStatement()
	case "for":
		p.next()
		p.eat("await")
		loop := p.nested()
		head := loop.group()
		head.forHead()
		p.leavable(func() { loop.statement() })
		p.i = loop.i
	case "while", "switch", "catch":
		p.next()
		if p.kind() == tParen {
			head := p.group()
			head.rest()
		}
		p.branch(func() { p.leavable(func() { p.statement() }) })
	case "break", "continue":
		p.next()
		p.mayHaveLeft = true
	case "try", "finally", "do", "else", "throw", "case":
		p.next()
	case "return":
		if p.next(); !p.startsLine() {
			p.returns(p.expression())
		}
	case "export":
		p.next()
		p.exportStatement()
	default:
		return p.jsOther(keyword, after)
	}
	return unknown
}

// jsOther follows a statement whose first word is not always a keyword.
func (p *parser) jsOther(word string, after *parser) *value {
	named := after.kind() == tName && !after.startsLine()
	switch {
	case word == "import" && after.kind() != tParen && after.word() != ".":
		p.next()
		p.importStatement()
	case word == "async" && after.word() == "function", (word == "abstract" || word == "declare") && named,
		p.kind() == tName && after.word() == ":": // a label
		p.next()
		p.eat(":")
	case word == "using" && named:
		p.next()
		p.declarations(word)
	case word == "interface" && named:
		p.upTo(func() bool {
			p.skipTypeArguments()
			return p.kind() == tBrace
		})
		p.next()
	case word == "type" && named:
		p.next()
		p.next()
		p.skipTypeArguments()
		p.eat("=")
		p.skipType()
	default:
		return p.expression()
	}
	return unknown
}

// hoist declares the functions of a block, which may be called before they are written.
func (p *parser) hoist() {
	for ahead, before := *p, ""; ahead.more(); {
		word := ahead.word()
		if word != "function" || before == "=" || before == "." || before == ":" {
			if ahead.next(); word != "async" {
				before = word
			}
			continue
		}
		name := ahead.peek()
		name.eat("*")
		if v := ahead.jsKeyword(word); v.fn != nil && name.kind() == tName {
			p.declare(name.word(), v)
		}
	}
}

func (p *parser) ifStatement() {
	for {
		p.next()
		head := p.group()
		mainGuard := head.isMainGuard()
		if mainGuard && !p.file.main {
			p.skipStatement()
		}
		p.guarded(mainGuard, head.rest(), func() { p.statement() })
		if p.eat(";"); !p.eat("else") {
			return
		}
		if p.word() != "if" {
			p.branch(func() { p.statement() })
			return
		}
	}
}

func (p *parser) skipStatement() {
	if p.kind() == tBrace {
		p.next()
	} else {
		p.skipExpression()
	}
}

func (p *parser) isMainGuard() bool {
	if !p.more() || p.end-p.i > 40 {
		return false
	}
	src := p.file.src[p.file.tokens[p.i].start:p.file.tokens[p.end-1].end]
	has := func(part string) bool { return strings.Contains(src, part) }
	return len(src) < 400 && !has("!") && (has("require.main") || has("import.meta.main") || has("import.meta.url") && has("argv"))
}

func (p *parser) forHead() {
	if !p.contains("of") && (p.contains(";") || !p.contains("in")) {
		p.statements()
		return
	}
	_ = p.eat("const") || p.eat("let") || p.eat("var")
	pattern := *p
	p.next()
	v := unknown
	if p.take() == "of" {
		over := p.rest()
		p.spend(len(over.items))
		v = over.element()
	}
	p.rest()
	pattern.bindPattern(v)
}

func (p *parser) declarations(keyword string) {
	for ok := true; ok && p.more(); ok = p.eat(",") {
		pattern, v := *p, none
		p.next()
		if p.eat("!"); p.eat(":") {
			p.skipType()
		}
		if p.eat("=") {
			v = p.expression()
		}
		if keyword == "var" {
			pattern.scope = p.scope.function()
		}
		pattern.bindPattern(v)
	}
}

// bindPattern declares a name, or the names in [a, b] or {a, b: c}.
func (p *parser) bindPattern(v *value) {
	kind := p.kind()
	if kind != tSquare && kind != tBrace {
		p.declare(p.take(), v)
		return
	}
	for i, entries := 0, p.group(); entries.more(); i++ {
		entry, _ := entries.cut(",")
		part := v.item(i)
		switch {
		case entry.eat("..."):
			part = v
		case kind == tBrace && entry.more():
			key := entry.source()
			if part = p.member(v, key); v.fields != nil && v.field(key) == nil || v.unset {
				part = none
			}
			if entry.peek().word() == ":" {
				entry.cut(":")
			}
		case i >= len(v.items) && v.symbol == "<argv>":
			part = none
		}
		entry.bindOrDefault(part, part)
	}
}

// bindOrDefault declares `pattern: type = default`. If v is unset and there is no default, it gets missing.
func (p *parser) bindOrDefault(v, missing *value) {
	pattern := *p
	if _, hasDefault := p.cut("="); v.unset && hasDefault {
		v = p.rest()
	} else if v.unset {
		v = missing
	}
	if pattern.more() {
		pattern.bindPattern(v)
	}
}

// bindJS gives the parameters that p holds the arguments of c.
func (p *parser) bindJS(c *call, takesThis bool) {
	if takesThis {
		p.declare("this", c.self())
	}
	for i := 0; p.more(); i++ {
		start := *p
		for p.more() && p.word() != "," {
			if p.word() != "<" || !p.skipTypeArguments() {
				p.next()
			}
		}
		param := start
		param.end = p.i
		p.next()
		property := false
		for param.isModifier() {
			property = true
			param.next()
		}
		name := param.word()
		if param.eat("...") {
			param.bindPattern(list(c.args[min(i, len(c.args)):]...))
		} else {
			param.bindOrDefault(c.arg(i), c.missing())
		}
		if property {
			p.store(place{c.self(), name}, p.lookup(name))
		}
	}
}

// jsKeyword follows an operand that starts with a keyword or an arrow's parameter, and returns nil for any other.
func (p *parser) jsKeyword(word string) *value {
	after := p.peek()
	switch {
	case after.word() == "=>":
		return p.arrow()
	case word == "async" && (after.kind() == tName || after.word() == "<" || after.kind() == tParen && after.isArrow()):
		p.next()
		return p.expression()
	case word == "import" && after.word() == ".":
		p.next()
		p.next()
		p.next()
		name := p.pathOf(p.file)
		dir := &slot{text(path.Dir(name))}
		return &value{symbol: "import.meta", fields: names{"url": {text("file://" + name)}, "dirname": dir, "dir": dir}}
	case word == "function":
		p.next()
		if p.eat("*"); p.kind() == tName {
			p.next()
		}
		return p.method()
	case word == "class":
		p.next()
		var base *value
		for p.more() && p.kind() != tBrace {
			if p.eat("extends") {
				base = p.chain(nil)
			} else if !p.skipTypeArguments() {
				p.next()
			}
		}
		body := p.group()
		return body.members(newClass(base))
	}
	return nil
}

// method reads `<T>(parameters): type {body}`. Without a body it is only a signature.
func (p *parser) method() *value {
	if p.skipTypeArguments(); p.kind() != tParen {
		return unknown
	}
	params := p.group()
	if p.eat(":") {
		p.skipType()
	}
	if p.kind() != tBrace {
		return unknown
	}
	v := p.function(params, p.group(), false)
	v.fn.takesSelf = true
	return v
}

func (p *parser) isArrow() bool {
	after := p.peek()
	if p.file.language != JavaScript && after.eat(":") {
		after.skipType()
	}
	return after.word() == "=>"
}

func (p *parser) arrow() *value {
	params := *p
	if p.kind() == tParen {
		params = p.group()
	} else {
		p.next()
		params.end = p.i
	}
	p.cut("=>")
	if p.kind() == tBrace {
		return p.function(params, p.group(), false)
	}
	return p.function(params, p.skipExpression(), true)
}

// skipExpression steps over an expression without following it, and returns a parser over it.
func (p *parser) skipExpression() parser {
	complete, questions := false, 0
	return p.upTo(func() bool {
		if complete && p.word() == "<" {
			if ahead := *p; ahead.skipTypeArguments() && ahead.kind() == tParen {
				*p = ahead
			}
		}
		if !complete && p.kind() == tParen && p.isArrow() {
			p.upTo(func() bool { return p.word() == "=>" }) // past its return type
		}
		word, kind := p.word(), p.kind()
		switch {
		case word == "," || word == ";" || word == ":" && questions == 0,
			complete && kind == tName && p.startsLine():
			return true
		case word == "?":
			questions++
		case word == ":":
			questions--
		}
		complete = kind != tOp && word != "await" && word != "new" && word != "async" || word == "!" || word == "++" || word == "--"
		return false
	})
}

func (p *parser) isModifier() bool {
	switch p.word() {
	case "*":
		return true
	case "async", "get", "set", "static", "public", "private", "protected", "readonly", "override", "abstract", "declare", "accessor":
		after := p.peek()
		return after.kind() == tName || after.kind() == tSquare || after.word() == "*"
	}
	return false
}

// members follows the entries of an object literal or of a class, into v.
func (p *parser) members(v *value) *value {
	if v.class {
		*p = p.nested()
		p.declare("this", v.option(lastInstance))
	}
	for p.more() {
		switch {
		case p.eat(",") || p.eat(";"):
		case p.isModifier():
			if p.take() == "get" {
				p.property(v, true)
			}
		case p.eat("..."):
			p.spread(v, p.expression())
		case p.eat("@"):
			p.chain(nil)
		case p.kind() == tBrace: // a static block
			p.statement()
		default:
			p.property(v, false)
		}
	}
	return v
}

func (p *parser) property(v *value, getter bool) {
	key := p.source()
	if p.kind() == tSquare {
		inner := p.group()
		key, _ = inner.rest().only()
	} else {
		p.next()
	}
	_ = p.eat("?") || p.eat("!")
	switch {
	case p.kind() == tParen || p.word() == "<":
		method := p.method()
		if method.fn != nil {
			method.fn.getter = getter
			if v.class {
				method.fn.owner = v
			}
		}
		v.put(key, method)
	case v.class:
		if p.eat(":") {
			p.skipType()
		}
		if p.eat("=") {
			v.put(key, p.expression())
		}
	case p.eat(":"):
		v.put(key, p.expression())
	default:
		v.put(key, p.lookup(key))
	}
}
