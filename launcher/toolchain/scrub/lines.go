package scrub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Format rewrites the text of a file. With an error there is no copy.
type Format func(s *Scrubber, text string) (string, error)

// Assignments is key=value, a line each: .npmrc, Go's env file.
func Assignments(s *Scrubber, text string) (string, error) { return s.lines(text, "=", false), nil }

// Properties is Gradle's, in which a colon will do for the equals sign.
func Properties(s *Scrubber, text string) (string, error) {
	defer s.amongFreeForm(true)()
	return s.lines(text, "=:", false), nil
}

// INI is pip's format, in which an indented line goes on with the value. A later value replaces an earlier one, so files can be joined.
func INI(s *Scrubber, text string) (string, error) { return s.lines(text, "=:", true), nil }

// Yarnrc is Yarn 1's: a key, a space and a value.
func Yarnrc(s *Scrubber, text string) (string, error) { return s.lines(text, " \t", false), nil }

type line struct{ section, key, value string }

func parseLines(text, separators string, continues bool) (lines []line) {
	section, depth := "", -1 // of the line that may go on
	for raw := range strings.Lines(text) {
		trimmed := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch at := strings.IndexAny(trimmed, separators); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case continues && depth >= 0 && indent > depth:
			lines[len(lines)-1].value += "\n    " + trimmed
		case trimmed[0] == '[':
			section, depth = upTo(trimmed, "]")+"]", -1
		case at > 0:
			l := line{section, strings.TrimSpace(trimmed[:at]), strings.TrimSpace(trimmed[at+1:])}
			for _, mark := range [...]string{" #", " ;"} {
				if value, _, _ := strings.Cut(l.value, mark); unquote(l.value) == l.value {
					l.value = strings.TrimSpace(value)
				}
			}
			lines = slices.DeleteFunc(lines, func(old line) bool {
				return old.section == section && old.key == l.key && !strings.HasSuffix(l.key, "[]")
			})
			lines, depth = append(lines, l), indent
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.section, b.section) })
	return lines
}

func (s *Scrubber) lines(text, separators string, continues bool) string {
	lines := parseLines(text, separators, continues)
	kept := make([]bool, len(lines))
	var near []Mirror
	for _, credentials := range [...]bool{false, true} { // mirrors first
		for i, l := range lines {
			if key := unquote(l.key); credentials == (kindOf(key, l.value) == credential) {
				before := len(s.Mirrors)
				forKey := near
				if !strings.HasPrefix(key, "_") { // npm's old keys are for its main registry; any other's server is not known
					forKey = nil
				}
				if lines[i].value, kept[i] = s.setting(key, l.value, forKey); key == "registry" {
					near = slices.Clone(s.Mirrors[before:])
				} else if credentials && separators[0] == ' ' {
					lines[i].value = strconv.Quote(lines[i].value)
				}
			}
		}
	}
	var out strings.Builder
	section := ""
	for i, l := range lines {
		if l.section != section {
			section = l.section
			out.WriteString(section + "\n")
		}
		if kept[i] {
			out.WriteString(s.key(l.key) + separators[:1] + l.value + "\n")
		}
	}
	return out.String()
}

// Netrc keeps the logins for the mirrors that were seen before it, and no others.
func Netrc(s *Scrubber, text string) (string, error) {
	var words []string
	for l := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(l), "#") {
			words = append(words, strings.Fields(l)...)
		}
	}
	var out strings.Builder
	var mirrors []Mirror
	var name, password string
	flush := func() {
		if len(mirrors) > 0 {
			name, password, _ = strings.Cut(s.login(name+":"+password, mirrors), ":")
			out.WriteString("machine " + mirrors[0].Host + " login " + name + " password " + cmp.Or(password, `""`) + "\n")
		}
		mirrors, name, password = nil, "", ""
	}
	for i := 0; i+1 < len(words); i++ {
		switch value := unquote(words[i+1]); words[i] {
		case "machine":
			flush()
			mirrors = slices.DeleteFunc(slices.Clone(s.Mirrors), func(m Mirror) bool { return !strings.EqualFold(m.Host, value) })
			i++
		case "login":
			name, i = value, i+1
		case "password":
			password, i = value, i+1
		case "default", "macdef":
			flush()
		}
	}
	flush()
	return out.String(), nil
}
