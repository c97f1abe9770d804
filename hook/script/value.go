package script

import (
	"slices"
	"strings"

	"guard/presets/secret"
)

const (
	maxChoices = 16   // possible texts of one value; further ones are Unknown
	maxText    = 8192 // bytes of one text
	maxItems   = 256  // items kept of a list
	maxSymbol  = 64
)

// A value is what the scan knows of an expression. Any field may be empty.
type value struct {
	// symbol is a name outside the project, such as "requests.post", or a kind
	// of object that a library returned, such as "<socket>".
	symbol string
	texts  []string // what it may be as a string; for a handle, its address or path
	items  []*value // of a list; not nil if it is one
	fields names    // of an object, class or module; not nil if it is one
	parent *value   // an instance's class, or a class's base
	fn     *function
	class  bool
	unset  bool // None, null, undefined, or a variable that is not set
	origin
}

// An origin says where a value's contents came from.
type origin struct {
	fetched bool   // from the network or a decoder
	shows   Kind   // PrintEnv or PrintFile, if printing the value would be that
	source  string // that finding's target
}

// These two are shared, and so never changed.
var (
	unknown = &value{}
	none    = &value{unset: true}
)

type names map[string]*slot

type slot struct{ v *value }

func text(s string) *value { return &value{texts: []string{clip(s)}} }

func symbol(name string) *value { return &value{symbol: name} }

func object() *value { return &value{fields: names{}} }

func list(items ...*value) *value {
	v := &value{items: []*value{}}
	v.add(items...)
	return v
}

func (v *value) add(items ...*value) {
	for _, item := range items {
		if v.origin = v.and(item.origin); len(v.items) < maxItems {
			v.items = append(v.items, item)
		} else {
			v.items[maxItems-1] = unknown
		}
	}
}

// put sets a field of an object under construction.
func (v *value) put(name string, field *value) {
	field.christen(name)
	v.fields[name] = &slot{field}
	v.origin = v.and(field.origin)
}

func (v *value) christen(name string) {
	if v.fn != nil && v.fn.name == "" {
		v.fn.name = name
	}
}

// size says roughly how much work it is to go through v.
func (v *value) size() int {
	n := 16 * len(v.items)
	for _, t := range v.texts {
		n += len(t)
	}
	return n
}

// clip makes the tail of a text unknown if it is too long to carry around.
func clip(t string) string {
	if len(t) > maxText {
		return t[:256] + Unknown
	}
	return t
}

// field returns a field of an object of the program's own, or nil.
func (v *value) field(name string) *value {
	for hops := 0; v != nil && hops < 16; v, hops = v.parent, hops+1 {
		if s := v.fields[name]; s != nil {
			return s.v
		}
	}
	return nil
}

// option returns the first of these fields that is set, or none.
func (v *value) option(names ...string) *value {
	for _, name := range names {
		if f := v.field(name); f != nil && !f.unset {
			return f
		}
	}
	return none
}

func (v *value) choices() []string {
	if len(v.texts) == 0 {
		return unknownText[:]
	}
	return v.texts
}

var unknownText = [...]string{Unknown}

// only returns the text of a value that has just one, wholly known.
func (v *value) only() (string, bool) {
	if len(v.texts) != 1 || strings.Contains(v.texts[0], Unknown) {
		return "", false
	}
	return v.texts[0], true
}

func (v *value) isTrue() bool { return v.symbol == "true" || v.symbol == "True" }

// edit returns the value with f applied to each of its texts.
func (v *value) edit(f func(string) string) *value {
	out := &value{origin: v.origin}
	for _, t := range v.choices() {
		out.texts = addChoice(out.texts, clip(f(t)))
	}
	return out
}

// as returns a new handle with v's texts.
func (v *value) as(symbol string) *value {
	return &value{symbol: symbol, texts: v.texts, origin: v.origin}
}

// blurred returns a value with v's origin, and nothing else known.
func (v *value) blurred() *value {
	if v.origin == (origin{}) {
		return unknown
	}
	return &value{origin: v.origin}
}

// derived returns what is known of any part or product of v.
func (v *value) derived() *value {
	if !v.fetched {
		return unknown
	}
	return &value{origin: origin{fetched: true}}
}

// element returns what is known of any one item of v.
func (v *value) element() *value {
	switch {
	case v.symbol == "os.environ":
		return symbol("<variable name>")
	case v.symbol == "<mapping>": // its keys
		return unknown
	case len(v.items) == 0:
		return v.blurred()
	}
	out := v.items[0]
	for _, item := range v.items[1:] {
		out = either(out, item)
	}
	return out
}

func (v *value) item(i int) *value {
	if i < len(v.items) {
		return v.items[i]
	}
	return v.blurred()
}

func (o origin) secret() bool {
	return o.shows == PrintEnv || o.shows == PrintFile && secret.IsFile(o.source)
}

func (o origin) and(other origin) origin {
	fetched := o.fetched || other.fetched
	if other.shows != 0 && !o.secret() {
		o = other
	}
	o.fetched = fetched
	return o
}

func addChoice(choices []string, t string) []string {
	if len(choices) >= maxChoices {
		t = Unknown
	}
	if slices.Contains(choices, t) {
		return choices
	}
	return append(slices.Clip(choices), t)
}

// either returns a value that may be a or b. Of two objects or functions it keeps the first.
func either(a, b *value) *value {
	switch {
	case a == b || b.unset:
		return a
	case a.unset:
		return b
	}
	out := *a
	if a.fields == nil && a.items == nil && a.fn == nil && !strings.HasPrefix(a.symbol, "<") && (a.symbol == "" || b.symbol != "") {
		out = *b
	}
	out.origin = a.and(b.origin)
	if len(a.texts)+len(b.texts) > 0 {
		out.texts = a.choices()
		for _, t := range b.choices() {
			out.texts = addChoice(out.texts, t)
		}
	}
	return &out
}

// combine returns f of each pair of texts.
func (s *scan) combine(a, b *value, f func(a, b string) string) *value {
	out := &value{origin: a.and(b.origin)}
	for _, x := range a.choices() {
		for _, y := range b.choices() {
			s.spend(1 + (len(x)+len(y))/256)
			if out.texts = addChoice(out.texts, clip(f(x, y))); len(out.texts) > maxChoices {
				return out
			}
		}
	}
	return out
}

func (s *scan) concat(a, b *value) *value {
	return s.combine(a, b, func(x, y string) string {
		if strings.HasSuffix(x, Unknown) {
			y = strings.TrimPrefix(y, Unknown)
		}
		return x + y
	})
}
