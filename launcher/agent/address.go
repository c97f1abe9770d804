package agent

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"guard/launcher/login"
	"guard/launcher/proxy/swap"
	"guard/launcher/run"
)

// serverAddress returns the URL of an MCP server or an API with a placeholder for each key in it. The proxy puts a key
// back only where it stood, since a server may store or publish what it finds elsewhere.
func (c *config) serverAddress(r *run.Run, text string) string {
	if !slices.ContainsFunc(c.servers, func(s Server) bool { return s.Trusted && s.URL == c.expand(text) }) && strings.Contains(text, "${") {
		return text // the sandbox must not choose which of the user's variables it is given
	}
	whole := c.expand(text)
	e, ok := parseEndpoint(whole)
	u, err := url.Parse(whole)
	if !ok || err != nil || e.local { // the proxy sees only requests to other machines
		return text
	}
	shown := *u
	if password, has := u.User.Password(); has {
		shown.User = url.UserPassword(u.User.Username(), standIn(r, "the password for "+e.host, password, whole))
	} else if u.User != nil {
		shown.User = url.User(standIn(r, "the key for "+e.host, u.User.Username(), whole))
	}
	var keys []urlKey
	eachPart(&shown, func(label, value string) string {
		name, inQuery := strings.CutPrefix(label, "?")
		if holdsSecret(value) || inQuery && swap.IsCredential(name) && !isSwitch(value) || isOpaque(value) && !c.hasLogin(whole) {
			// With no hosts, the proxy only makes the placeholder.
			keys = append(keys, urlKey{label, value, r.Web.Secret("the key for "+e.host, value)})
			return keys[len(keys)-1].placeholder
		}
		return value
	})
	if len(keys) == 0 && u.User == nil {
		return whole
	}
	r.Web.Intercept(restoreKeys(keys), e.pattern())
	return shown.String()
}

// hasLogin reports whether Claude Code has a login for a server. That needs no key, and is filed under its exact URL.
func (c *config) hasLogin(server string) bool {
	return slices.Contains(texts(peek(filepath.Join(c.user, login.CredentialsFile))["mcpOAuth"]), server)
}

// urlKey is a secret part of a URL. Its label is / and its position in the path, or ? and its name in the query.
type urlKey struct{ label, value, placeholder string }

func restoreKeys(keys []urlKey) run.Interceptor {
	return func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		req = req.Clone(req.Context())
		var sent []string
		eachPart(req.URL, func(label, value string) string {
			for _, key := range keys {
				// A server may answer with a URL to use next, in which the key has been masked.
				masked := strings.Repeat("*", len(key.value))
				if label == key.label && (value == key.placeholder || value == masked) {
					sent = append(sent, key.value)
					return key.value
				}
			}
			return value
		})
		if len(sent) == 0 {
			return next(req)
		}
		return swap.Masked(req, next, sent...)
	}
}

// eachPart replaces each segment of a URL's path and each value in its query, as they are spelled.
func eachPart(u *url.URL, replace func(label, value string) string) {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		segments[i] = replace(fmt.Sprint("/", i), segment)
	}
	u.RawPath = strings.Join(segments, "/")
	u.Path, _ = url.PathUnescape(u.RawPath) // each part was escaped
	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = name + "=" + replace("?"+name, value)
		}
	}
	u.RawQuery = strings.Join(pairs, "&")
}
