// Package shell works out which commands a piece of bash or zsh text would run,
// with which arguments, in which directory and on which input.
//
// It knows the shell's language and builtins, and asks a [System] about every
// other program. It trusts nothing in the text and runs none of it; its only
// contact with the machine is to list directories for globs. What cannot be
// known becomes a [Hole].
package shell

import (
	"path"
	"slices"
	"strings"
)

// A System is the world around the shell.
type System interface {
	// Start is told of every command, builtins included.
	Start(c *Command)
	// Run returns what a program would print. It may follow the program into
	// others with the methods of c.
	Run(c *Command) string
	// Read returns what a redirection from a file would read.
	Read(c *Command, path string) string
	// Write is told of a redirection to a file.
	Write(c *Command, path, text string, appends bool)
	// Print is told of output that reaches whoever started the shell.
	Print(c *Command, text string)
	// Multiply is told of a function or a loop that starts processes without end.
	Multiply(c *Command)
	// Getenv returns a variable that the shell starts with, or a hole.
	Getenv(name string) string
	// IsSecret reports whether a variable has a secret's name.
	IsSecret(name string) bool
}

// A Command is one command as it would be started. Its strings may hold holes.
type Command struct {
	Args  []string
	Env   []string // NAME=value, set for this command alone
	Dir   string
	Stdin string // what it would read; empty if nothing is fed to it

	Source   string // the command as it was written
	Script   string // the file that it was written in, if any
	Line     int
	Indirect bool // its name came from a variable or a substitution
	Remote   bool // it runs on another machine or in a container

	r *resolver
}

// Resolve tells sys what text would do when run in dir. The error is a
// [*LimitError], or says where the text does not parse.
func Resolve(text, dir string, sys System) error {
	return Follow(dir, sys, func(c *Command) string { return c.Eval(text) })
}

// Follow is [Resolve] for work that does not begin as shell text: start gets an
// empty command in dir, and returns what is printed.
func Follow(dir string, sys System, start func(*Command) string) error {
	r := &resolver{sys: sys, vars: map[string]variable{}, files: map[string]string{}}
	r.stdin = new(string)
	r.set(dirVar, dir)
	c := &Command{Dir: dir, r: r}
	r.emit(c, start(c))
	r.springTraps(0)
	return r.err
}

// Name is the program's name without its directory.
func (c *Command) Name() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[0][strings.LastIndexByte(c.Args[0], '/')+1:]
}

// Abs anchors name at the command's directory. It keeps "..", whose meaning
// depends on symbolic links, and leaves alone a name that begins with a hole.
func (c *Command) Abs(name string) string {
	if strings.HasPrefix(name, "/") || Blind(name) {
		return name
	}
	return strings.TrimSuffix(c.Dir, "/") + "/" + name
}

// Otherwise returns where the command would run if the last cd went wrong, when
// that is likely and nothing checks it. After `cd $X`, Dir is that variable's hole and this is home.
func (c *Command) Otherwise() (dir string, ok bool) {
	if dirs := c.r.list(staysVar); len(dirs) == 2 && dirs[0] == c.Dir {
		return dirs[1], true
	}
	return "", false
}

// Getenv returns a variable as the command would see it.
func (c *Command) Getenv(name string) string {
	for _, pair := range slices.Backward(c.Env) {
		if n, value, _ := strings.Cut(pair, "="); n == name {
			return value
		}
	}
	return c.r.get(name)
}

// With returns a copy of c with other arguments.
func (c *Command) With(args ...string) *Command {
	child := *c
	child.Args, child.Env, child.Indirect = args, slices.Clip(c.Env), false
	return &child
}

// In returns a copy of c that runs in another directory.
func (c *Command) In(dir string) *Command {
	child := c.With(c.Args...)
	child.Dir = path.Clean(c.Abs(dir))
	return child
}

// Fed returns a copy of c with other input.
func (c *Command) Fed(stdin string) *Command {
	child := c.With(c.Args...)
	child.Stdin = stdin
	return child
}

// Exec follows c as a command that another one starts, and returns its output.
func (c *Command) Exec() string {
	r := c.r
	if len(c.Args) == 0 || !r.enter() {
		return ""
	}
	defer r.leave()
	return r.capture(func() { r.start(c) })
}

// Eval follows text in the command's own shell, and returns its output.
func (c *Command) Eval(text string) string {
	return c.r.within(c, func() { c.r.text(text) })
}

// Code is shell text with the way to run it.
type Code struct {
	Text string
	// Script names the file that holds the text. Of a script, only the
	// unconditional commands count, and a fault ends it without an error.
	Script string
	Args   []string // $0, $1 and so on
}

// Include follows code in the command's own shell, as `source` does.
func (c *Command) Include(code Code) string {
	return c.r.within(c, func() { c.r.code(code) })
}

// Try is Shell for text that may not be shell at all; see [Loose].
func (c *Command) Try(text string) string { return c.Shell(Code{Text: Loose(text)}) }

// Shell follows code in a new shell that c starts, and returns its output.
func (c *Command) Shell(code Code) string {
	r := c.r
	return r.within(c, func() {
		r.subshell(func() {
			r.process++
			r.set(dirVar, c.Dir)
			for _, name := range []string{stopsVar, nounsetVar, dotsVar, argsVar} {
				r.put(name, variable{})
			}
			r.export(c.Env)
			r.code(code)
		})
	})
}

// Written returns what earlier commands have put into a file.
func (c *Command) Written(name string) (text string, ok bool) {
	name = path.Clean(c.Abs(name))
	if name == "/dev/stdin" || name == "/dev/fd/0" || name == "/proc/self/fd/0" {
		return c.Stdin, true
	}
	text, ok = c.r.files[name]
	return text, ok
}

// Store records what a file holds from now on.
func (c *Command) Store(name, text string) {
	c.r.files[path.Clean(c.Abs(name))] = text
}

// Spend counts n bytes of work towards the limits, and reports whether to go on.
func (c *Command) Spend(n int) bool { return c.r.spend(n) }

// within runs f on the input of c and returns what it prints.
func (r *resolver) within(c *Command, f func()) string {
	if !r.enter() {
		return ""
	}
	defer r.leave()
	outer := r.frame
	defer func() { r.frame = outer }()
	stdin := c.Stdin
	r.stdin, r.remote = &stdin, c.Remote
	if c.Args == nil && r.out == nil { // the outermost shell prints as it goes
		f()
		return ""
	}
	return r.capture(f)
}

func (r *resolver) code(code Code) {
	if len(code.Args) > 0 {
		r.set("0", code.Args[0])
	}
	if len(code.Args) > 1 {
		r.put(argsVar, variable{items: code.Args[1:]})
	}
	if code.Script == "" {
		r.text(code.Text)
		return
	}
	failed, ended := r.err, r.ended
	r.script, r.conditional, r.ended = code.Script, false, false
	r.set("BASH_SOURCE", code.Script)
	r.text(code.Text)
	r.ended = ended
	if r.steps <= r.maxSteps() && r.bytes <= maxBytes {
		r.err = failed
	}
}

// text parses and follows shell text.
func (r *resolver) text(text string) {
	if len(text) <= MaxSize && !r.spend(len(text)) {
		return
	}
	r.longest = max(r.longest, len(text))
	stmts, source, err := r.parse(text)
	outer := r.source
	r.source = source
	r.stmts(stmts)
	r.source = outer
	// Text with holes may parse once they are filled, so its faults prove nothing.
	if isLimit(err) || err != nil && Known(text) {
		r.fail(err)
	}
}
