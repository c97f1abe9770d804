package armed

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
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

// Blank is what such a file holds when it says nothing.
func (f File) Blank() []byte {
	if f.Format.isJSON() {
		return []byte("{}\n")
	}
	return nil
}

// Loosened returns a part for each restriction that one version of a file has and the next lacks, and for each new
// setting that may void them all.
func (f File) Loosened(before, after []byte) (parts []Part) {
	had, wasDoubtful := f.restrictions(before)
	has, doubtful := f.restrictions(after)
	if len(had) == 0 {
		return nil
	}
	for _, lost := range Except(had, has) {
		parts = append(parts, Part{lost.Key, "without " + lost.Value})
	}
	return append(parts, Except(doubtful, wasDoubtful)...)
}

// restrictions finds none in content that its agent would not read. Claude Code also ignores a whole file
// for one value of the wrong type, so doubtful are the settings that guard neither judges nor knows the type of.
func (f File) restrictions(data []byte) (parts, doubtful []Part) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(bom)))
	if f.Format == Rules && len(data) > 0 {
		return []Part{{}}, nil // any edit is held, so it only has to be there
	} else if f.Format != AgentSettings || f.Owner == claude && !json.Valid(data) {
		return nil, nil
	}
	doc, ok := parseJSON(f.Format, data)
	if ok { // of a key that is there twice, the last counts
		doc, ok = parseJSON(f.Format, []byte(canonical(doc.root)))
	}
	if !ok {
		return nil, nil
	}
	for _, m := range doc.members(doc.root, nil) {
		restricts, trusted := hasWord(restrictions, m.key()) && !strings.Contains(m.path[0], "."), f.Owner != claude || isWellTyped(m)
		for _, value := range m.items() {
			part := Part{m.key(), canonical(value)}
			if restricts {
				parts = append(parts, part)
			}
			if !trusted && !agentSettingRuns(member{m.path, value}) {
				doubtful = append(doubtful, part)
			}
		}
	}
	return parts, doubtful
}

// isWellTyped knows the settings that Claude Code saves in a project.
func isWellTyped(m member) bool {
	switch key, kind := m.key(), m.value.Value.Kind(); {
	case hasWord("model outputStyle language effortLevel", key):
		return kind == '"'
	case key == "permissions.defaultMode":
		return kind == '"' && isAskingMode(m.value.Value.(hujson.Literal).String())
	case hasWord("permissions.allow permissions.ask permissions.deny enabledMcpjsonServers disabledMcpjsonServers", key):
		return kind == '[' && !slices.ContainsFunc(children(m.value), func(v hujson.Value) bool { return v.Value.Kind() != '"' })
	default:
		return (kind == 't' || kind == 'f') && (len(m.path) == 2 && m.path[0] == "enabledPlugins" ||
			hasWord("enableAllProjectMcpServers spinnerTipsEnabled prefersReducedMotion alwaysThinkingEnabled", key))
	}
}
