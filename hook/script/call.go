package script

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A function is one of the program's own, with the scope that it was made in.
type function struct {
	params, body parser
	isExpression bool   // whether the body is one
	owner        *value // the class of a method
	takesSelf    bool   // whether a call passes the receiver: as the first parameter, or as `this`
	name         string // the first that it was given
	blind        bool   // whether it has been followed with unknown arguments
	getter       bool   // whether naming it is enough to call it: a property, or a pytest fixture
	site         *site
}

// A site is where a function is written.
type site struct {
	followed bool // at all
	blind    bool // with unknown arguments, which covers every call
	active   bool
}

// A call is one call, of any kind of function.
type call struct {
	*scan
	position
	in       *scope
	receiver *value // what the function was a field of, or nil
	method   string // the name that it was called by
	symbol   string // the library function that it is
	tagged   bool   // whether it is the tag of a template
	args     []*value
	named    *value // Python's keyword arguments, or nil
	open     bool   // whether there may be further arguments
}

func (c *call) keywords() *value {
	if c.named == nil {
		c.named = object()
	}
	return c.named
}

// arg returns the argument at index i, or with one of these names, or none. An index of -1 is never there.
func (c *call) arg(i int, names ...string) *value {
	if i >= 0 && i < len(c.args) {
		return c.args[i]
	}
	return c.named.option(names...)
}

func (c *call) self() *value {
	if c.receiver == nil {
		return unknown
	}
	return c.receiver
}

// report adds a finding for each text that target may have.
func (c *call) report(f Finding, target *value) {
	f.Unconditional = c.conditional == 0 && !c.mayHaveLeft && !c.mayHaveExited
	for _, t := range target.choices() {
		c.spend(4 + len(t)/256)
		f.Target = Text(t)
		c.found = append(c.found, found{f, c.position})
	}
}

func (p *parser) function(params, body parser, isExpression bool) *value {
	fn := &function{params: params, body: body, isExpression: isExpression, site: p.file.sites[body.i]}
	if fn.site == nil {
		fn.site = &site{}
		p.file.sites[body.i] = fn.site
		if p.file.main {
			p.uncalled = append(p.uncalled, fn)
		}
	}
	return &value{fn: fn}
}

// to makes the call, and returns its result.
func (c *call) to(callee *value) *value {
	c.spend(c.self().size() / 64)
	for _, arg := range c.args {
		c.spend(arg.size() / 64)
	}
	switch {
	case callee.class:
		return c.construct(callee)
	case callee.fn != nil:
		return c.follow(callee.fn)
	}
	if callee.symbol == "<super>" {
		return c.super(callee)
	}
	if do := c.library.calls[callee.symbol]; do != nil {
		c.symbol = callee.symbol
		if c.receiver == nil || !strings.Contains(callee.symbol, ".") {
			c.receiver = callee
		}
		return c.callBack(do(c))
	}
	if v := c.builtinMethod(); v != nil {
		return v
	}
	result := callee.derived()
	for _, arg := range c.args {
		if arg.fetched {
			result = arg.derived()
		}
	}
	return c.callBack(result)
}

// callBack follows the functions that a library was handed, and returns result.
func (c *call) callBack(result *value) *value {
	for _, arg := range c.args {
		c.escape(arg, result.derived())
	}
	if c.named != nil {
		c.escape(c.named, unknown)
	}
	return result
}

// A callback is a function that a library was handed. It is followed once the
// statement is over, because it may use the name that the statement declares.
type callback struct {
	fn  *function
	arg *value
}

// followCallbacks follows all callbacks but the first few, which wait for an outer statement.
func (s *scan) followCallbacks(waiting int) {
	for i := waiting; i < len(s.callbacks); i++ {
		s.callBlind(s.callbacks[i].fn, s.callbacks[i].arg)
	}
	s.callbacks = s.callbacks[:waiting]
}

// escape notes v, or the functions among its fields, as code that others may call with arg.
func (s *scan) escape(v, arg *value) {
	if v.fn != nil {
		s.callbacks = append(s.callbacks, callback{v.fn, arg})
	}
	if len(v.fields) == 0 || len(v.fields) > maxItems {
		return
	}
	s.spend(len(v.fields) / 8)
	var handlers []*function
	for field := range maps.Values(v.fields) {
		if fn := field.v.fn; fn != nil && !fn.site.followed {
			handlers = append(handlers, fn)
		}
	}
	slices.SortFunc(handlers, func(a, b *function) int { return a.body.i - b.body.i })
	for _, fn := range handlers {
		s.callbacks = append(s.callbacks, callback{fn, arg})
	}
}

