package shell

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxListed  = 20_000 // directory entries read for all globs together
	maxPattern = 256
)

// IsPattern reports whether s looks like a glob. An argument keeps its glob
// when nothing matches it, or too much does.
func IsPattern(s string) bool { return strings.ContainsAny(s, "*?[") }

// Match reports whether a glob matches one file name, as it would in a shell.
func Match(glob, name string) bool {
	return (!strings.HasPrefix(name, ".") || strings.HasPrefix(glob, ".")) && matchWithDots(glob, name)
}

func matchWithDots(glob, name string) bool {
	if len(glob) > maxPattern {
		return false
	}
	ok, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return ok
}

func patternOf(pieces []piece) string {
	var b strings.Builder
	for _, p := range pieces {
		if p.quoted {
			b.WriteString(pattern.QuoteMeta(p.text, 0))
		} else {
			b.WriteString(p.text)
		}
	}
	return b.String()
}

// glob expands one field against the disk. /* is kept, since it says more than its matches do.
func (r *resolver) glob(field []piece) []string {
	text, dir := join(field), r.get(dirVar)
	if text == "[" || text == "/*" || !Known(text) || !Known(dir) || r.remote || r.skipping() {
		return []string{text}
	}
	if strings.HasPrefix(text, "/") {
		dir = ""
	}
	found, match := []string{""}, Match
	if r.isOn(dotsVar) {
		match = matchWithDots
	}
	segments := strings.Split(patternOf(field), "/")
	for i, segment := range segments {
		var next []string
		for _, prefix := range found {
			if i > 0 {
				prefix += "/"
			}
			if !IsPattern(segment) {
				next = append(next, prefix+unescape(segment, `\`))
				continue
			}
			for _, name := range r.listing(dir + "/" + prefix) {
				if match(segment, name) {
					next = append(next, prefix+name)
				}
			}
		}
		if found = next; r.listed > maxListed {
			return []string{text}
		}
	}
	found = slices.DeleteFunc(found, func(name string) bool {
		_, err := os.Lstat(dir + "/" + name)
		return err != nil
	})
	if len(found) == 0 {
		return []string{text}
	}
	return found
}

// listing returns the sorted names in a directory.
func (r *resolver) listing(dir string) []string {
	if r.listed++; r.listed > maxListed {
		return nil
	}
	f, err := os.Open(dir + "/.") // fails at once on a FIFO
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(maxListed)
	r.listed += len(names)
	slices.Sort(names)
	return names
}

// pattern expands w to a pattern for `case` or ${name%pattern}.
func (r *resolver) pattern(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return patternOf(r.pieces(nil, w.Parts, false))
}

// compile turns a known pattern into a regular expression between two others.
func (r *resolver) compile(glob, before, after string, shortest bool) *regexp.Regexp {
	const cost = 256 // compiling is slow, so it counts as this much text
	if !Known(glob) || len(glob) > maxPattern || r.thrifty() || !r.spend(cost) {
		return nil
	}
	var mode pattern.Mode
	if shortest {
		mode = pattern.Shortest
	}
	expr, err := pattern.Regexp(glob, mode)
	if err != nil {
		return nil
	}
	re, _ := regexp.Compile("(?s)" + before + "(?:" + expr + ")" + after)
	return re
}

func (r *resolver) matches(glob, subject string) status {
	if glob == "*" {
		return succeeds
	}
	if Known(subject) {
		if re := r.compile(glob, "^", "$", false); re != nil {
			return statusOf(re.MatchString(subject))
		}
	}
	return undecided
}
