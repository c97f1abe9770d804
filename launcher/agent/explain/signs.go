package explain

import (
	"slices"
	"strings"
)

// Limits on what is looked at.
const (
	maxLines = 40
	maxLine  = 1000
)

// sign is what a line of output says went wrong.
type sign uint8

const (
	none sign = iota
	denied
	absent
	unset
	unreachable
)

func signOf(line string) sign {
	line = strings.ToLower(line)
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
	}
	switch {
	case has("permission denied", "not permitted", "read-only file system", "eacces", "eperm", "erofs", "accessdenied"):
		return denied
	case has("no such file", "enoent", "does not exist", "nonexistent", "not found", "cannot find", "cannot connect to the"):
		return absent
	case has("not set", "unbound variable", "keyerror", "environment variable", "env var"):
		return unset
	case has("connection refused", "econnrefused", "failed to connect", "couldn't connect", "unreachable", "403 forbidden"):
		return unreachable
	}
	return none
}

// Clues returns the lines of a tool's output that could name a refusal. If the call is known to have
// failed, its last lines count too, since a program can word the lack of a variable in any way.
func Clues(output string, failed bool) (clues []string) {
	const last = 5
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for i, line := range slices.Backward(lines) {
		if line = line[:min(len(line), maxLine)]; len(clues) < maxLines && (failed && i >= len(lines)-last || signOf(line) != none) {
			clues = append(clues, line)
		}
	}
	slices.Reverse(clues)
	return clues
}
