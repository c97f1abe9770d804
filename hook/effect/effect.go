// Package effect says what commands would do: what they delete, write, print,
// send and run. It judges nothing, so that a rule is written once, against an
// effect, and not once for each spelling.
//
// It holds what guard knows of other programs and their options. It trusts
// nothing that it is given, runs nothing, and reads files only through [Machine].
package effect

import (
	"iter"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
	"guard/internal/undo/scope"
	"guard/presets/secret"
)

// A Kind is a sort of thing that a command does.
type Kind uint8

// The comments say what an effect's Target is. Paths are absolute, unless they begin with a hole.
const (
	Start Kind = iota + 1 // none: the command starts

	Delete // a path
	Move   // a path that is moved, or removed in a way that loses nothing
	Write  // a path; Text is what it gets
	Chmod  // a path whose mode, owner or time changes
	Print  // none: Text reaches the conversation

	ListVariables // none: the whole environment is listed, wherever that goes

	Discard   // a folder in which git throws work away; see Loss
	ResetHard // the same, by `git reset --hard`
	Push      // none
	Stage     // a path
	StageAll  // none: everything is staged, with no file named
	GitConfig // a folder or file; Text is key=value
	Configure // none: guard's or the agent's settings change through their own commands

	Publish // none
	Destroy // none, or the file of a database; Text says what is destroyed

	Format   // a disk
	Shutdown // none
	ForkBomb // none

	RunHidden   // none: downloaded or decoded text is run
	RunIndirect // none: eval, source, a pipe into a shell, or a name in a variable
	Decode      // none

	Send        // a URL or host; Text is the part of the command that sends
	Fetch       // a URL
	CodeSend    // a URL or host, from a line of Python or JavaScript
	CodeNetwork // the same, for any other use of the network
)

// An Effect is one thing that a command would do. Its strings may hold the holes of package shell.
type Effect struct {
	Kind      Kind
	Target    string
	Text      string
	Recursive bool        // all below Target is meant too
	Keeps     bool        // a Write leaves what the file already holds
	Built     bool        // a Write makes a program or a document, which is no secret whatever its name
	Link      bool        // a Write replaces the name itself, and does not follow a link there
	Force     bool        // a Stage takes ignored files too
	Except    []string    // patterns that a Stage leaves out
	Loss      scope.Scope // what git throws away

	Command *shell.Command
	// Within are the commands that led to Command, outermost first. It is valid only during the report.
	Within []*shell.Command
	// Quote is the line of a program's code that has the effect, if any.
	Quote Quote
}

// A Quote is a line of code.
type Quote struct {
	File string // empty for inline code
	Line int
	Text string
}

// A Machine is what commands find around them.
type Machine interface {
	// Getenv returns a variable, and false if it is not set or its value is secret.
	Getenv(name string) (string, bool)
	// SecretNames lists the variables that are set and have a secret's name.
	SecretNames() []string
	// SecretLines lists the .env files in a folder, each with its lines that hold a secret.
	SecretLines(dir string) iter.Seq2[string, []string]
	// ReadOwn returns a file, and false if it is missing, secret, or installed from elsewhere.
	ReadOwn(path string) (string, bool)
	// IsDir reports whether path is a directory, and whether it exists at all.
	IsDir(path string) (isDir, exists bool)
	// WorkTree returns the top of the git work tree around dir, or dir.
	WorkTree(dir string) string
	// GitAlias returns what an alias stands for in the project.
	GitAlias(name string) (string, bool)
}

// Trace reports the effects of shell text run in dir, in order. The error says
// that the text does not parse, or is past a limit.
func Trace(text, dir string, m Machine, report func(Effect)) error {
	t := &tracer{Machine: m, report: report}
	if err := shell.Resolve(text, dir, t); err != nil {
		return err
	}
	return t.err
}

// tracer is the [shell.System] that knows programs.
type tracer struct {
	Machine
	report  func(Effect)
	within  []*shell.Command
	quote   Quote             // the line of code being followed
	running []string          // the scripts being followed, so that none is entered twice
	links   map[string]string // symbolic links made so far
	aliases map[string]string // git aliases set so far
	appends int
	err     error
}

func (t *tracer) emit(c *shell.Command, e Effect) {
	if n := len(t.within); n > 0 && t.within[n-1] == c {
		e.Within = t.within[:n-1]
	} else {
		e.Within = t.within
	}
	e.Command, e.Quote = c, t.quote
	t.report(e)
}

func (t *tracer) does(c *shell.Command, kind Kind, target string) {
	t.emit(c, Effect{Kind: kind, Target: target})
}

func (t *tracer) Start(c *shell.Command) {
	t.does(c, Start, "")
	if c.Indirect {
		t.does(c, RunIndirect, "")
	}
}

