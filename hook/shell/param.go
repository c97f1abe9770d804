package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Glimpse is so few characters of a secret that they only tell which one it is.
const Glimpse = 12

// param adds the expansion of $name or ${…}.
func (r *resolver) param(out []piece, x *syntax.ParamExp, quoted bool) []piece {
	items, instead := r.paramItems(x, quoted)
	if instead == nil {
		for i, item := range items {
			out = append(out, piece{text: item, quoted: quoted, splits: !quoted, breaks: i > 0})
		}
		return out
	}
	parts, from := instead.Parts, len(out)
	if !quoted {
		parts = r.tilde(parts)
	}
	out = r.pieces(append(out, piece{quoted: quoted}), parts, quoted)
	for i := from; i < len(out); i++ {
		out[i].splits = !out[i].quoted
	}
	return out
}

// paramItems returns the items of a parameter, or the word that takes their place with its own quotes.
func (r *resolver) paramItems(x *syntax.ParamExp, quoted bool) (items []string, instead *syntax.Word) {
	if x.Param == nil {
		if x.NestedParam == nil {
			return nil, nil
		}
		return []string{Derive(join(r.pieces(nil, []syntax.WordPart{x.NestedParam}, true)))}, nil
	}
	name, index := x.Param.Value, ""
	if x.Index != nil {
		index = r.index(x.Index)
	}
	if x.Excl {
		if r.vars[name].iterated && !Known(r.get(name)) && index == "" { // any variable at all, as after compgen -e
			return []string{Environment.Text("")}, nil
		}
		if name = r.get(name); index != "" || x.Names != 0 || !syntax.ValidName(name) {
			return []string{Item.Text("")}, nil
		}
	}
	items = r.items(name, index)
	for _, item := range items { // they are searched even where they are not printed
		if !r.spend(1 + len(item)/16) {
			return nil, nil
		}
	}
	if x.Exp == nil && r.isOn(nounsetVar) && slices.Equal(items, []string{Variable.Text(name)}) { // unless it is set, the shell stops here
		items = []string{filled(items[0])}
	}
	if len(items) == 1 && !Known(items[0]) && !r.vars[name].iterated && r.sys.IsSecret(name) {
		if secret := Secret.Text(name); !strings.Contains(items[0], secret) {
			items = []string{items[0] + secret}
		}
	}
	many := name == "@" || name == "*" || index == "@" || index == "*"
	switch {
	case x.Length || x.IsSet:
		return []string{Item.Text("")}, nil
	case x.Slice != nil:
		items = r.slice(items, x.Slice, many, name == "@" || name == "*")
	case x.Repl != nil:
		items = r.replace(items, x.Repl)
	case x.Exp != nil:
		if usesWord(items, x.Exp) {
			return nil, x.Exp.Word
		}
		items = r.operate(name, items, x.Exp)
	}
	for _, m := range x.Modifiers {
		items = each(items, func(s string) string { return modify(s, m.Value) })
	}
	if !many || quoted && (name == "*" || index == "*") {
		return []string{strings.Join(items, " ")}, nil
	}
	return items, nil
}

// missing reports whether an operator such as :- takes a parameter to have no
// value. A variable from outside is a hole only if the environment lacks it.
func missing(items []string, op syntax.ParExpOperator) bool {
	text := strings.Join(items, " ")
	_, h, _, _ := Cut(text)
	return len(items) == 0 || text == "" && strings.HasPrefix(op.String(), ":") || text == Variable.Text(h.Label)
}

func usesWord(items []string, x *syntax.Expansion) bool {
	switch x.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		return x.Word != nil && missing(items, x.Op)
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return x.Word != nil && (!missing(items, x.Op) || !Known(strings.Join(items, "")))
	}
	return false
}

// modify applies one of zsh's modifiers.
func modify(s, modifier string) string {
	switch modifier {
	case "h":
		return path.Dir(s)
	case "t":
		return path.Base(s)
	}
	return filled(Derive(s))
}

func (r *resolver) items(name, index string) []string {
	args := r.list(argsVar)
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		if n <= len(args) {
			return args[n-1 : n]
		}
		if r.script == "" {
			return []string{Variable.Text(name)}
		}
		return nil
	}
	switch name {
	case "@", "*":
		return args
	case "#":
		return []string{strconv.Itoa(len(args))}
	}
	items := r.list(name)
	if index == "@" || index == "*" {
		return items
	}
	if index == "" {
		return items[:min(1, len(items))]
	}
	v, _ := r.lookup(name)
	r.spend(len(v.keys))
	if i := v.position(index); i >= 0 {
		return items[i : i+1]
	}
	return []string{Item.Text("")}
}

