// Package ignore applies gitignore(5) files. Their text is untrusted: matching
// takes polynomial time, and a pattern that it cannot read ignores nothing.
package ignore

import (
	"path"
	"slices"
	"strings"
)

// Rules are the patterns in force in one folder. A nil *Rules ignores nothing.
type Rules struct {
	outer    *Rules
	dir      string
	patterns []pattern
}

type pattern struct {
	// names is one glob for a name at any depth or, if anchored, one for each step down.
	names                      []string
	anchored, dirOnly, negated bool
}

// With adds the text of an ignore file that governs dir. It takes precedence over r.
func (r *Rules) With(dir, text string) *Rules {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if p, ok := parse(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	if patterns == nil {
		return r
	}
	return &Rules{r, dir, patterns}
}

func parse(line string) (p pattern, ok bool) {
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	if strings.HasSuffix(line, "/**") {
		line += "/*" // what is inside, not the folder itself
	}
	if strings.Contains(line, "[:") {
		// path.Match would misread a class like [[:digit:]]. Err towards keeping files.
		return pattern{names: []string{"*"}, negated: true}, p.negated
	}
	p.names = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
	return p, line != ""
}

// Match reports whether name, in the folder dir, is ignored. What is true of
// the folders above it is the caller's to remember.
func (r *Rules) Match(dir, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		var names []string
		for _, p := range slices.Backward(r.patterns) {
			if p.dirOnly && !isDir || !matchName(p.names[len(p.names)-1], name) {
				continue
			}
			if p.anchored && names == nil {
				names = strings.Split(dir[len(r.dir):]+"/"+name, "/")[1:]
			}
			if !p.anchored || matchNames(p.names, names) {
				return !p.negated
			}
		}
	}
	return false
}

func matchName(glob, name string) bool {
	if glob == "" {
		return false
	}
	// Most patterns fail on their last byte, which is far cheaper to see than a call to Match.
	if last := glob[len(glob)-1]; last != '*' && last != '?' && last != ']' && last != name[len(name)-1] {
		return false
	}
	ok, _ := path.Match(glob, name)
	return ok
}

// matchNames lets ** stand for any number of folders. Only the last one ever needs another try.
func matchNames(globs, names []string) bool {
	g, star, resume := 0, -1, 0
	for n := 0; n < len(names); {
		switch {
		case g < len(globs) && globs[g] == "**":
			g, star, resume = g+1, g, n
		case g < len(globs) && matchName(globs[g], names[n]):
			g, n = g+1, n+1
		case star >= 0:
			resume++
			g, n = star+1, resume
		default:
			return false
		}
	}
	return g == len(globs)
}
