// Package gitconfig reads git's configuration files as git does, without running git.
// It trusts nothing in them, and opens no file: following an include is up to the caller.
package gitconfig

import (
	"bytes"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Entry is one assignment.
type Entry struct {
	// Key is as `git config --list` prints it: only a subsection keeps its case.
	Key   string
	Value string
	// Bare marks a key with no "=", which means true.
	Bare bool
	// Start and End are its place in the file, without the line's ending.
	Start, End int
}

// Config is the entries of a file, in order.
type Config []Entry

// Split takes a key apart, and lowers the case of all but the subsection.
func Split(key string) (section, subsection, name string) {
	section, name, _ = strings.Cut(key, ".")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		subsection, name = name[:dot], name[dot+1:]
	}
	return strings.ToLower(section), subsection, strings.ToLower(name)
}

// All returns each value of a key, which is spelled as Entry.Key is.
func (c Config) All(key string) []string {
	var values []string
	for _, e := range c {
		if e.Key == key {
			values = append(values, e.Value)
		}
	}
	return values
}

// Get returns the entry that wins for a key, or the zero Entry.
func (c Config) Get(key string) Entry {
	for _, e := range slices.Backward(c) {
		if e.Key == key {
			return e
		}
	}
	return Entry{}
}

// Bool reads the value as a boolean. ok is false if it is not one.
func (e Entry) Bool() (value, ok bool) {
	switch strings.ToLower(e.Value) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off", "":
		return e.Bare, true
	}
	n, err := strconv.Atoi(e.Value)
	return n != 0, err == nil
}

// IsInclude reports whether the value names another file to read, under some condition or always.
func (e Entry) IsInclude() bool {
	section, _, name := Split(e.Key)
	return name == "path" && (section == "include" || section == "includeif")
}

// Path reads the value as a path: from home if it begins with ~/, else from base. It is not cleaned,
// since ".." after a symlink means something else to the kernel.
func (e Entry) Path(base, home string) string {
	value := strings.TrimPrefix(e.Value, ":(optional)")
	if value == "~" || strings.HasPrefix(value, "~/") {
		return home + value[1:]
	} else if filepath.IsAbs(value) {
		return value
	}
	return base + "/" + value
}

// Folder returns the path in a remote's address, if that is a folder on this machine.
func Folder(address string) (path string, ok bool) {
	if rest, ok := strings.CutPrefix(address, "file://"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		if path, err := url.PathUnescape(rest); err == nil {
			return "/" + path, true
		}
		return "/" + rest, true // git leaves a stray % as it is
	}
	host, _, found := strings.Cut(address, ":")
	return address, !found || strings.Contains(host, "/")
}

// String writes the entry with its section's header, ready to be added to a file.
func (e Entry) String() string {
	header, subsection, name := Split(e.Key)
	if strings.Count(e.Key, ".") > 1 {
		header += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(subsection) + `"`
	}
	if e.Bare {
		return fmt.Sprintf("[%s]\n\t%s\n", header, name)
	}
	value := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(e.Value)
	if strings.ContainsAny(value, "#;\r") || strings.TrimSpace(value) != value {
		value = `"` + value + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = %s\n", header, name, value)
}

// Parse reads a file. With an error it returns the entries before the bad line.
// A NUL is an error too: git would cut a key short there, and so read another key than is written.
func Parse(data []byte) (Config, error) {
	p := parser{data: data, at: len(data) - len(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")))}
	var config Config
	for section := ""; p.at < len(data); {
		start, ok := p.at, true
		switch c := p.next(); {
		case c == '\n' || isBlank(c):
		case c == '#' || c == ';':
			p.skipLine()
		case c == '[':
			section, ok = p.header()
		case isLetter(c):
			p.at = start
			var e Entry
			if e, ok = p.entry(section); ok {
				config = append(config, e)
			}
		default:
			ok = false
		}
		if !ok {
			return config, fmt.Errorf("bad config line %d", 1+bytes.Count(data[:start], []byte("\n")))
		}
	}
	return config, nil
}

type parser struct {
	data []byte
	at   int
	last int // where the byte that next returned began
}

// next returns a newline for CRLF, and at the end.
func (p *parser) next() byte {
	if p.last = p.at; p.at == len(p.data) {
		return '\n'
	}
	if p.data[p.at] == '\r' && p.at+1 < len(p.data) && p.data[p.at+1] == '\n' {
		p.at++
	}
	p.at++
	return p.data[p.at-1]
}

func (p *parser) skipLine() {
	for c := p.next(); c != '\n'; {
		c = p.next()
	}
}

// word reads a name in lower case, and the byte after it.
func (p *parser) word(also byte) (string, byte) {
	for start := p.at; ; {
		if c := p.next(); !isLetter(c) && (c < '0' || c > '9') && c != '-' && c != also {
			return strings.ToLower(string(p.data[start:p.last])), c
		}
	}
}

// header returns the beginning of the keys that follow it.
func (p *parser) header() (string, bool) {
	section, c := p.word('.')
	if !isBlank(c) {
		return section + ".", c == ']' && section != ""
	}
	for isBlank(c) {
		c = p.next()
	}
	if c != '"' {
		return "", false
	}
	var subsection []byte
	for c = p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' || c == 0 {
			return "", false
		}
		subsection = append(subsection, c)
	}
	return section + "." + string(subsection) + ".", p.next() == ']'
}

func (p *parser) entry(section string) (Entry, bool) {
	e := Entry{Start: p.at}
	name, c := p.word('-')
	for c == ' ' || c == '\t' {
		c = p.next()
	}
	ok := c == '\n'
	if e.Bare = ok; c == '=' {
		e.Value, ok = p.value()
	}
	e.Key, e.End = section+name, p.last
	return e, ok
}

func (p *parser) value() (string, bool) {
	var value []byte
	quoted, kept := false, 0 // blanks after kept are dropped, unless more follows
	for {
		switch c := p.next(); {
		case c == 0:
			return "", false
		case c == '\n':
			return string(value[:kept]), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value[:kept]), true
		case !quoted && isBlank(c):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			c = p.next()
			if i := strings.IndexByte(`tbn\"`, c); i >= 0 {
				value = append(value, "\t\b\n\\\""[i])
			} else if c != '\n' {
				return "", false
			}
		default:
			value = append(value, c)
		}
		kept = len(value)
	}
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
