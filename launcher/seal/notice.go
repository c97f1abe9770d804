package seal

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/journal"
	"guard/presets/armed"
)

const rule = "seal.armed"

// notice is one thing that the seal did.
type notice struct {
	armed.File
	path, shown string
	parts       []armed.Part
	// id is that of the held change. Without one the file was renamed to aside, or had been removed, or had no content.
	id      string
	aside   string
	removed bool
}

// subject names the file, and the settings in it.
func subject(shown string, parts []armed.Part) string {
	keys := slices.DeleteFunc(keysOf(parts), func(key string) bool { return key == "" })
	if len(keys) > 3 {
		keys = append(keys[:3], "more")
	}
	if len(keys) == 0 {
		return shown
	}
	return strings.Join(keys, ", ") + " in " + shown
}

func (n notice) deed() string {
	switch {
	case n.removed:
		return fmt.Sprintf("put back %s, which was removed: %s", n.shown, n.Reason)
	case n.aside != "":
		return fmt.Sprintf("renamed the changed %s to %s: %s", n.shown, n.aside, n.Reason)
	}
	return fmt.Sprintf("took out the change to %s: %s", subject(n.shown, n.parts), n.Reason)
}

func (n notice) forUser() string {
	if n.id == "" {
		return n.deed()
	}
	return fmt.Sprintf("%s. See it with `guard approve --show %s`", n.deed(), n.id)
}

func (n notice) forAgent() string {
	next := "If the task needs that change, ask the user to make it."
	if n.id != "" {
		next = fmt.Sprintf("If the task needs it, ask the user to run `guard approve %s` in another terminal.", n.id)
	}
	return fmt.Sprintf("guard (%s) %s. Do not make it again: repeats end the run. %s", rule, n.deed(), next)
}

func (n notice) entry() journal.Entry {
	e := journal.Entry{Kind: journal.Refused, Source: source, Rule: rule, Subject: subject(n.shown, n.parts), Reason: n.Reason}
	if n.id != "" {
		e.Kind, e.Next = journal.Held, "guard approve "+n.id
	}
	return e
}