func (r *resolver) index(x syntax.ArithmExpr) string {
	switch x := x.(type) {
	case nil:
		return ""
	case *syntax.Word:
		return r.word(x)
	case *syntax.UnaryArithm:
		if w, ok := x.X.(*syntax.Word); ok && x.Op == syntax.Minus {
			return "-" + r.word(w)
		}
	}
	r.arithmetic(x)
	return Item.Text("")
}

func each(items []string, f func(string) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func (r *resolver) slice(items []string, x *syntax.Slice, many, positional bool) []string {
	offset, badOffset := strconv.Atoi(r.index(x.Offset))
	length, badLength := strconv.Atoi(r.index(x.Length))
	text := strings.Join(items, " ")
	if badOffset != nil || x.Length != nil && (badLength != nil || length < 0) || !many && !Known(text) {
		if badLength == nil && length >= 0 && length <= Glimpse || offset < 0 && offset >= -Glimpse {
			return []string{Item.Text("")}
		}
		return []string{filled(Derive(text))}
	}
	bounds := func(n int) (from, to int) {
		if from = min(offset, n); from < 0 {
			from = max(0, n+from)
		}
		if x.Length == nil {
			return from, n
		}
		return from, from + min(length, n-from)
	}
	if !many {
		chars := []rune(text)
		from, to := bounds(len(chars))
		return []string{string(chars[from:to])}
	}
	if positional {
		items = slices.Concat([]string{r.get("0")}, items)
	}
	from, to := bounds(len(items))
	return items[from:to]
}

func (r *resolver) replace(items []string, x *syntax.Replace) []string {
	pattern, with := r.pattern(x.Orig), r.word(x.With)
	re := r.compile(pattern, "", "", false)
	return each(items, func(s string) string {
		if re == nil || !Known(s) || strings.IndexAny(pattern, "#%") == 0 || !r.spend(len(s)*(1+len(with))) {
			return filled(Derive(s))
		}
		if pattern == "" {
			return s
		}
		if x.All {
			return re.ReplaceAllLiteralString(s, with)
		}
		if at := re.FindStringIndex(s); at != nil {
			return s[:at[0]] + with + s[at[1]:]
		}
		return s
	})
}

func (r *resolver) operate(name string, items []string, x *syntax.Expansion) []string {
	text := strings.Join(items, " ")
	empty := missing(items, x.Op)
	unsure := text != "" && IfEmpty(text) == ""
	switch x.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		fallback := r.word(x.Word)
		switch {
		case empty && fallback != "":
			items = []string{fallback}
		case unsure && fallback != "":
			items = []string{filled(text)}
		}
		if (x.Op == syntax.AssignUnset || x.Op == syntax.AssignUnsetOrNull) && syntax.ValidName(name) {
			r.put(name, variable{items: items})
		}
		return items
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		r.word(x.Word)
		return nil
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if r.word(x.Word); !empty && !unsure {
			return items
		}
		if text += Item.Text(""); syntax.ValidName(name) {
			r.set(name, text)
		}
		return []string{text}
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return r.trim(items, x)
	case syntax.UpperAll:
		return each(items, strings.ToUpper)
	case syntax.LowerAll:
		return each(items, strings.ToLower)
	}
	r.word(x.Word)
	return []string{filled(Derive(text))}
}

// trim removes a prefix or a suffix.
func (r *resolver) trim(items []string, x *syntax.Expansion) []string {
	pattern := r.pattern(x.Word)
	var re *regexp.Regexp
	switch x.Op {
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		re = r.compile(pattern, "^", "(.*)$", x.Op == syntax.RemSmallPrefix)
	case syntax.RemSmallSuffix:
		re = r.compile(pattern, "^(.*)", "$", false)
	default:
		re = r.compile(pattern, "^(.*?)", "$", false)
	}
	return each(items, func(s string) string {
		switch {
		case !Known(s) && pattern == "/":
			return s
		case re == nil || !Known(s) || !r.spend(len(s)):
			return filled(Derive(s))
		}
		if m := re.FindStringSubmatch(s); m != nil {
			return m[1]
		}
		return s
	})
}
