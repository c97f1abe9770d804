// Package ignore applies gitignore(5) files. Their text is untrusted: matching
// takes polynomial time, and a pattern that it cannot read ignores nothing.
package ignore

import (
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
	trimmed := strings.TrimRight(line, " ")
	escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	line = line[:min(len(trimmed)+escapes%2, len(line))]
	if strings.HasPrefix(line, "#") {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	p.names = strings.Split(strings.TrimPrefix(line, "/"), "/")
	if p.anchored && isAnyDepth(p.names[len(p.names)-1]) {
		p.names = append(p.names, "*") // what is inside, not the folder itself
	}
	return p, line != ""
}

// Match reports whether name, in the folder dir, is ignored. What is true of
// the folders above it is the caller's to remember.
func (r *Rules) Match(dir, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		var names []string
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p := &r.patterns[i]
			if p.dirOnly && !isDir || !p.matchName(len(p.names)-1, name) {
				continue
			}
			if p.anchored && names == nil {
				names = strings.Split(dir[len(r.dir):]+"/"+name, "/")[1:]
			}
			if !p.anchored || p.matchNames(names) {
				return !p.negated
			}
		}
	}
	return false
}

// matchName lets an exception match in either case. It does for git wherever core.ignoreCase is set, as on macOS.
func (p *pattern) matchName(i int, name string) bool {
	return matchGlob(p.names[i], name) || p.negated && matchGlob(strings.ToLower(p.names[i]), strings.ToLower(name))
}

func isAnyDepth(glob string) bool { return len(glob) > 1 && strings.Trim(glob, "*") == "" }

// matchNames lets ** stand for any number of folders. Only the last one ever needs another try.
func (p *pattern) matchNames(names []string) bool {
	globs, g, star, resume := p.names, 0, -1, 0
	for n := 0; n < len(names); {
		switch {
		case g < len(globs) && isAnyDepth(globs[g]):
			g, star, resume = g+1, g, n
		case g < len(globs) && p.matchName(g, names[n]):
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
