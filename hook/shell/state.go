package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// resolver is the state of the shell being followed.
type resolver struct {
	frame
	sys   System
	vars  map[string]variable
	trail []change          // undoes changes to vars, so that a subshell costs no copy
	files map[string]string // what was written so far, by path
	calls []call            // the functions being followed, innermost last
	traps []*Command        // each with its text as its only argument
	ran   bool              // a program was started, so the disk may differ from what is seen
	ended bool              // exit or return was reached
	err   error

	steps, bytes, depth, listed int
	longest                     int // the size of the longest text so far
}

// frame is the part of the state that is put back when a construct ends.
type frame struct {
	source      string
	script      string
	pipe        *syntax.BinaryCmd // the pipeline whose stage is being followed
	stage       *syntax.Stmt
	stdin       *string
	out         *strings.Builder // nil: to whoever started the shell
	process     int              // how many shells lie around this one
	forks       int              // how many pipelines and background jobs lie around
	conditional bool
	untaken     bool // in a branch that seems not to be taken
	remote      bool
}

// A variable is a list, as every variable in bash can be. Functions, aliases
// and the directory are kept as variables under names that no text can spell.
type variable struct {
	items    []string
	keys     []string // of an associative array
	exported bool
	iterated bool // set by a loop or by read, where a name such as token says nothing
	process  int
	body     *syntax.Stmt // of a function, whose items are its source and script
}

const (
	dirVar     = " dir"
	stackVar   = " dirs"
	staysVar   = " stays"   // see Command.Otherwise
	stopsVar   = " stops"   // set -e
	nounsetVar = " nounset" // set -u
	dotsVar    = " dots"    // globs match names that begin with a dot
	argsVar    = " args"
	funcVar    = " function "
	aliasVar   = " alias "
)

type change struct {
	name    string
	old     variable
	existed bool
}

type call struct {
	name   string
	forks  int
	locals []change
}

func (r *resolver) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *resolver) maxSteps() int { return spareSteps + r.longest/2 }

func (r *resolver) enter() bool {
	if r.steps++; r.steps > r.maxSteps() {
		r.fail(&LimitError{fmt.Sprintf("%d commands", r.maxSteps())})
	} else if r.depth > MaxNesting {
		r.fail(tooDeep())
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *resolver) leave() { r.depth-- }

func (r *resolver) spend(n int) bool {
	if r.bytes += n; r.bytes > maxBytes {
		r.fail(&LimitError{fmt.Sprintf("%d MiB of expanded text", maxBytes>>20)})
	}
	return r.err == nil
}

// thrifty reports whether so much was followed that loops are no longer unrolled.
func (r *resolver) thrifty() bool { return r.steps > unrollSteps || r.bytes > maxBytes/4 }

func (r *resolver) lookup(name string) (variable, bool) {
	v, ok := r.vars[name]
	if ok && v.process < r.process && !v.exported && name[0] != ' ' {
		return variable{}, false
	}
	return v, ok
}

// list returns a variable's items; there are none if it is unset.
func (r *resolver) list(name string) []string {
	if v, ok := r.lookup(name); v.iterated && (r.untaken || r.ended) {
		return []string{Item.Text("")} // the loop has passed over this item, as it does with .git to delete all else
	} else if ok {
		return v.items
	}
	switch name {
	case "PWD":
		return r.list(dirVar)
	case "IFS":
		return []string{" \t\n"}
	case "$", "!", "?", "-", "0", "RANDOM", "SRANDOM", "PPID", "BASHPID", "UID", "EUID", "SECONDS", "LINENO", "OLDPWD":
		return []string{Item.Text("")}
	case argsVar, stackVar, staysVar, stopsVar, nounsetVar, dotsVar:
		return nil
	}
	return []string{r.sys.Getenv(name)}
}

func (r *resolver) get(name string) string {
	if items := r.list(name); len(items) > 0 {
		return items[0]
	}
	return ""
}

func (r *resolver) set(name, value string) { r.put(name, variable{items: []string{value}}) }

// turn sets one of the shell's options.
func (r *resolver) turn(option string, on bool) { r.set(option, strconv.FormatBool(on)) }

func (r *resolver) isOn(option string) bool { return r.get(option) == "true" }

func (r *resolver) iterate(name, value string) {
	r.put(name, variable{items: []string{Picked(value)}, iterated: true})
}

func (r *resolver) put(name string, v variable) {
	old, existed := r.vars[name]
	r.trail = append(r.trail, change{name, old, existed})
	v.process = r.process
	v.exported = v.exported || old.exported || !existed && name == "HOME"
	r.vars[name] = v
}

func (r *resolver) export(pairs []string) {
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			r.put(name, variable{items: []string{value}, exported: true})
		}
	}
}

