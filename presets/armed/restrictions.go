package armed

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Some settings run nothing, but keep an agent from running things. Removing one arms it.
const (
	// denyLists may always grow.
	denyLists = "disabledMcpjsonServers deniedMcpServers tools.exclude tools.confirmationRequired mcp.excluded excludeTools"
	// fences can be loosened by any change, even of a switch, since a project's value overrides the user's.
	fences       = "sandbox security hooksConfig tools.sandbox tools.sandboxNetworkAccess tools.core mcp.allowed"
	restrictions = denyLists + " " + fences + " hooks.PreToolUse hooks.BeforeTool " +
		"permissions.deny permissions.ask permissions.disableBypassPermissionsMode permissions.disableAutoMode"
)

// CanRestrict reports whether such a file can hold restrictions.
func (f File) CanRestrict() bool { return f.Format == AgentSettings || f.Format == Rules }

// Restrictions returns the pieces of some content that hold an agent back. Content that its agent would not read has none.
func (f File) Restrictions(data []byte) (parts []Part) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(bom)))
	if f.Format == Rules && len(data) > 0 {
		return []Part{{}} // any edit is held, so it only has to be there
	} else if f.Format != AgentSettings || f.Owner == claude && !json.Valid(data) {
		return nil
	}
	doc, ok := parseJSON(f.Format, data)
	if ok { // of a key that is there twice, the last counts
		doc, ok = parseJSON(f.Format, []byte(canonical(doc.root)))
	}
	if !ok {
		return nil
	}
	for _, m := range doc.members(doc.root, nil) {
		if hasWord(restrictions, m.key()) && !strings.Contains(m.path[0], ".") {
			for _, value := range m.items() {
				parts = append(parts, Part{m.key(), canonical(value)})
			}
		}
	}
	return parts
}
