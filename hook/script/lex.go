package script

import (
	"fmt"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	tEnd tokenKind = iota
	tName
	tNumber
	tString // the text between the quotes
	tRaw    // a string without escapes
	tRegexp
	tOp
	tNewline // ends a Python statement

	// A group stands before the tokens that it holds, and has no closing token.
	tParen
	tSquare
	tBrace
	tBlock    // an indented Python block
	tTemplate // a template or f-string: strings, and a tParen for each expression
	tMarkup   // a JSX element: a tParen for each expression
)

type token struct {
	kind       tokenKind
	startsLine bool
	start, end int32 // in the source
	next       int32 // the index of the token after this one and all that it holds
}

// A lexer holds what the two languages' lexers share. Neither refuses bad
// syntax: the interpreter will, and until then what is readable still counts.
type lexer struct {
	src     string
	at      int
	tokens  []token
	open    []int // the groups not yet closed
	last    int   // the last whole token at this depth, or -1
	newline bool
	tooDeep int // 1 + where nesting passed the limit
}

func lex(language Language, src string) ([]token, error) {
	l := lexer{src: src, last: -1, tokens: make([]token, 0, len(src)/2+8)}
	l.at = len(src) - len(strings.TrimPrefix(src, "\ufeff"))
	if language == Python {
		(&pythonLexer{lexer: &l}).file()
	} else {
		(&jsLexer{lexer: &l, markup: language != TypeScript}).file()
	}
	if l.tooDeep > 0 {
		line := 1 + strings.Count(src[:l.tooDeep-1], "\n")
		return nil, fmt.Errorf("%w: nested more than %d deep at line %d", ErrLimit, MaxNesting, line)
	}
	l.closeTo(0)
	return l.tokens, nil
}

func (l *lexer) more() bool { return l.at < len(l.src) && l.tooDeep == 0 }

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.src[l.at:], prefix) }

func (l *lexer) skip(n int) { l.at = min(l.at+n, len(l.src)) }

// skipTo moves to the next occurrence of text, or to the end.
func (l *lexer) skipTo(text string) {
	before, _, _ := strings.Cut(l.src[l.at:], text)
	l.at += len(before)
}

// emit adds a token that runs from start to the present position.
func (l *lexer) emit(kind tokenKind, start int) {
	l.last = len(l.tokens)
	l.tokens = append(l.tokens, token{kind, l.newline, int32(start), int32(l.at), int32(l.last + 1)})
	l.newline = false
}

// push opens a group and returns the depth that closeTo needs to close it.
func (l *lexer) push(kind tokenKind) int {
	if len(l.open) >= MaxNesting && l.tooDeep == 0 {
		l.tooDeep = l.at + 1
	}
	l.emit(kind, l.at)
	l.open, l.last = append(l.open, l.last), -1
	return len(l.open) - 1
}

func (l *lexer) closeTo(depth int) {
	for len(l.open) > depth {
		l.last, l.open = l.open[len(l.open)-1], l.open[:len(l.open)-1]
		l.tokens[l.last].next = int32(len(l.tokens))
	}
}

// common reads a name, a number, a bracket or an operator. It closes no group below floor.
func (l *lexer) common(floor int) {
	start, c := l.at, l.src[l.at]
	switch {
	case isNameByte(c):
		number := c >= '0' && c <= '9'
		for l.at++; l.at < len(l.src) && (isNameByte(l.src[l.at]) || number && l.src[l.at] == '.'); {
			l.at++
		}
		if number {
			l.emit(tNumber, start)
		} else {
			l.emit(tName, start)
		}
	case c == '(' || c == '[' || c == '{':
		l.push(tParen + tokenKind(strings.IndexByte("([{", c)))
		l.at++
	case c == ')' || c == ']' || c == '}':
		l.closeTo(max(floor, len(l.open)-1))
		l.at++
	case c <= ' ':
		l.at++
	default:
		l.at += operatorLength(l.src[l.at:])
		l.emit(tOp, start)
	}
}

func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

// operatorLength leaves >> as two tokens, since it also closes type arguments.
func operatorLength(src string) int {
	switch src[:min(3, len(src))] {
	case "===", "!==", "...", "||=", "&&=", "??=", "**=", "//=", "<<=":
		return 3
	}
	switch src[:min(2, len(src))] {
	case "==", "!=", "<=", ">=", "=>", "->", "&&", "||", "??", "?.", "**", "//", "<<", "++", "--", ":=",
		"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=":
		return 2
	}
	return 1
}

// unescape returns the value of a string token. An escape that Go does not know stays as written.
func unescape(text string) string {
	if !strings.ContainsAny(text, "\\\r") {
		return text
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], 0)
		switch {
		case err == nil:
			out.WriteRune(r)
			text = rest
		case strings.ContainsAny(after[:1], "'\"`/$\n"):
			out.WriteString(strings.TrimPrefix(after[:1], "\n"))
			text = after[1:]
		default:
			out.WriteByte('\\')
			text = after
		}
	}
}
