package agent

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"guard/internal/hint"
	"guard/internal/tree"
	"guard/presets"
)

// Server is an MCP server that an agent is configured to use.
type Server struct {
	Name string
	// Scope is where it is configured: user, local, plugin, project or flag.
	Scope string
	// URL is set for a remote server, and Command for one that the agent starts.
	URL     string
	Command []string
	// Env are the variables that it is configured with. They may hold secrets.
	Env presets.Env
	// Trusted is set if the user configured it, outside the project's files.
	Trusted bool
}

// MCPServers lists the servers of the agent that the policy is for.
func MCPServers(policy *presets.Policy, env presets.Env) ([]Server, error) {
	c, err := describe(policy, env, nil)
	if c == nil || err != nil {
		return nil, err
	}
	return c.servers, nil
}

// addServers notes the servers in a table of them, which all agents write in much the same way.
func (c *config) addServers(servers document, scope string, trusted bool) {
	for _, name := range sortedKeys(servers) {
		entry := tree.Get[document](servers, name)
		s := Server{Name: name, Scope: scope, Trusted: trusted, Env: variables(tree.Get[document](entry, "env"))}
		s.URL = serverURL(entry)
		if trusted { // a project must not have guard print the user's variables
			s.URL = c.expand(s.URL)
		}
		s.Command = append(tree.Texts(entry["command"]), tree.Texts(entry["args"])...)
		if entry["enabled"] != false && (s.URL != "" || len(s.Command) > 0) {
			c.servers = append(c.servers, s)
		}
	}
}

// variables returns a table of variables as text.
func variables(doc document) presets.Env {
	env := presets.Env{}
	for name, value := range doc {
		env[name] = fmt.Sprint(value)
	}
	return env
}

// expand replaces ${NAME} and ${NAME:-fallback} as the agents do.
func (c *config) expand(text string) string {
	if !strings.Contains(text, "${") && !c.bareVariables {
		return text
	}
	return os.Expand(text, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		if !strings.Contains(text, "${"+reference+"}") && (!c.bareVariables || c.env[name] == "") {
			return "$" + reference // as in a password
		}
		return cmp.Or(c.env[name], fallback)
	})
}

func (c *config) nameOtherServers() {
	for _, s := range c.servers {
		const text = "the MCP server %q is not one of your own settings, so it is closed. To open it: guard allow %s"
		switch e, ok := parseEndpoint(s.URL); {
		case !ok || s.Trusted:
		case e.local && !presets.Has(c.policy.Ports, e.port):
			c.warn(text, s.Name, fmt.Sprint("--port ", e.port))
		case !e.local && !c.policy.MaySend(e.host, e.port):
			c.warn(text, s.Name, "--host "+hint.Word(strings.TrimSuffix(e.String(), ":443")))
		}
	}
}

func serverURL(entry document) string {
	return cmp.Or(tree.Get[string](entry, "httpUrl"), tree.Get[string](entry, "url"))
}
