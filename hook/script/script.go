// Package script says what a Python, JavaScript or TypeScript program would do:
// what it sends, deletes, writes, prints and starts. It judges nothing.
//
// A lexer turns the source into tokens, so comments and strings are never taken
// for code. One pass over the tokens then follows names, constants and calls,
// and a table per language says what each library function does. Nothing is
// run, and what cannot be followed is unknown.
//
// The source is untrusted: any bytes give findings or an error, in linear time.
// The scan is a guide rail that a program can hide from. The sandbox is the boundary.
package script

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

// The limits of a scan. Imports past MaxSize bytes or maxImports files in all are not followed.
const (
	MaxSize    = 16 << 20
	MaxNesting = 256
	maxImports = 500
)

// ErrLimit is wrapped by every error of Scan.
var ErrLimit = errors.New("past a limit of the script scan")

// A Language is one that Scan reads.
type Language uint8

// JavaScript and TSX may hold JSX.
const (
	Python Language = iota + 1
	JavaScript
	TypeScript
	TSX
)

// LanguageOf returns the language that a file's extension stands for.
func LanguageOf(name string) (Language, bool) {
	switch path.Ext(name) {
	case ".py", ".pyw":
		return Python, true
	case ".js", ".mjs", ".cjs", ".jsx":
		return JavaScript, true
	case ".ts", ".mts", ".cts":
		return TypeScript, true
	case ".tsx":
		return TSX, true
	}
	return 0, false
}

// A Program is a script and what is known of how it starts. All but Language and Source may be left out.
type Program struct {
	Language Language
	Source   string
	Name     string // the file, absolute or relative to Dir; empty for -c, -e and standard input
	Dir      string // the working directory, absolute
	Args     []Text // the arguments after the script

	// PrintsResult is set for `node -p`, which prints the last expression.
	PrintsResult bool
	// Getenv returns a variable, which may hold Unknown, and false if it is not set.
	Getenv func(name string) (string, bool)
	// Read returns one of the project's own files, for imports, and false for any other path.
	Read func(path string) (string, bool)
}

// Unknown stands in a Text for each part that the scan could not work out.
const Unknown = "\x00"

// A Text is a string of the program's, as far as it is known.
type Text string

// Known reports whether all of t is known.
func (t Text) Known() bool { return !strings.Contains(string(t), Unknown) }

// Fill returns t with filler for each unknown part.
func (t Text) Fill(filler string) string { return strings.ReplaceAll(string(t), Unknown, filler) }

// A Kind is a sort of thing that a program does.
type Kind uint8

// The comments say what a finding's Target is.
const (
	Send       Kind = iota + 1 // a URL or host:port that data goes to; see Finding.Host
	Network                    // the same, for any other use of the network: a GET, a connection, a server
	Delete                     // a path
	Write                      // a path
	PrintFile                  // a path whose contents are printed
	PrintEnv                   // a variable with a secret's name, or empty for the whole environment
	RunFetched                 // empty: downloaded or decoded text is run
	Shell                      // text given to a shell
	Exec                       // empty: Argv is started with no shell
)

// A Finding is one thing that the program would do. A call with several
// possible targets gives one finding for each.
type Finding struct {
	Kind      Kind
	Target    Text   // a path is absolute, unless it starts with Unknown or the program has no Dir
	Argv      []Text // for Exec
	Dir       Text   // for Shell and Exec: where the command starts
	From      Text   // for a Write that copies a file
	Recursive bool   // for Delete

	// Unconditional is set for the top level, a main guard, and functions called
	// from there, outside any if, while, handler or callback.
	Unconditional bool

	File string // Program.Name, or the path of an import
	Line int
	Text string // the line, cut short if long; it may hold a secret
}

// Host returns where a Send or Network finding goes, and false if that is not
// known. The port is empty if it is unknown or not stated.
func (f Finding) Host() (host, port string, ok bool) {
	authority := string(f.Target)
	if scheme, rest, found := strings.Cut(authority, "://"); found && !strings.ContainsAny(scheme, "/?") {
		authority = rest
	}
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	}
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	// What follows a whole host name is taken for a port or a path, as in BASE + path.
	authority, _, cut := strings.Cut(authority, Unknown)
	u := url.URL{Host: authority}
	host = u.Hostname()
	if host == "" || cut && strings.ContainsAny(host[len(host)-1:], ".-") {
		return "", "", false
	}
	return strings.ToLower(host), u.Port(), true
}

// Scan returns what the program would do, in the order that it would do it. Every
// function of the program's own file counts, and those of its imports that it uses.
func Scan(p Program) ([]Finding, error) {
	if len(p.Source) > MaxSize {
		return nil, fmt.Errorf("%w: larger than %d MiB", ErrLimit, MaxSize>>20)
	}
	s := newScan(p)
	s.run()
	if s.err != nil {
		return nil, s.err
	}
	return s.findings(), nil
}
