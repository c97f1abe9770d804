package agent

import (
	"cmp"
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
	if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Host, "*$") {
		return e, false
	}
	e.host, e.tls = strings.ToLower(u.Hostname()), u.Scheme == "https" || u.Scheme == "wss"

	e.local = presets.IsLoopback(e.host)
	port := "80"
	if e.tls {
		port = "443"
	}
	return e, e.port.Set(cmp.Or(u.Port(), port)) == nil
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, fmt.Sprint(e.port)) }

// pattern is the endpoint as run.Web takes it.
func (e endpoint) pattern() string {
	if e.tls {
		return e.String()
	}
	return "http://" + e.String()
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
			e.list(c.policy, "mcp")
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
