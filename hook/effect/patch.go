package effect

import (
	"cmp"
	"strings"

	"guard/hook/shell"
)

func (t *tracer) applyPatch(c *shell.Command) string {
	patch := cmp.Or(first(c.Args[1:]), c.Stdin)
	var name string
	var added strings.Builder
	keeps := false
	flush := func(next string, nextKeeps bool) {
		t.write(c, name, added.String(), keeps)
		added.Reset()
		name, keeps = strings.TrimSpace(next), nextKeeps
	}
	for line := range strings.Lines(patch) {
		header, file, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch {
		case strings.HasPrefix(line, "+"):
			added.WriteString(line[1:])
		case header == "*** Add File" || header == "*** Update File":
			flush(file, header == "*** Update File")
		case header == "*** Move to":
			t.does(c, Move, t.path(c, name, false))
			name = file
		case header == "*** Delete File":
			flush("", false)
			t.delete(c, file, false)
		}
	}
	flush("", false)
	return ""
}

// TracePatch reports the effects of a patch in the format of Codex's apply_patch.
func TracePatch(patch, dir string, m Machine, report func(Effect)) error {
	t := &tracer{Machine: m, report: report}
	return shell.Follow(dir, t, func(c *shell.Command) string { return t.applyPatch(c.With("apply_patch", patch)) })
}
