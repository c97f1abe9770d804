package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A piece is part of a word after expansion, before splitting and globbing.
type piece struct {
	text   string
	quoted bool
	splits bool // it came from an unquoted expansion
	breaks bool // it begins a new field, as the items of "$@" do
}

// fields expands words into arguments.
func (r *resolver) fields(words []*syntax.Word) []string {
	args := make([]string, 0, len(words))
	for _, w := range words {
		if w == nil {
			continue
		}
		if len(w.Parts) == 1 {
			if lit, ok := w.Parts[0].(*syntax.Lit); ok && !strings.ContainsAny(lit.Value, `\~*?[{`) {
				args = append(args, lit.Value)
				r.spend(len(lit.Value))
				continue
			}
		}
		for _, w := range r.braces(w) {
			args = r.split(args, r.pieces(nil, r.tilde(w.Parts), false))
		}
	}
	return args
}

// braces expands {a,b} and {1..3}. Past a limit, one hole stands for the rest.
func (r *resolver) braces(w *syntax.Word) []*syntax.Word {
	const maxWords, maxBraces = 256, 32
	count := 0
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	split := &syntax.Word{Parts: w.Parts}
	if count == 0 || count > maxBraces || !syntax.SplitBraces(split) {
		return []*syntax.Word{w}
	}
	var words []*syntax.Word
	for word, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(words) == maxWords || len(words) > 8 && r.thrifty() {
			return append(words, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: Item.Text("")}}})
		}
		words = append(words, word)
	}
	return words
}

// tilde expands a leading ~, also after the = of a word such as of=~/file.
func (r *resolver) tilde(parts []syntax.WordPart) []syntax.WordPart {
	if len(parts) == 0 {
		return nil
	}
	lit, ok := parts[0].(*syntax.Lit)
	if !ok {
		return parts
	}
	before, rest, found := strings.Cut(lit.Value, "~")
	if name, assigns := strings.CutSuffix(before, "="); !found || before != "" && (!assigns || !syntax.ValidName(name)) {
		return parts
	}
	user, _, slash := strings.Cut(rest, "/")
	if !slash && len(parts) > 1 {
		if next, ok := parts[1].(*syntax.Lit); !ok || !strings.HasPrefix(next.Value, "/") && next.Value != "" {
			return parts
		}
	}
	home := r.get("HOME")
	switch {
	case user == "":
	case user == "+":
		home = r.get(dirVar)
	case user == "-":
		home = r.get("OLDPWD")
	case user == "root":
		home = "/root"
	case syntax.ValidName(user):
		home = path.Join(path.Dir(home), user)
	default:
		return parts
	}
	return append([]syntax.WordPart{&syntax.SglQuoted{Value: before + home}, &syntax.Lit{Value: rest[len(user):]}}, parts[1:]...)
}

func (r *resolver) pieces(out []piece, parts []syntax.WordPart, quoted bool) []piece {
	if r.depth > MaxNesting {
		r.fail(tooDeep())
	}
	if r.err != nil {
		return out
	}
	r.depth++
	defer r.leave()
	for _, part := range parts {
		from := len(out)
		switch x := part.(type) {
		case *syntax.Lit:
			if quoted {
				out = append(out, piece{text: unescape(x.Value, "$`\\\""), quoted: true})
			} else {
				out = literal(out, x.Value)
			}
		case *syntax.SglQuoted:
			text := x.Value
			if x.Dollar {
				text = unbackslash(text)
			}
			out = append(out, piece{text: text, quoted: true})
		case *syntax.DblQuoted:
			if out = r.pieces(out, x.Parts, true); len(x.Parts) == 0 {
				out = append(out, piece{quoted: true})
			}
			continue
		case *syntax.ParamExp:
			out = r.param(out, x, quoted)
		case *syntax.CmdSubst:
			var text string
			r.subshell(func() { text = r.capture(func() { r.stmts(x.Stmts) }) })
			out = append(out, piece{text: strings.TrimRight(text, "\n"), quoted: quoted, splits: !quoted})
		case *syntax.ProcSubst:
			out = append(out, piece{text: r.substitute(x), quoted: true})
		case *syntax.ArithmExp:
			r.arithmetic(x)
			out = append(out, piece{text: Item.Text("")})
		default: // an extended glob
			out = append(out, piece{text: Item.Text("")})
		}
		for _, p := range out[min(from, len(out)):] {
			if !r.spend(len(p.text) + 8) {
				return nil
			}
		}
	}
	return out
}

// literal adds unquoted text, in which a backslash quotes the next character.
func literal(out []piece, text string) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return append(out, piece{text: text})
		}
		out = append(out, piece{text: before}, piece{text: after[:1], quoted: true})
		text = after[1:]
	}
}

// unescape drops the backslash before each of the special characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// split cuts pieces into fields, expands globs in them, and adds them to args.
func (r *resolver) split(args []string, pieces []piece) []string {
	var field []piece
	flush := func() {
		if len(field) == 0 {
			return
		}
		if slices.ContainsFunc(field, func(p piece) bool { return !p.quoted && IsPattern(p.text) }) {
			args = append(args, r.glob(field)...)
		} else {
			args = append(args, join(field))
		}
		r.spend(64)
		field = field[:0]
	}
	for _, p := range pieces {
		if p.breaks {
			flush()
			p.breaks = false
		}
		if ifs := ""; p.splits {
			if ifs = r.get("IFS"); !Known(ifs) {
				ifs = " \t\n"
			}
			for at := strings.IndexAny(p.text, ifs); at >= 0 && r.err == nil; at = strings.IndexAny(p.text, ifs) {
				if at > 0 {
					field = append(field, piece{text: p.text[:at]})
				}
				flush()
				p.text = p.text[at+1:]
			}
		}
		if p.text != "" || p.quoted {
			field = append(field, p)
		}
	}
	flush()
	return args
}

func join(pieces []piece) string {
	if len(pieces) == 1 {
		return pieces[0].text
	}
	var b strings.Builder
	for _, p := range pieces {
		if p.breaks {
			b.WriteByte(' ')
		}
		b.WriteString(p.text)
	}
	return b.String()
}

// word expands w to one string, with no splitting or globbing.
func (r *resolver) word(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return join(r.pieces(nil, r.tilde(w.Parts), false))
}