// callBlind follows a function that may be called, with arguments of which little or nothing is known.
func (s *scan) callBlind(fn *function, arg *value) {
	if fn.blind || fn.site.active || fn.site.blind && s.pastSoftBudget() {
		return
	}
	fn.blind, fn.site.blind = true, true
	c := &call{scan: s, open: true, receiver: unknown}
	if arg != unknown {
		c.args = []*value{arg}
	}
	if fn.owner != nil {
		c.receiver = fn.owner.option(lastInstance)
	}
	s.blind++
	s.branch(func() { c.enter(fn) })
	s.blind--
}

// lastInstance is the field of a class that its methods get as their receiver when nothing is seen to call them.
const lastInstance = " instance"

func (c *call) construct(class *value) *value {
	instance := newInstance(class)
	class.fields[lastInstance] = &slot{instance}
	if init := class.option("__init__", "constructor"); init.fn != nil {
		c.receiver = instance
		c.follow(init.fn)
	} else if c.named != nil { // a data class
		c.spread(instance, c.named)
	}
	return instance
}

// super follows Python's super(), or JavaScript's call of the base's constructor.
func (c *call) super(base *value) *value {
	if init := base.option("constructor"); init.fn != nil {
		c.receiver = base
		c.follow(init.fn)
	}
	return base
}

func newClass(base *value) *value {
	class := &value{fields: names{}, class: true, parent: base}
	class.put(lastInstance, newInstance(class))
	return class
}

func newInstance(class *value) *value {
	instance := &value{fields: names{}, parent: class}
	if class.parent != nil && isClientClass(class.parent) {
		instance.symbol = "<client>"
	}
	return instance
}

func (c *call) follow(fn *function) *value {
	switch {
	case fn.site.active:
	case fn.site.followed && c.pastSoftBudget():
		c.callBlind(fn, unknown)
	default:
		return c.enter(fn)
	}
	return unknown
}

func (c *call) enter(fn *function) *value {
	if c.depth >= maxDepth {
		return unknown
	}
	c.depth += 10
	fn.site.followed, fn.site.active = true, true
	params, body := fn.params, fn.body
	in := &scope{names: names{}, parent: body.scope, frame: &frame{}}
	params.scope, body.scope = in, in
	if fn.owner != nil && fn.owner.parent != nil {
		in.names["super"] = &slot{&value{symbol: "<super>", fields: names{}, parent: fn.owner.parent, items: []*value{c.self()}}}
	}
	if c.self().symbol == "<super>" && len(c.receiver.items) > 0 {
		c.receiver = c.receiver.items[0]
	}
	if params.python() {
		params.bindPython(c, fn.takesSelf)
	} else {
		params.bindJS(c, fn.takesSelf)
	}
	c.leavable(func() {
		if fn.isExpression {
			body.returns(body.rest())
		} else {
			body.statements()
		}
	})
	fn.site.active = false
	c.depth -= 10
	if in.frame.result == nil {
		return unknown
	}
	return in.frame.result
}

// missing returns the value of a parameter that got no argument and has no default.
func (c *call) missing() *value {
	if c.open {
		return unknown
	}
	return none
}

// invoke calls callee at the place of c, with other arguments.
func (c *call) invoke(callee *value, args ...*value) *value {
	return (&call{scan: c.scan, position: c.position, in: c.in, args: args, open: true}).forward(callee)
}

// forward makes c a call of another function.
func (c *call) forward(callee *value) *value {
	if c.receiver = nil; c.depth >= maxDepth {
		return unknown
	}
	c.spend(1)
	c.depth++
	defer func() { c.depth-- }()
	return c.to(callee)
}

// member returns a field or an item of v.
func (s *scan) member(v *value, name string) *value {
	if field := v.field(name); field != nil {
		if field.fn != nil && field.fn.getter {
			return (&call{scan: s, receiver: v}).follow(field.fn)
		}
		return field
	}
	if i, err := strconv.Atoi(name[:min(len(name), 4)]); v.items != nil && err == nil && i >= 0 {
		if i >= len(v.items) && v.symbol == "<argv>" {
			return none
		}
		return v.item(i)
	}
	switch {
	case isEnvironment(v) && !isEnvironmentMethod(name):
		return s.variable(name)
	case v.symbol == "<remotes>": // each name is one
		return v.item(0)
	case v.symbol == "" || len(v.symbol)+len(name) > maxSymbol:
		return v.derived()
	case name == "default" && !strings.HasPrefix(v.symbol, "<"):
		return v
	}
	if get := s.library.fields[v.symbol+"."+name]; get != nil {
		return get(&call{scan: s, receiver: v})
	}
	out := s.named(v.symbol + "." + name)
	out.fetched = v.fetched
	return out
}

// named returns a new value for a name outside the project.
func (s *scan) named(name string) *value {
	if alias, ok := s.library.aliases[name]; ok {
		name = alias
	}
	if get := s.library.fields[name]; get != nil {
		v := *get(&call{scan: s})
		return &v
	}
	return symbol(name)
}
