package ignore

import "strings"

// matchGlob matches one name as git's wildmatch does. path.Match will not do: it counts characters where
// git counts bytes, and it rejects or misreads sets such as [-_] and [[:digit:]].
func matchGlob(glob, name string) bool {
	// Most patterns fail on their last byte.
	if last := len(glob) - 1; last < 0 || name == "" || glob[last] != name[len(name)-1] && glob[last] != '*' && glob[last] != '?' && glob[last] != ']' {
		return false
	}
	g, star, resume := 0, -1, 0
	for n := 0; n < len(name); {
		if g < len(glob) && glob[g] == '*' {
			g, star, resume = g+1, g, n
		} else if size := matchByte(glob[g:], name[n]); size > 0 {
			g, n = g+size, n+1
		} else if star >= 0 { // only the last star ever needs another try
			resume++
			g, n = star+1, resume
		} else {
			return false
		}
	}
	return strings.Trim(glob[g:], "*") == ""
}

// matchByte returns the length of the first item of glob if that matches c, and otherwise 0.
func matchByte(glob string, c byte) int {
	if strings.HasPrefix(glob, "?") {
		return 1
	} else if strings.HasPrefix(glob, "[") {
		return matchSet(glob, c)
	} else if want, size := literal(glob); want == c {
		return size
	}
	return 0
}

// literal returns the byte that glob begins with, and how many it takes to write. That is 0 if there is none.
func literal(glob string) (c byte, size int) {
	switch {
	case glob == "" || glob == `\`:
		return 0, 0
	case glob[0] == '\\':
		return glob[1], 2
	}
	return glob[0], 1
}

func matchSet(glob string, c byte) int {
	rest, found := glob[1:], false
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	for first := true; first || !strings.HasPrefix(rest, "]"); first = false {
		if class, _, closed := strings.Cut(rest[:min(len(rest), len("[:xdigit:]"))], ":]"); closed && strings.HasPrefix(class, "[:") {
			ranges := classRanges(class[2:])
			if ranges == "" {
				return 0
			}
			for ; ranges != ""; ranges = ranges[2:] {
				found = found || ranges[0] <= c && c <= ranges[1]
			}
			rest = rest[len(class)+2:]
			continue
		}
		low, size := literal(rest)
		if size == 0 {
			return 0
		}
		if rest, found = rest[size:], found || c == low; len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, size := literal(rest[1:])
			rest, found = rest[1+size:], found || low <= c && c <= high
		}
	}
	if found == negated {
		return 0
	}
	return len(glob) - len(rest) + 1
}

// classRanges returns the first and last byte of each range in a class.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
		"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}
