package agent

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/launcher/login"
	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
)

// serverAddress returns what the sandbox gets for the URL of an MCP server.
func (c *config) serverAddress(r *run.Run, text string) string {
	whole := c.expand(text)
	if !slices.ContainsFunc(c.servers, func(s Server) bool { return s.Trusted && s.URL == whole }) && whole != text {
		return text // the sandbox must not choose which of the user's variables it is given
	}
	shown := c.hideKeys(r, whole)
	if u, err := url.Parse(shown); err == nil && c.needsAlias(whole) {
		e, _ := parseEndpoint(whole)
		r.Web.Intercept(e.answerForAlias, e.alias())
		u.Scheme, u.Host = "https", e.alias()
		return u.String()
	}
	return shown
}

// hideKeys returns a URL with a placeholder for each key in it.
func (c *config) hideKeys(r *run.Run, address string) string {
	e, ok := parseEndpoint(address)
	u, err := url.Parse(address)
	if !ok || err != nil || !c.hasKeys(u) || e.local && c.policy.RealLogin && slices.Contains(c.apis, address) { // which is not relayed
		return address
	} else if shown, done := c.hidden[address]; done {
		return shown
	}
	if password, has := u.User.Password(); has {
		u.User = url.UserPassword(u.User.Username(), standIn(r, "the password for "+e.host, password, address))
	} else if u.User != nil {
		u.User = url.User(standIn(r, "the key for "+e.host, u.User.Username(), address))
	}
	scrub.EachPart(u, func(label, value string) string {
		if !c.isKey(address, label, value) {
			return value
		}
		// With no hosts, the proxy only makes the placeholder.
		key := scrub.URLKey{Label: label, Value: value, Placeholder: r.Web.Secret("the key for "+e.host, value)}
		r.Web.Intercept(key.Restore, e.patterns()...)
		return key.Placeholder
	})
	c.hidden[address] = u.String()
	return u.String()
}

func (c *config) hasKeys(u *url.URL) bool {
	found, parts := u.User != nil, *u
	scrub.EachPart(&parts, func(label, value string) string {
		found = found || c.isKey(u.String(), label, value)
		return value
	})
	return found
}

func (c *config) isKey(address, label, value string) bool {
	name, inQuery := strings.CutPrefix(label, "?")
	return scrub.HoldsSecret(value) || inQuery && swap.IsCredential(name) && !scrub.IsSwitch(value) ||
		(!scrub.ReadsAsName(value) || inQuery && scrub.MayBePassword(name, value)) && !c.hasLogin(address)
}

// hasLogin reports whether Claude Code has a login for a server. That needs no key, and is filed under its exact URL.
func (c *config) hasLogin(server string) bool {
	return slices.Contains(tree.Texts(peek(filepath.Join(c.user, login.CredentialsFile))["mcpOAuth"]), server)
}

// needsAlias reports whether an MCP server is on loopback and has a key. No client asks a proxy for loopback,
// so the sandbox gets another name for such a server, and the proxy can put the key in.
func (c *config) needsAlias(address string) bool {
	e, ok := parseEndpoint(address)
	u, err := url.Parse(address)
	return ok && err == nil && e.local && (c.hasKeys(u) ||
		slices.ContainsFunc(c.secrets, func(s carried) bool { return s.url == address && s.value != "" && !s.harmless }))
}

// answerForAlias sends a request for the alias to the server itself.
func (e endpoint) answerForAlias(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host = e.scheme(), e.String()
	resp, err := next(req)
	if err != nil {
		return nil, err
	}
	if to, err := resp.Location(); err == nil && to.Host == e.String() { // as from /mcp to /mcp/
		to.Scheme, to.Host = "https", e.alias()
		resp.Header.Set("Location", to.String())
	}
	return resp, nil
}

// relayAPI returns the address by which the agent reaches an API on loopback through the proxy, or "" for any other.
func (c *config) relayAPI(r *run.Run) string {
	e, _ := parseEndpoint(c.apis[0])
	if api, err := url.Parse(c.hideKeys(r, c.apis[0])); err == nil && e.local {
		return r.Web.Relay(api)
	}
	return ""
}
