package hook

import (
	"fmt"
	"strings"

	"guard/hook/shell"
	"guard/internal/hint"
	"guard/presets"
)

// message words the strictest finding: the part, what it would do, the rule, the reason and the next step.
func (h *hearing) message() string {
	f := h.worst
	var b strings.Builder
	fmt.Fprintf(&b, "guard: %s would %s (%s", h.part(), h.safe(f.would, 400), f.rule)
	if f.by != nil {
		fmt.Fprintf(&b, ", from %s", hint.Line(f.by.From))
	}
	b.WriteString(").")
	if f.verdict == presets.Save {
		return b.String() + " A snapshot is taken first, and `guard undo` brings it back."
	}
	if f.by != nil && f.by.Reason != "" {
		f.reason = hint.Line(strings.TrimSpace(f.by.Reason))
	}
	if f.reason != "" {
		b.WriteString(" " + f.reason)
	}
	separator := " "
	for _, q := range h.quotes {
		file := "line "
		if q.File != "" {
			file = h.safe(h.short(q.File), 200) + ":"
		}
		fmt.Fprintf(&b, "\n  %s%d: %s", file, q.Line, h.safe(strings.TrimSpace(q.Text), 200))
		separator = "\n"
	}
	if f.verdict == presets.Ask {
		if f.refused != "" {
			b.WriteString(separator + "Even after a yes, the sandbox refuses this " + h.safe(f.refused, 400) + ".")
			separator = " "
		}
		b.WriteString(separator + "The user decides.")
		separator = " "
	}
	return b.String() + separator + h.safe(f.next, 1000)
}

// part names the offending part of the call.
func (h *hearing) part() string {
	const width = 160
	f := h.worst
	switch {
	case f.command == nil && h.call.action == runs:
		return "the command"
	case f.command == nil || f.command.Source == "":
		return hint.Line(h.call.Tool)
	}
	quote := func(c *shell.Command) string {
		line, _, more := strings.Cut(c.Source, "\n")
		if more {
			line += " …"
		}
		return "`" + h.safe(line, width) + "`"
	}
	if f.outer != nil && shell.Blind(f.command.Source) { // there is no text to show
		return quote(f.outer)
	}
	part := quote(f.command)
	if file, step, isStep := strings.Cut(f.command.Script, "#"); isStep {
		part += " in the script " + h.safe(step+" of "+h.short(file), width)
	} else if file != "" {
		part += fmt.Sprintf(" at %s:%d", h.safe(h.short(file), width), f.command.Line)
	}
	if f.outer != nil && f.outer.Source != f.command.Source {
		part += ", run by " + quote(f.outer) + ","
	}
	return part
}

// safe makes text from the call fit for a message: short, on one line, and with no secret.
func (h *hearing) safe(text string, width int) string {
	const margin = 4096 // a secret must be whole to be recognised
	return hint.Line(hint.Cut(h.Redact(shell.Show(text[:min(len(text), width+margin)])), width))
}

// short writes a path from the project or from home.
func (h *hearing) short(path string) string {
	path = strings.ReplaceAll(path, "/./", "/")
	if rest, ok := presets.Below(path, h.policy.Project); ok && rest != "" {
		return rest
	}
	return h.policy.Dirs.Short(path)
}
