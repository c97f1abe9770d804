package gitfile

import "strings"

// IsID reports whether s is an object id in hexadecimal.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// IsRefName reports whether name lies below refs/ and is safe to use as a path.
func IsRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, "/") && !strings.HasSuffix(name, ".lock") &&
		!strings.Contains(name, "/.") && !strings.Contains(name, "//") && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' })
}

// Ref returns the value of a ref's own file: an object id, "ref: NAME", or "" if it is neither.
func Ref(text string) string {
	text = strings.TrimSpace(text)
	if name, ok := strings.CutPrefix(text, "ref: "); ok && strings.HasPrefix(name, "refs/") || IsID(text) {
		return text
	}
	return ""
}

// PackedRefs reads a packed-refs file. ok is false if git would reject it.
func PackedRefs(text string) (refs map[string]string, ok bool) {
	refs, ok = map[string]string{}, true
	for line := range strings.Lines(text) {
		if id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); IsID(id) && IsRefName(name) {
			refs[name] = id
		} else if line[0] != '#' && line[0] != '^' {
			ok = false
		}
	}
	return refs, ok
}

// Move is one line of a reflog.
type Move struct {
	Old, New string
	// Who is the name, address and time.
	Who     string
	Message string
}

// Reflog reads a reflog, oldest first.
func Reflog(text string) []Move {
	var moves []Move
	for line := range strings.Lines(text) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if words := strings.SplitN(head, " ", 3); len(words) == 3 && IsID(words[0]) && IsID(words[1]) {
			moves = append(moves, Move{words[0], words[1], words[2], message})
		}
	}
	return moves
}

// String writes m as a line of a reflog.
func (m Move) String() string { return m.Old + " " + m.New + " " + m.Who + "\t" + m.Message + "\n" }
