package script

// maxTypeArguments bounds the search for the > that would make a < open type arguments.
const maxTypeArguments = 64

// skipPostfix steps over what follows an operand and leaves its value alone: !, as T, <T> before a call, ++.
func (p *parser) skipPostfix() bool {
	if p.startsLine() {
		return false
	}
	switch p.word() {
	case "!", "++", "--":
		p.next()
		return true
	case "as", "satisfies":
		p.next()
		p.skipType()
		return true
	case "<":
		if ahead := *p; p.file.language != JavaScript && ahead.skipTypeArguments() && ahead.kind() == tParen {
			*p = ahead
			return true
		}
	}
	return false
}

// skipTypeArguments steps over <…>, if that is what comes next.
func (p *parser) skipTypeArguments() bool {
	if p.word() != "<" || p.python() {
		return false
	}
	ahead, open := *p, 0
	for range maxTypeArguments {
		switch ahead.take() {
		case "<":
			open++
		case ">":
			if open--; open == 0 {
				*p = ahead
				return true
			}
		case ";", "&&", "||", "+", "==", "===", "!==":
			return false
		}
		if !ahead.more() {
			break
		}
	}
	return false
}

func (p *parser) skipType() {
	for conditions := 0; p.more(); p.next() {
		for p.isTypePrefix() {
			p.next()
		}
		p.skipTypeArguments()
		signature := p.kind() == tParen && p.isParameterList()
		p.next()
		for p.skipTypeArguments() || p.skipTypeIndex() {
			signature = false
		}
		switch word := p.word(); {
		case word == "|" || word == "&" || word == "." || word == "is" || word == "=>" && signature:
		case word == "extends":
			conditions++
		case word == "?" && conditions > 0:
		case word == ":" && conditions > 0:
			conditions--
		default:
			return
		}
	}
}

// isParameterList tells the (a: T) of a function's type from a type in brackets.
func (p *parser) isParameterList() bool {
	ahead := *p
	inner := ahead.group()
	return !inner.contains("|") || inner.contains(":")
}

func (p *parser) isTypePrefix() bool {
	switch p.word() {
	case "|", "&", "-", "typeof", "keyof", "readonly", "unique", "infer", "asserts", "new", "import":
		return true
	}
	return false
}

func (p *parser) skipTypeIndex() bool {
	ok := p.kind() == tSquare && !p.startsLine()
	if ok {
		p.next()
	}
	return ok
}
