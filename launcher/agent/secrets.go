package agent

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/internal/tree"
	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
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
	// harmless marks a value that is only made of the user's variables, and no secret.
	harmless bool
}

// carryKeys passes on the user's variables that hold a key for the service at url.
func (c *config) carryKeys(url string, names ...string) {
	for _, name := range names {
		c.secrets = append(c.secrets, carried{name: name, variable: name, value: c.env[name], url: url})
	}
}

// useServers notes a table of MCP servers that is copied, and puts ${VARIABLE} in place of each secret in it.
func (c *config) useServers(servers document, scope string, trusted bool) {
	c.addServers(servers, scope, trusted)
	if !trusted {
		return // the sandbox can read the original, and must not choose which of the user's variables it is given
	}
	for _, name := range sortedKeys(servers) {
		entry := tree.Get[document](servers, name)
		c.noteVariables(name, tree.Texts(entry["args"]))
		for field, url := range map[string]string{"env": "", "headers": c.expand(serverURL(entry))} {
			values := tree.Get[document](entry, field)
			for _, key := range sortedKeys(values) {
				if variable, taken := c.takeServerSecret(scope, name, url, key, tree.Get[string](values, key)); taken {
					values[key] = "${" + variable + ":-}"
				}
			}
		}
	}
}

// noteVariables notes each of the user's secret variables that a server's arguments refer to.
func (c *config) noteVariables(server string, args []string) {
	os.Expand(strings.Join(args, " "), func(reference string) string {
		if name, _, _ := strings.Cut(reference, ":-"); scrub.IsSecret(name, c.env[name]) {
			c.secrets = append(c.secrets, carried{owner: serverOwner(server), name: name, variable: name, value: c.env[name]})
		}
		return ""
	})
}

// takeServerSecret takes a secret, or a value made of the user's variables, which the sandbox may lack.
func (c *config) takeServerSecret(scope, server, url, key, value string) (variable string, taken bool) {
	s := carried{owner: serverOwner(server), name: key, value: c.expand(value), url: url}
	names := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("${}: ", r) })
	s.harmless = !scrub.IsSecret(key, s.value) && !strings.EqualFold(key, "Authorization") &&
		(s.value == value || !slices.ContainsFunc(names, secret.IsName))
	if s.harmless && s.value == value {
		return "", false
	}
	s.variable = scrub.VariableName(fmt.Sprintf("GUARD_MCP_%s_%s_%x", server, key, crc32.ChecksumIEEE([]byte(scope+" "+server+" "+key))))
	c.secrets = append(c.secrets, s)
	return s.variable, true
}

func serverOwner(name string) string { return "the MCP server " + hint.Word(name) }

// carrySecrets sets the variables. A local server shares the sandbox with every command, so its
// secret comes in only if a preset says so.
func (c *config) carrySecrets(r *run.Run) {
	for _, s := range c.secrets {
		switch {
		case s.value == "":
		case s.harmless:
			r.Env[s.variable] = s.value
		case s.url != "":
			r.Env[s.variable] = standIn(r, s.name, s.value, s.url)
		case slices.ContainsFunc(c.policy.Secrets, func(p presets.Secret) bool { return p.Name == s.name }) && r.Env[s.name] != "":
			r.Env[s.variable] = r.Env[s.name]
		case c.policy.LetsIn(s.name):
			r.Env[s.variable] = s.value
			r.Web.Conceal(s.name, s.value)
		default:
			c.staysOutside(s.name, s.owner, s.name)
		}
	}
}

// staysOutside names a secret, and the variable by which a preset lets it in.
func (c *config) staysOutside(what, owner, variable string) {
	c.warn("%s, in %s, is a secret and stays outside. To let it in: guard allow --env %s", what, owner, hint.Word(variable))
}

// standIn returns what the sandbox gets for a secret that is sent to one URL, in a header or variable of this name.
func standIn(r *run.Run, name, value, url string) string {
	e, ok := parseEndpoint(url)
	if !ok {
		return ""
	}
	// A scheme such as Bearer stays, and the token alone is what a reply or a URL is checked for.
	scheme, token := "", value
	if first, rest, ok := strings.Cut(value, " "); ok && strings.EqualFold(first, "Bearer") {
		scheme, token = first+" ", rest
	}
	shown := scheme + r.Web.Secret(name, token, e.patterns()...)
	if !swap.IsCredential(name) { // the proxy would not look in such a header
		r.Web.Intercept(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
			if req.Header.Get(name) != shown {
				return next(req)
			}
			req = req.Clone(req.Context())
			req.Header.Set(name, value)
			return swap.Masked(req, next, token)
		}, e.patterns()...)
	}
	return shown
}
