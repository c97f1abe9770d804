package script

import "strings"

type pythonLexer struct {
	*lexer
	indents []int // of the open blocks, which are the outermost groups
	started bool  // whether the first statement's indent is known
	margin  int
}

func (l *pythonLexer) file() {
	for l.indent(); l.more(); {
		if l.src[l.at] == '\n' && len(l.open) == len(l.indents) {
			l.emit(tNewline, l.at)
			l.indent()
		} else {
			l.token(len(l.indents))
		}
	}
}

// indent moves to the next statement, and opens or closes blocks to suit it.
func (l *pythonLexer) indent() {
	column := 0
	for ; l.more() && (l.src[l.at] <= ' ' || l.src[l.at] == '#'); l.skip(1) {
		switch l.src[l.at] {
		case ' ':
			column++
		case '\t':
			column += 8 - column%8
		case '#':
			l.skipTo("\n")
			column = 0
		default:
			column = 0
		}
	}
	if !l.started {
		l.started, l.margin = true, column
	}
	for len(l.indents) > 0 && column < l.indents[len(l.indents)-1] {
		l.indents = l.indents[:len(l.indents)-1]
	}
	l.closeTo(len(l.indents))
	if column > l.margin && (len(l.indents) == 0 || column > l.indents[len(l.indents)-1]) {
		l.push(tBlock)
		l.indents = append(l.indents, column)
	}
}

func (l *pythonLexer) token(floor int) {
	switch c := l.src[l.at]; {
	case c == '#':
		l.skipTo("\n")
	case l.has("\\\r\n"):
		l.skip(3)
	case c == '\\':
		l.skip(2)
	default:
		if prefix, ok := stringPrefix(l.src[l.at:]); ok {
			l.skip(len(prefix))
			l.quoted(strings.ContainsAny(prefix, "rR"), strings.ContainsAny(prefix, "fFtT"))
		} else {
			l.common(floor)
		}
	}
}

func stringPrefix(src string) (string, bool) {
	for i := range min(3, len(src)) {
		switch src[i] {
		case '"', '\'':
			return src[:i], true
		case 'r', 'b', 'u', 'f', 't', 'R', 'B', 'U', 'F', 'T':
		default:
			return "", false
		}
	}
	return "", false
}

func (l *pythonLexer) quoted(raw, format bool) {
	quote := l.src[l.at : l.at+1]
	if l.has(`"""`) || l.has("'''") {
		quote = l.src[l.at : l.at+3]
	}
	kind := tString
	if raw {
		kind = tRaw
	}
	if format {
		defer l.closeTo(l.push(tTemplate))
	}
	l.skip(len(quote))
	start := l.at
	for l.more() {
		switch c := l.src[l.at]; {
		case c == quote[0] && l.has(quote):
			l.emit(kind, start)
			l.skip(len(quote))
			return
		case c == '\n' && len(quote) == 1:
			l.emit(kind, start)
			return
		case c == '\\' && l.has("\\\r\n"):
			l.skip(3)
		case c == '\\' && !l.has(`\{`) && !l.has(`\}`):
			l.skip(2)
		case format && (l.has("{{") || l.has("}}")):
			l.skip(1)
			l.emit(kind, start)
			l.skip(1)
			start = l.at
		case format && c == '{':
			l.emit(kind, start)
			l.field(quote)
			start = l.at
		default:
			l.at++
		}
	}
	l.emit(kind, start)
}

// field reads one {expression!conversion:format} of an f-string.
func (l *pythonLexer) field(quote string) {
	depth := l.push(tParen)
	l.skip(1)
	for l.more() && (len(l.open) > depth+1 || !l.has("}") && !l.has(":") && (!l.has("!") || l.has("!="))) {
		l.token(depth + 1)
	}
	l.closeTo(depth)
	for braces := 1; braces > 0 && l.more() && !l.has(quote); l.at++ {
		switch l.src[l.at] {
		case '{':
			braces++
		case '}':
			braces--
		}
	}
}
