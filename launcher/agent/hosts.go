package agent

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/presets"
)

// endpoint is where a URL leads.
type endpoint struct {
	host       string
	port       presets.Port
	tls, local bool
}

func parseEndpoint(text string) (e endpoint, ok bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || strings.ContainsAny(u.Host, "*$") {
		return e, false
	}
	u.Scheme = strings.Replace(u.Scheme, "ws", "http", 1)
	e.host, ok = presets.CanonicalHost(u.Hostname())
	e.port, e.tls, e.local = presets.PortOf(u), u.Scheme == "https", presets.IsLoopback(e.host)
	return e, ok && e.port != 0
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, fmt.Sprint(e.port)) }

func (e endpoint) scheme() string {
	if e.tls {
		return "https"
	}
	return "http"
}

// alias is a name for a server on loopback that only the run's proxy knows.
func (e endpoint) alias() string {
	return fmt.Sprintf("at-%s.guard.invalid:%d", strings.NewReplacer(".", "-", ":", "-").Replace(e.host), e.port)
}

// patterns are the endpoint's names, as run.Web takes them.
func (e endpoint) patterns() []string {
	own := strings.TrimPrefix(e.scheme()+"://"+e.String(), "https://")
	if e.local {
		return []string{own, e.alias()}
	}
	return []string{own}
}

func (e endpoint) list(policy *presets.Policy, from string) {
	if e.local {
		policy.Ports = append(policy.Ports, presets.Listed[presets.Port]{Value: e.port, From: from})
	} else {
		policy.Hosts = append(policy.Hosts, presets.Listed[string]{Value: e.String(), From: from})
	}
}

func (c *config) grantHosts() error {
	for _, api := range c.apis {
		e, ok := parseEndpoint(api)
		if !ok {
			return hint.Errorf("Write it as https://HOST or http://localhost:PORT.", "the address of %s's API, %q, is not a URL", c.policy.Command, api)
		}
		e.list(c.policy, presets.FromAgentAPI)
	}
	for _, s := range c.servers {
		if e, ok := parseEndpoint(s.URL); ok && s.Trusted && !c.policy.Rehearse {
			if e.list(c.policy, "mcp"); c.needsAlias(s.URL) {
				c.policy.Hosts = append(c.policy.Hosts, presets.Listed[string]{Value: e.alias(), From: "mcp"})
			}
		}
	}
	return nil
}

// vertexAPIs are those of Vertex AI in a region, with the one that renews its tokens.
func vertexAPIs(region string) []string {
	host := region + "-aiplatform.googleapis.com"
	if region == "" || region == "global" {
		host = "aiplatform.googleapis.com"
	} else if !strings.Contains(region, "-") { // such as us or eu
		host = "aiplatform." + region + ".rep.googleapis.com"
	}
	return []string{"https://" + host, "https://oauth2.googleapis.com"}
}

// needPreset warns that a cloud's credentials are outside, unless the preset that lets them in is on.
func (c *config) needPreset(name string) {
	if !slices.Contains(c.policy.Presets, name) {
		c.warn("your cloud credentials stay outside. If %s needs them, use: guard run --preset %s %[1]s", c.policy.Command, name)
	}
}

// on reads a variable that is a switch.
func on(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}