func (t *tracer) Run(c *shell.Command) string {
	c.Spend(len(c.Stdin) / 128) // it is searched for holes
	t.within = append(t.within, c)
	defer func() { t.within = t.within[:len(t.within)-1] }()
	return t.program(c)
}

func (t *tracer) Print(c *shell.Command, text string) {
	if !shell.Known(text) {
		t.emit(c, Effect{Kind: Print, Text: text})
	}
}

func (t *tracer) Multiply(c *shell.Command) { t.does(c, ForkBomb, "") }

func (t *tracer) IsSecret(name string) bool { return secret.IsName(name) }

func (t *tracer) Getenv(name string) string {
	if value, ok := t.Machine.Getenv(name); ok && value != "" {
		return value
	}
	return shell.Variable.Text(name)
}

// Read returns what a file holds: the text if an earlier command wrote it, or else a hole.
func (t *tracer) Read(c *shell.Command, name string) string {
	if name == "-" {
		return c.Stdin
	}
	name = t.path(c, name, true)
	if text, ok := c.Written(name); ok {
		c.Spend(len(text))
		return text
	}
	if _, ok := socketOf(name); ok {
		return shell.Download.Text(name)
	}
	switch {
	case name == "/dev/null":
		return ""
	case strings.HasPrefix(name, "/proc/") && path.Base(name) == "environ":
		return shell.Environment.Text("")
	case strings.HasPrefix(name, "/dev/"):
		return unknown()
	}
	return shell.File.Text(name)
}

func (t *tracer) Write(c *shell.Command, name, text string, appends bool) {
	t.write(c, name, text, appends)
}

func (t *tracer) write(c *shell.Command, name, text string, keeps bool) {
	const maxAppends = 64 // each one copies the file so far
	if name == "" {
		return
	}
	name = t.path(c, name, true)
	if host, ok := socketOf(name); ok {
		t.emit(c, Effect{Kind: Send, Target: host, Text: name})
		return
	}
	if name == "/dev/null" {
		return
	}
	t.emit(c, Effect{Kind: Write, Target: name, Text: text, Keeps: keeps})
	if keeps {
		old, ok := c.Written(name)
		if t.appends++; !ok {
			old = shell.File.Text(name) + "\n"
		} else if t.appends > maxAppends {
			old = shell.Derive(old) + "\n"
		}
		text = old + text
	}
	c.Store(name, text)
}

// fills reports that files of unknown names are written into a folder.
func (t *tracer) fills(c *shell.Command, dir string) {
	t.write(c, dir+"/"+anyItem(), unknown(), false)
}

// delete reports a delete and, where name is a listing, that of the file which is certain to be in it.
func (t *tracer) delete(c *shell.Command, name string, recursive bool) {
	report := func(name string) {
		t.emit(c, Effect{Kind: Delete, Target: t.path(c, name, false), Recursive: recursive})
	}
	for h := range shell.Holes(name) {
		if h.Origin == shell.Listing && (recursive || h.Label == ".") {
			report(strings.Replace(name, h.Origin.Text(h.Label), h.Label, 1))
			break
		}
	}
	report(shell.Picked(name))
}

// path makes name absolute, and follows the links that earlier commands made.
func (t *tracer) path(c *shell.Command, name string, followLast bool) string {
	name = c.Abs(name)
	c.Spend(len(name) / 8)
	for i := 1; len(t.links) > 0 && i <= min(len(name), 4096); i++ {
		if i < len(name) && name[i] == '/' || i == len(name) && followLast {
			if target, ok := t.links[path.Clean(name[:i])]; ok {
				return target + name[i:]
			}
		}
	}
	return name
}

// enter runs f unless the script of that name is being followed already.
func (t *tracer) enter(name string, f func() string) string {
	if slices.Contains(t.running, name) {
		return unknown()
	}
	t.running = append(t.running, name)
	defer func() { t.running = t.running[:len(t.running)-1] }()
	return f()
}

func unknown() string { return shell.Output.Text("") }

func anyItem() string { return shell.Item.Text("") }

// has reports whether text has a hole of one of the origins.
func has(text string, origins ...shell.Origin) bool {
	for h := range shell.Holes(text) {
		if slices.Contains(origins, h.Origin) {
			return true
		}
	}
	return false
}

// foreign is the output of a program of which nothing is known. What it makes
// of downloaded text is still downloaded text; what it does with a secret is its own affair.
func foreign(input string) string {
	for h := range shell.Holes(input) {
		if h.Origin == shell.Download || h.Origin == shell.Decoded {
			return h.Origin.Text(h.Label)
		}
	}
	return unknown()
}
