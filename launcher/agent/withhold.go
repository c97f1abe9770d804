package agent

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
)

// withheld takes the place of a secret. As a shell command it does nothing.
const withheld = ": withheld by guard"

// place is a spot in a copy of the user's settings.
type place struct {
	keys []string
	// service is the URL that the nearest table above describes, if any.
	service string
}

// withhold is the last pass over a copy of the user's settings, and looks at every text in it.
// What the adapter knew of is gone by now.
func (c *config) withhold(r *run.Run, doc document, at place) {
	if api := tree.Get[string](doc, "base_url"); api != "" { // Codex's model provider
		at.service = api
	}
	for _, key := range sortedKeys(doc) {
		here := place{append(slices.Clip(at.keys), key), at.service}
		switch value := doc[key].(type) {
		case document:
			if len(at.keys) > 0 || !isHarmlessTable(key) {
				c.withhold(r, value, here)
			}
		case []any:
			doc[key] = c.withholdItems(r, value, here)
		case string:
			_, isServer := here.server()
			switch {
			case isServer && value == serverURL(doc):
				doc[key] = c.serverAddress(r, value)
			case slices.Contains(c.apis, value):
				doc[key] = c.hideKeys(r, value)
			case !c.isSecretAt(here, value):
			case at.service != "" && value != at.service:
				doc[key] = standIn(r, key, value, at.service)
			default:
				doc[key] = c.withholdText(value, here)
			}
		}
	}
}

func (c *config) isSecretAt(at place, value string) bool {
	key := at.keys[len(at.keys)-1]
	isVariable := len(at.keys) > 1 && slices.Contains([]string{"env", "set", "headers", "http_headers"}, at.keys[len(at.keys)-2])
	return scrub.NamesSecret(key, value) && !strings.Contains(value, " ") && c.env[value] == "" || scrub.HoldsSecret(value) ||
		key == "command" && scrub.MayHoldPassword(value) || isVariable && scrub.MayBePassword(key, value)
}

func (c *config) withholdItems(r *run.Run, items []any, at place) []any {
	kept, before := items[:0], ""
	for _, item := range items {
		if table, ok := item.(document); ok {
			c.withhold(r, table, at)
		} else if text, ok := item.(string); ok {
			if found := scrub.Introduces(before, text) || scrub.HoldsSecret(text) || at.mayHidePassword(before, text); found && at.isPermission() {
				continue // no command inside has the secret, so none could match
			} else if found {
				item = c.withholdText(text, at)
			}
			before = text
		}
		kept = append(kept, item)
	}
	return kept
}

// mayHidePassword judges an item that nothing marks as a secret, if it is an argument or allows a command.
// A rule that denies one must not be dropped on a guess.
func (p place) mayHidePassword(before, text string) bool {
	switch list := p.keys[len(p.keys)-1]; {
	case list != "args":
		return strings.HasPrefix(list, "allow") && scrub.MayHoldPassword(text)
	case strings.HasPrefix(text, "-"):
		name, value, _ := strings.Cut(text, "=")
		joined, isFlag := strings.CutPrefix(name, "-p")
		return scrub.MayBePassword(name, value) || isFlag && scrub.MayBePassword("", joined)
	case slices.Contains([]string{"", "-y", "--yes", "-m", "run", "--from", "--with", "--rm", "-i"}, before): // the name of a package or an image may have digits
		return !strings.ContainsAny(text, "/.:") && !scrub.ReadsAsName(text)
	case strings.HasPrefix(before, "-"):
		return scrub.MayBePassword(before, text) || scrub.MayHoldPassword(text)
	}
	return scrub.MayBePassword("", text) || scrub.MayHoldPassword(text)
}

// withholdText returns what the sandbox gets for a text with a secret: the text, only if a preset says so.
func (c *config) withholdText(text string, at place) string {
	owner, name := "your settings", at.keys[0]+"_SETTINGS_SECRET"
	if server, ok := at.server(); ok {
		owner, name = serverOwner(server), server+"_MCP_SECRET"
	}
	if name = scrub.VariableName(name); c.policy.LetsIn(name) {
		return text
	}
	c.staysOutside(fmt.Sprintf("a value of %q", at.keys[len(at.keys)-1]), owner, name)
	if u, err := url.Parse(text); err == nil && u.Host != "" && !strings.Contains(text, " ") {
		return u.Scheme + "://withheld.invalid/" // an agent drops all its settings if one has the wrong form
	}
	return withheld
}

// server returns the name of the MCP server whose entry the place is in.
func (p place) server() (string, bool) {
	i := slices.IndexFunc(p.keys, func(key string) bool { return key == "mcpServers" || key == "mcp_servers" })
	if i < 0 || i+1 == len(p.keys) {
		return "", false
	}
	return p.keys[i+1], true
}

// isPermission reports whether the place lists commands to allow or deny, as "always allow" saves them.
func (p place) isPermission() bool {
	return p.keys[0] == "permissions" || p.keys[0] == "tools" || p.keys[len(p.keys)-1] == "allowedTools"
}
