package script

import "strings"

// maxFalseMarkup is how often a < may turn out not to open JSX before the lexer
// stops trying. Each try can read to the end of the file.
const maxFalseMarkup = 8

type jsLexer struct {
	*lexer
	markup      bool
	falseMarkup int
	noRegexp    int // up to here, a slash was found to have no partner
}

func (l *jsLexer) file() {
	if l.has("#!") {
		l.skipTo("\n")
	}
	for l.more() {
		l.token(0)
	}
}

func (l *jsLexer) token(floor int) {
	switch c := l.src[l.at]; {
	case c == '\n':
		l.newline = true
		l.at++
	case c == '/' && l.comment():
	case c == '"' || c == '\'':
		l.quoted(c)
	case c == '`':
		l.template()
	case c == '/' && l.at >= l.noRegexp && l.expectsOperand() && l.regexp():
	case c == '<' && l.markup && l.falseMarkup < maxFalseMarkup && l.expectsOperand() && l.tryMarkup():
	case c == '#': // a private name
		l.at++
	default:
		l.common(floor)
	}
}

func (l *jsLexer) comment() bool {
	switch {
	case l.has("//"):
		l.skipTo("\n")
	case l.has("/*"):
		l.skip(2)
		l.skipTo("*/")
		l.skip(2)
	default:
		return false
	}
	return true
}

// expectsOperand tells a regular expression from a division, and JSX from a comparison.
func (l *jsLexer) expectsOperand() bool {
	if l.last < 0 {
		return true
	}
	text := func(i int) string {
		if i < 0 || l.tokens[i].kind != tName && l.tokens[i].kind != tOp {
			return ""
		}
		return l.src[l.tokens[i].start:l.tokens[i].end]
	}
	switch l.tokens[l.last].kind {
	case tOp:
		return text(l.last) != "++" && text(l.last) != "--"
	case tBrace:
		return true
	case tParen:
		before := text(l.last - 1)
		return before == "if" || before == "while" || before == "for"
	case tName:
		switch text(l.last) {
		case "return", "typeof", "case", "in", "of", "void", "delete", "throw", "else", "do", "yield", "await", "default":
			return text(l.last-1) != "."
		}
	default:
	}
	return false
}

func (l *jsLexer) quoted(quote byte) {
	l.at++
	start := l.at
	for l.more() && l.src[l.at] != quote && l.src[l.at] != '\n' {
		if l.src[l.at] == '\\' {
			if l.at++; l.has("\r\n") {
				l.at++
			}
		}
		l.skip(1)
	}
	l.emit(tString, start)
	l.skip(1)
}

func (l *jsLexer) template() {
	defer l.closeTo(l.push(tTemplate))
	l.at++
	start := l.at
	for l.more() && l.src[l.at] != '`' {
		switch {
		case l.src[l.at] == '\\':
			l.skip(2)
		case l.has("${"):
			l.emit(tString, start)
			l.at++
			l.embedded()
			start = l.at
		default:
			l.at++
		}
	}
	l.emit(tString, start)
	l.skip(1)
}

// embedded reads an {expression} of a template or of JSX.
func (l *jsLexer) embedded() {
	depth := l.push(tParen)
	for l.at++; l.more() && (l.src[l.at] != '}' || len(l.open) > depth+1); {
		l.token(depth + 1)
	}
	l.closeTo(depth)
	l.skip(1)
}

func (l *jsLexer) regexp() bool {
	inClass := false
	i := l.at + 1
	for ; i < len(l.src) && l.src[i] != '\n'; i++ {
		switch c := l.src[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			start := l.at
			for l.at = i + 1; l.more() && isNameByte(l.src[l.at]); {
				l.at++
			}
			l.emit(tRegexp, start)
			return true
		}
	}
	l.noRegexp = i
	return false
}

// tryMarkup reads a JSX element, or nothing if the < opens something else, such as type parameters.
func (l *jsLexer) tryMarkup() bool {
	at, count, last := l.at, len(l.tokens), l.last
	depth := l.push(tMarkup)
	ok := l.element()
	l.closeTo(depth)
	if !ok {
		if l.at-at > 256 || len(l.tokens) > count+1 { // short tries with nothing nested are free
			l.falseMarkup++
		}
		l.at, l.tokens, l.last = at, l.tokens[:count], last
	}
	return ok
}

func (l *jsLexer) element() bool {
	for open := 0; l.more(); {
		switch l.src[l.at] {
		case '<':
			change, ok := l.tag()
			if open += change; !ok || open <= 0 {
				return ok && open == 0
			}
		case '{':
			l.embedded()
		case '>', '}': // not allowed in JSX text
			return false
		default:
			l.at++
		}
	}
	return false
}

// tag reads one tag and returns how it changes the number of open elements.
func (l *jsLexer) tag() (change int, ok bool) {
	change = 1
	if l.at++; l.has("/") {
		change = -1
		l.at++
	}
	for l.more() {
		switch c := l.src[l.at]; {
		case c == '>':
			l.at++
			return change, true
		case l.has("/>"):
			l.skip(2)
			return 0, true
		case c == '{':
			l.embedded()
		case c == '"' || c == '\'' || c == '<':
			l.at++
			l.skipTo(strings.Replace(string(c), "<", ">", 1))
			l.skip(1)
		case l.comment():
		case c <= ' ' || isNameByte(c) || strings.IndexByte("=.:-", c) >= 0:
			l.at++
		default:
			return 0, false
		}
	}
	return 0, false
}
