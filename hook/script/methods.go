package script

import (
	"strconv"
	"strings"
)

// builtinMethod follows a method of a string, a list, a dictionary or a promise, and returns nil for any other.
func (c *call) builtinMethod() *value {
	v := c.receiver
	if v == nil {
		return nil
	}
	switch c.method {
	case "strip", "trim", "encode", "decode", "toString", "toLowerCase", "lower", "as_posix":
		return v.as("")
	case "upper", "toUpperCase":
		return v.edit(strings.ToUpper)
	case "rstrip":
		cutset, _ := c.arg(0).only()
		return v.edit(func(t string) string { return strings.TrimRight(t, cutset) })
	case "replace", "replaceAll":
		return c.replace(v)
	case "format":
		return c.format(v)
	case "join":
		if c.file.language == Python {
			return c.joinTexts(c.arg(0), v)
		}
		return c.joinTexts(v, c.arg(0))
	case "split":
		if t, ok := v.only(); ok && c.arg(0).choices()[0] == " " || ok && len(c.args) == 0 {
			return c.words(t)
		}
		return v.derived()
	case "items":
		return pairsOf(v)
	case "sort":
		return c.callBack(v)
	case "read", "readlines", "splitlines", "text", "values", "copy", "toObject":
		return v.blurred()
	case "get":
		if key, ok := c.arg(0).only(); ok && v.fields != nil && v.parent == nil {
			return either(v.option(key), c.arg(1))
		}
	case "then":
		return c.invoke(c.arg(0), v)
	case "forEach", "map":
		if c.file.language == Python {
			return appliesToEach(c)
		}
		return c.invoke(c.arg(0), v.element()).blurred()
	case "submit":
		return calls(0)(c)
	case "run_in_executor":
		return calls(1)(c)
	case "bind", "call":
		if v.fn == nil && c.library.calls[v.symbol] == nil {
			return nil
		} else if c.method == "bind" {
			return v
		}
		return c.invoke(v, c.args[min(1, len(c.args)):]...)
	case "pipe":
		switch to := c.arg(0); to.symbol {
		case "<socket>", "<outgoing>":
			c.contact(Send, to)
		case "process.stdout":
			c.args = []*value{v}
			prints(c)
		}
	}
	return c.listMethod(v)
}

// pairsOf returns the entries of a mapping. Only their values hold its secrets.
func pairsOf(v *value) *value {
	if v.shows == 0 {
		return v.blurred()
	}
	return list(list(symbol("<variable name>"), v.blurred()))
}

// calls is for a function that calls one of its arguments with those after it.
func calls(at int) action {
	return func(c *call) *value {
		result := c.invoke(c.arg(at), c.args[min(at+1, len(c.args)):]...)
		c.args = nil // followed, so no longer a callback
		return result
	}
}

// appliesToEach is for Python's map(function, items).
func appliesToEach(c *call) *value {
	c.args = []*value{c.arg(0), c.arg(1).element()}
	return calls(0)(c).blurred()
}

func (c *call) listMethod(v *value) *value {
	if v.items == nil {
		return nil
	}
	switch c.method {
	case "append", "push", "extend":
		switch {
		case c.conditional > 0:
			v.add(unknown)
		case c.method == "extend":
			c.spread(v, c.arg(0))
		default:
			v.add(c.args...)
		}
		return c.callBack(unknown)
	case "slice":
		from, _ := c.arg(0).only()
		if i, err := strconv.Atoi(from); err == nil && i >= 0 && len(c.args) == 1 {
			c.spend(len(v.items))
			rest := list(v.items[min(i, len(v.items)):]...)
			rest.symbol = v.symbol
			return rest
		}
	}
	return nil
}

func (s *scan) words(t string) *value {
	s.spend(len(t) / 4)
	v := list()
	for word := range strings.FieldsSeq(t) {
		v.add(text(word))
	}
	return v
}

func (c *call) replace(v *value) *value {
	c.callBack(unknown)
	old, literal := c.arg(0).only()
	with, known := c.arg(1).only()
	switch {
	case literal && known && old != "" && len(with) < 256:
		return c.combine(v, unknown, func(t, _ string) string { return strings.Replace(t, old, with, 16) }).withOrigin(v.derived())
	case known && with == "" && isURL(v.choices()[0]): // trims a slash, as a rule
		return v.as("")
	}
	return v.derived()
}

func (v *value) withOrigin(of *value) *value {
	v.origin = of.origin
	return v
}

func (s *scan) joinTexts(parts, separator *value) *value {
	if len(parts.items) == 0 {
		return parts.blurred()
	}
	v := parts.items[0].as("")
	for _, part := range parts.items[1:] {
		v = s.concat(s.concat(v, separator), part)
	}
	return v
}

// fillIn puts values in place of a format's fields. A field runs from open to the first of closers.
func (s *scan) fillIn(format *value, open, closers string, fill func(field string) *value) *value {
	if len(format.texts) != 1 {
		return unknown
	}
	v := text("")
	for rest := format.texts[0]; ; {
		before, after, found := strings.Cut(rest, open)
		v = s.concat(v, text(before))
		end := strings.IndexAny(after, closers)
		switch {
		case !found:
			return v
		case strings.HasPrefix(after, open):
			v, rest = s.concat(v, text(open)), after[1:]
		case end < 0:
			return s.concat(v, unknown)
		default:
			v, rest = s.concat(v, fill(after[:end])), after[end+1:]
		}
	}
}

// format follows Python's "…".format(…).
func (c *call) format(v *value) *value {
	next := -1
	return c.fillIn(v, "{", "}", func(field string) *value {
		name, _, _ := strings.Cut(field, ":")
		if i, err := strconv.Atoi(name); err == nil {
			return c.arg(i)
		}
		if name == "" {
			next++
			return c.arg(next)
		}
		return c.arg(-1, name)
	})
}

// percentFormat follows Python's "…" % values.
func (s *scan) percentFormat(format, values *value) *value {
	if values.items == nil {
		values = list(values)
	}
	next := -1
	return s.fillIn(format, "%", "sdrfi", func(string) *value {
		next++
		return values.item(next)
	})
}
