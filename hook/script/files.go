package script

import (
	"path"
	"strings"
)

// joinPaths joins as Python does: an absolute part starts afresh.
func (s *scan) joinPaths(a, b *value) *value {
	return s.combine(a, b, func(x, y string) string {
		if path.IsAbs(y) || x == "" {
			return y
		}
		return strings.TrimSuffix(x, "/") + "/" + y
	}).withOrigin(unknown)
}

func (s *scan) absolute(v *value) *value {
	return s.combine(s.cwd, v, func(dir, name string) string {
		switch {
		case path.IsAbs(name) || strings.HasPrefix(name, Unknown) || dir == "":
			return name
		case name == "." || name == "":
			return dir
		}
		return strings.TrimSuffix(dir, "/") + "/" + strings.TrimPrefix(name, "./")
	}).withOrigin(unknown)
}

func joins(c *call) *value {
	v := text("")
	for _, part := range c.args {
		v = c.joinPaths(v, part)
	}
	if c.open {
		return c.joinPaths(v, unknown)
	}
	return v
}

// appends joins as Node's path.join does.
func appends(c *call) *value {
	if c.open {
		c.args = append(c.args, unknown)
	}
	return c.joinTexts(list(c.args...), text("/")).edit(tidy).withOrigin(unknown)
}

// tidy cleans a path, unless a .. could cancel an unknown part.
func tidy(name string) string {
	if !Text(name).Known() {
		return name
	}
	return path.Clean(name)
}

func resolved(of operand) action {
	return func(c *call) *value { return c.absolute(of(c)).edit(tidy) }
}

func parentOf(of operand) action {
	return func(c *call) *value {
		return of(c).edit(func(name string) string {
			if !Text(path.Base(name)).Known() {
				return name
			}
			return tidy(name + "/..")
		})
	}
}

func workingDirectory(c *call) *value {
	if c.Dir == "" {
		return text(".")
	}
	return c.cwd
}

func changesDirectory(c *call) *value {
	to := c.absolute(c.arg(0, "path")).edit(tidy)
	if c.conditional > 0 || len(to.texts) > 1 {
		to = unknown
	}
	c.cwd = to
	return unknown
}

func home(c *call) *value { return c.variable("HOME").as("") }

func expandsHome(of operand) action {
	return func(c *call) *value {
		return c.combine(home(c), of(c), func(home, name string) string {
			if name == "~" || strings.HasPrefix(name, "~/") {
				return home + name[1:]
			}
			return name
		})
	}
}

// expandsVariables follows os.path.expandvars as far as $HOME.
func expandsVariables(c *call) *value {
	return c.combine(home(c), c.arg(0), func(home, name string) string {
		for _, spelling := range [...]string{"$HOME", "${HOME}"} {
			if rest, ok := strings.CutPrefix(name, spelling); ok && (rest == "" || rest[0] == '/') {
				name = home + rest
			}
		}
		if before, _, found := strings.Cut(name, "$"); found {
			return before + Unknown
		}
		return name
	})
}

func tempDirectory(c *call) *value { return c.variable("TMPDIR").or("/tmp") }

// or returns v, or the fallback if v is not set.
func (v *value) or(fallback string) *value {
	if v.unset {
		return text(fallback)
	}
	return v
}

func newTempPath(c *call) *value {
	dir := c.arg(-1, "dir")
	if dir.unset {
		dir = tempDirectory(c)
	}
	return c.joinPaths(dir, text("tmp"+Unknown))
}

// matches returns a list whose one item stands for every path that a pattern may match.
func matches(pattern operand, kind string) action {
	return func(c *call) *value {
		return list(pattern(c).edit(func(t string) string {
			if i := strings.IndexAny(t, "*?["); i >= 0 {
				return t[:i] + Unknown
			}
			return t
		}).as(kind))
	}
}

// touches reports a use of the path that an operand names.
func touches(f Finding, of operand) action {
	return func(c *call) *value {
		c.report(f, c.absolute(of(c)))
		return unknown
	}
}

// reads returns the contents of a file, of which only the origin is known.
func reads(of operand) action {
	return func(c *call) *value {
		var contents origin
		for _, t := range c.absolute(of(c)).choices() {
			contents = contents.and(origin{shows: PrintFile, source: t})
		}
		return &value{origin: contents}
	}
}

func writes(of operand) action      { return touches(Finding{Kind: Write}, of) }
func deletes(of operand) action     { return touches(Finding{Kind: Delete}, of) }
func deletesTree(of operand) action { return touches(Finding{Kind: Delete, Recursive: true}, of) }

func copies(from, to operand) action {
	return func(c *call) *value {
		source, _ := c.absolute(from(c)).only()
		return touches(Finding{Kind: Write, From: Text(source)}, to)(c)
	}
}

func moves(from, to operand) action { return both(deletesTree(from), writes(to)) }

// opens reads or writes, as its mode says.
func opens(name, mode operand) action {
	return func(c *call) *value {
		if name(c).symbol == "<number>" {
			return unknown
		}
		for _, m := range mode(c).texts {
			if strings.ContainsAny(m, "wax+") {
				return writes(name)(c)
			}
		}
		return reads(name)(c)
	}
}

// removes is for Node's rm, whose options say whether it is recursive.
func removes(c *call) *value {
	return touches(Finding{Kind: Delete, Recursive: c.arg(1).option("recursive").isTrue()}, filePath(arg(0)))(c)
}
