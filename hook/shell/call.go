package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call follows a simple command.
func (r *resolver) call(c *Command, x *syntax.CallExpr) status {
	c.Args = r.fields(x.Args)
	if len(c.Args) == 0 {
		for _, a := range x.Assigns {
			r.assign(a, false)
		}
		return likely
	}
	c.Indirect = expands(x.Args[0].Parts)
	var outer []change
	for _, a := range x.Assigns {
		if a.Name != nil {
			outer = append(outer, r.saved(a.Name.Value))
			r.assign(a, true)
			c.Env = append(c.Env, a.Name.Value+"="+r.get(a.Name.Value))
		}
	}
	defer r.restore(outer)
	name := c.Args[0]
	if name == "[" || name == "test" {
		for _, w := range x.Args[1:] {
			r.checked(w)
		}
	}
	if f := r.vars[funcVar+name]; f.body != nil {
		return r.function(c, f)
	}
	if alias := r.vars[aliasVar+name]; len(alias.items) > 0 {
		outer := []change{r.saved(aliasVar + name)}
		r.put(aliasVar+name, variable{})
		r.emit(c, c.Eval(alias.items[0]+" "+Quote(c.Args[1:])))
		r.restore(outer)
		return likely
	}
	result := r.start(c)
	if name == "cd" && len(c.Args) == 2 && len(x.Args) == 2 {
		_, unquoted := x.Args[1].Parts[0].(*syntax.ParamExp)
		if _, h, _, _ := Cut(c.Args[1]); unquoted && c.Args[1] == Variable.Text(h.Label) { // if it is empty, cd gets no argument
			r.set(dirVar, c.Args[1])
			r.put(staysVar, variable{items: []string{c.Args[1], r.get("HOME")}})
		}
	}
	return result
}

// expands reports whether the last part of a path comes from an expansion.
func expands(parts []syntax.WordPart) bool {
	for _, part := range slices.Backward(parts) {
		switch x := part.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			return true
		case *syntax.DblQuoted:
			return expands(x.Parts)
		case *syntax.Lit:
			if strings.Contains(x.Value, "/") {
				return false
			}
		}
	}
	return false
}

// Quote writes args as shell text that gives them back.
func Quote(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// start follows a builtin or a program.
func (r *resolver) start(c *Command) status {
	if !r.skipping() {
		r.sys.Start(c)
	}
	if result, ok := r.builtin(c); ok {
		return result
	}
	if r.skipping() {
		r.emit(c, Output.Text(""))
	} else {
		r.emit(c, r.sys.Run(c))
	}
	r.ran = true
	switch c.Name() {
	case "grep", "egrep", "rg", "command", "which", "type", "hash", "cmp", "diff", "pgrep":
		return undecided
	}
	return likely
}

func (r *resolver) function(c *Command, f variable) status {
	if r.skipping() {
		r.emit(c, Output.Text(""))
		return undecided
	}
	for _, active := range r.calls {
		if active.name == c.Args[0] {
			if r.forks > active.forks && !r.conditional {
				r.sys.Multiply(c)
			}
			return undecided
		}
	}
	r.calls = append(r.calls, call{name: c.Args[0], forks: r.forks, locals: []change{r.saved(argsVar)}})
	r.put(argsVar, variable{items: c.Args[1:]})
	outer, ended := r.frame, r.ended
	if r.script == "" && f.items[1] != "" { // what is unconditional in a script is counted from its start
		r.conditional, r.ended = false, false
	}
	r.source, r.script = f.items[0], f.items[1]
	result := r.stmt(f.body)
	r.frame, r.ended = outer, ended
	r.restore(r.calls[len(r.calls)-1].locals)
	r.calls = r.calls[:len(r.calls)-1]
	if result != likely { // it may have returned earlier
		return undecided
	}
	return likely
}

func (r *resolver) assign(a *syntax.Assign, export bool) {
	name := a.Name.Value
	old, _ := r.lookup(name)
	v := variable{exported: export}
	switch {
	case a.Array != nil:
		if a.Append {
			v.items, v.keys = slices.Clone(old.items), slices.Clone(old.keys)
		}
		for _, e := range a.Array.Elems {
			if e.Index != nil {
				v.keys, v.items = append(v.keys, r.index(e.Index)), append(v.items, r.word(e.Value))
			} else if e.Value != nil {
				v.items = append(v.items, r.fields([]*syntax.Word{e.Value})...)
			}
		}
	case a.Index != nil:
		key, value := r.index(a.Index), r.word(a.Value)
		v.items, v.keys = slices.Clone(old.items), slices.Clone(old.keys)
		if i := v.position(key); i >= 0 {
			v.items[i] = value
		} else if v.items = append(v.items, value); key != strconv.Itoa(len(old.items)) {
			v.keys = append(v.keys, key)
		}
	case a.Naked:
		if _, ok := r.lookup(name); !ok {
			return
		}
		v.items, v.keys = old.items, old.keys
	case a.Append:
		v.items = []string{r.get(name) + r.word(a.Value)}
		r.spend(len(v.items[0]))
	default:
		v.items = []string{r.word(a.Value)}
	}
	r.spend(len(v.items))
	r.put(name, v)
}

// position finds an array's item by its key or number, or returns -1.
func (v variable) position(key string) int {
	if len(v.keys) > 0 {
		if len(v.keys) != len(v.items) {
			return -1
		}
		return slices.Index(v.keys, key)
	}
	i, err := strconv.Atoi(key)
	if i < 0 {
		i += len(v.items)
	}
	if err != nil || i < 0 || i >= len(v.items) {
		return -1
	}
	return i
}

// declare follows export, local, declare and their kin.
func (r *resolver) declare(c *Command, x *syntax.DeclClause) {
	variant := x.Variant.Value
	c.Args = []string{variant}
	export, prints, named := variant == "export", false, false
	for _, a := range x.Args {
		if a.Name != nil {
			if named = true; variant == "local" && len(r.calls) > 0 {
				top := &r.calls[len(r.calls)-1]
				top.locals = append(top.locals, r.saved(a.Name.Value))
			}
			r.assign(a, export)
			c.Args = append(c.Args, a.Name.Value)
			continue
		}
		for _, arg := range r.fields([]*syntax.Word{a.Value}) {
			c.Args = append(c.Args, arg)
			if strings.HasPrefix(arg, "-") {
				export, prints = export || strings.Contains(arg, "x"), prints || strings.Contains(arg, "p")
				continue
			}
			named = true
			if name, value, ok := strings.Cut(arg, "="); ok && syntax.ValidName(name) {
				r.put(name, variable{items: []string{value}, exported: export})
			}
		}
	}
	if r.skipping() {
		return
	}
	if r.sys.Start(c); prints || !named {
		r.emit(c, r.sys.Run(c))
	}
}