// saved remembers a variable for restore.
func (r *resolver) saved(name string) change {
	old, existed := r.vars[name]
	return change{name, old, existed}
}

// restore puts variables back, as a change that can itself be rolled back.
func (r *resolver) restore(changes []change) {
	for _, c := range slices.Backward(changes) {
		r.trail = append(r.trail, r.saved(c.name))
		r.undo(c)
	}
}

func (r *resolver) undo(c change) {
	if c.existed {
		r.vars[c.name] = c.old
	} else {
		delete(r.vars, c.name)
	}
}

// subshell runs f and forgets what it changed.
func (r *resolver) subshell(f func()) {
	mark, outer, ended, traps := len(r.trail), r.frame, r.ended, len(r.traps)
	f()
	r.springTraps(traps)
	for _, c := range slices.Backward(r.trail[mark:]) {
		r.undo(c)
	}
	r.trail, r.frame, r.ended = r.trail[:mark], outer, ended
}

// springTraps follows the traps that were set after the first n, now that their shell ends.
func (r *resolver) springTraps(n int) {
	for len(r.traps) > n {
		t, outer := r.traps[len(r.traps)-1], r.frame
		r.traps = r.traps[:len(r.traps)-1]
		r.script, r.conditional, r.ended = t.Script, false, false
		r.emit(t, t.Eval(t.Args[0]))
		r.frame = outer
	}
}

// branches follows ways of which one is taken, and keeps what they agree on.
// With optional, it may also be that none is.
func (r *resolver) branches(optional bool, ways ...func()) {
	type outcome struct {
		variable
		ways     int
		disputed bool
	}
	outcomes := map[string]*outcome{}
	total := 0
	if optional {
		total++
	}
	for _, way := range ways {
		r.subshell(func() {
			mark := len(r.trail)
			r.conditional, r.ended = true, false
			if way(); r.ended {
				return
			}
			total++
			seen := map[string]bool{}
			for _, c := range r.trail[mark:] {
				v, ok := r.vars[c.name]
				if !ok || seen[c.name] {
					continue
				}
				seen[c.name] = true
				if o := outcomes[c.name]; o == nil {
					outcomes[c.name] = &outcome{variable: v, ways: 1}
				} else if o.ways++; !slices.Equal(o.items, v.items) {
					o.disputed = true
				}
			}
		})
	}
	for name, o := range outcomes {
		// A variable that was unset before is used where it was set, or not at all.
		old, existed := r.lookup(name)
		if o.body == nil && (o.disputed || o.ways < total && existed && !slices.Equal(old.items, o.items)) {
			o.items = []string{filled(Derive(strings.Join(o.items, "") + strings.Join(old.items, "")))}
		}
		r.put(name, o.variable)
	}
}

// capture returns what f prints.
func (r *resolver) capture(f func()) string {
	outer := r.out
	var out strings.Builder
	r.out = &out
	f()
	r.out = outer
	return out.String()
}

func (r *resolver) emit(c *Command, text string) {
	if text != "" && r.skipping() {
		text = Output.Text("")
	}
	switch {
	case text == "" || !r.spend(len(text)):
	case r.out != nil:
		r.out.WriteString(text)
	default:
		r.sys.Print(c, text)
	}
}

// skipping reports whether the current command is a conditional one in a script.
func (r *resolver) skipping() bool { return r.script != "" && (r.conditional || r.ended) }
