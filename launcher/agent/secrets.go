package agent

import (
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/secret"
)

// carried is a secret that was taken out of the user's settings. The copy names a variable
// instead, so the folder holds no secret and each run decides for itself.
type carried struct {
	owner    string // for people
	name     string // as the user's settings have it
	variable string
	value    string
	// url is set if the value is only ever sent there, in a header.
	url string
}

func isSecret(name, value string) bool {
	_, wellKnown := new(secret.Values).Find(value)
	_, rest, _ := strings.Cut(value, "://")
	login, _, hasLogin := strings.Cut(rest, "@")
	return secret.IsName(name) || wellKnown || hasLogin && strings.Contains(login, ":")
}

// takeServerSecrets puts ${VARIABLE} in place of each secret in a table of MCP servers.
func (c *config) takeServerSecrets(servers document, scope string) {
	for _, name := range sortedKeys(servers) {
		entry := get[document](servers, name)
		for _, field := range []string{"env", "headers"} {
			values := get[document](entry, field)
			for _, key := range sortedKeys(values) {
				if variable, ok := c.takeServerSecret(scope, name, entry, key, get[string](values, key), field == "headers"); ok {
					values[key] = "${" + variable + ":-}"
				}
			}
		}
	}
}

func (c *config) takeServerSecret(scope, server string, entry document, key, value string, header bool) (variable string, taken bool) {
	s := carried{owner: "the MCP server " + hint.Word(server), name: key, value: c.expand(value)}
	if header {
		s.url = c.expand(serverURL(entry))
	}
	// A value made of the user's variables follows the policy like any other secret.
	if !isSecret(key, value) && s.value == value && !strings.EqualFold(key, "Authorization") {
		return "", false
	}
	s.variable = strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper("GUARD_MCP_"+scope+"_"+server+"_"+key))
	if !header && !isSecret(key, s.value) {
		s.name = ""
	}
	c.secrets = append(c.secrets, s)
	return s.variable, true
}

// carrySecrets sets the variables. A local server shares the sandbox with every command, so its
// secret comes in only if a preset says so.
func (c *config) carrySecrets(r *run.Run) {
	for _, s := range c.secrets {
		switch {
		case s.value == "":
		case s.url != "":
			r.Env[s.variable] = standIn(r, s.name, s.value, s.url)
		case slices.ContainsFunc(c.policy.Secrets, func(p presets.Secret) bool { return p.Name == s.name }) && r.Env[s.name] != "":
			r.Env[s.variable] = r.Env[s.name]
		case s.name == "" || c.policy.LetsIn(s.name):
			r.Env[s.variable] = s.value
		default:
			c.warn("%s, in %s, is a secret and stays outside. To let it in: guard allow --env %s", s.name, s.owner, hint.Word(s.name))
		}
	}
}

// standIn returns what the sandbox gets for a secret that is sent to one URL.
func standIn(_ *run.Run, _, value, _ string) string { return value }
