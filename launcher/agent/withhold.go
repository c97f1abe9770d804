package agent

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"guard/launcher/run"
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
	if api := get[string](doc, "base_url"); api != "" { // Codex's model provider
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
			if _, isServer := here.server(); isServer && value == serverURL(doc) || slices.Contains(c.apis, value) {
				doc[key] = c.serverAddress(r, value)
			} else if named := namesSecret(key, value) && !strings.Contains(value, " ") && c.env[value] == ""; !named && !holdsSecret(value) {
				continue
			} else if at.service != "" && value != at.service {
				doc[key] = standIn(r, key, value, at.service)
			} else {
				doc[key] = c.withholdText(value, here)
			}
		}
	}
}

func (c *config) withholdItems(r *run.Run, items []any, at place) []any {
	_, isServer := at.server()
	kept, before := items[:0], ""
	for _, item := range items {
		if table, ok := item.(document); ok {
			c.withhold(r, table, at)
		} else if text, ok := item.(string); ok {
			isKey := isServer && !strings.HasPrefix(before, "-") && isOpaque(text) // an argument that nothing names
			if found := isKey || introduces(before, text) || holdsSecret(text); found && at.isPermission() {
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

// withholdText returns what the sandbox gets for a text with a secret: the text, only if a preset says so.
func (c *config) withholdText(text string, at place) string {
	owner, name := "your settings", at.keys[0]+"_SETTINGS_SECRET"
	if server, ok := at.server(); ok {
		owner, name = serverOwner(server), server+"_MCP_SECRET"
	}
	if name = variableName(name); c.policy.LetsIn(name) {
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
