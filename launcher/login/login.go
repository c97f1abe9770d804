// Package login keeps Claude Code's own credentials out of the sandbox that it shares with its commands.
// The sandbox gets placeholders, and the proxy swaps them, in both directions when a login is made or renewed.
//
// It trusts the user's stored login and Anthropic's answers, and nothing in a request.
package login

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// CredentialsFile is where Claude Code keeps a subscription's login, in its config folder.
const CredentialsFile = ".credentials.json"

// customHeaders holds lines of "Name: value" that go with each request to the API.
const customHeaders = "ANTHROPIC_CUSTOM_HEADERS"

// Config is the user's own set-up of Claude Code.
type Config struct {
	// Dir is the config folder of plain `claude`.
	Dir string
	// API is the base URL of the model's API, and Others are more URLs that may be sent Keys.
	API    string
	Others []string
	// Keys are the variables that hold a credential, with their values.
	Keys presets.Env
	// Account is the id of the account that the user last logged in to, if any.
	Account string
	// Helper is set if a command inside makes the key, which guard then cannot tell from another.
	Helper bool
}

// Inside is what the sandbox gets in its place.
type Inside struct {
	Keys presets.Env
	// Credentials is the content of CredentialsFile, or nil.
	Credentials []byte
	// API is set if it differs from the user's.
	API string
}

// anthropicHosts take an account's credentials.
func anthropicHosts() []string {
	return []string{"api.anthropic.com", "platform.claude.com", "console.anthropic.com", "mcp-proxy.anthropic.com"}
}

// Start has the proxy swap the login, unless the policy says RealLogin. Even then a renewal passes through here,
// since it ends the old tokens, and plain `claude` needs the new ones.
func Start(r *run.Run, c Config) (Inside, error) {
	web, inside, swapping := r.Web, Inside{Keys: presets.Env{}}, !r.Policy.RealLogin
	var hosts []string
	for i, text := range append([]string{c.API}, c.Others...) {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil {
			return inside, err
		}
		hosts = append(hosts, hostOf(u))
		if i == 0 && swapping && (u.Scheme != "https" || presets.IsLoopback(u.Hostname())) {
			inside.API = web.Relay(u)
		}
	}
	for name, value := range c.Keys {
		if inside.Keys[name] = value; swapping {
			inside.Keys[name] = hide(web, name, value, hosts)
		}
	}

	k := &keeper{
		store: openStore(r.UserEnv, c.Dir), dir: c.Dir, swapping: swapping, account: c.Account, loggedIn: len(c.Keys) > 0 || c.Helper,
		conceal: web.Conceal, warn: r.SayAtExit,
	}
	// A store that the sandbox can empty or redirect is no proof that there was no login.
	k.loggedIn = k.loggedIn || outside.Of(r).Tamperable(filepath.Join(c.Dir, CredentialsFile))
	r.Defer(k.finish)
	stored, err := k.read()
	if err != nil {
		r.Say("cannot read your Claude Code login, so this run starts without it: %v", err)
	} else if inside.Credentials, err = k.copyFor(stored, web, r.Policy); err != nil {
		return inside, err
	}
	web.Intercept(k.tokenEndpoint, "platform.claude.com", "console.anthropic.com")
	if swapping {
		web.Intercept(k.authorize, append(anthropicHosts(), hosts[0])...)
		if !c.Helper {
			web.Intercept(refuseForeign, anthropicHosts()...)
		}
	}
	return inside, nil
}

func hostOf(u *url.URL) string {
	pattern, _ := presets.HostPattern(presets.PatternFor(u.Hostname(), presets.PortOf(u))) // a wrong one matches nothing
	return pattern
}

func hide(web run.Web, name, value string, hosts []string) string {
	if name != customHeaders {
		return web.Secret("$"+name, strings.TrimSpace(value), hosts...)
	}
	lines := strings.Split(value, "\n")
	for i, line := range lines {
		if header, text, ok := strings.Cut(line, ":"); ok && swap.IsCredential(header) {
			lines[i] = header + ": " + web.Secret("$"+name, strings.TrimSpace(text), hosts...)
		}
	}
	return strings.Join(lines, "\n")
}

// copyFor returns the sandbox's copy of the stored credentials. Of an MCP server's login it has a placeholder
// for the access token alone: a renewal inside would end the user's.
func (k *keeper) copyFor(stored credentials, web run.Web, policy *presets.Policy) ([]byte, error) {
	inside := object{}
	if login := stored.login(); login.text(accessKey) != "" {
		for key := range login {
			if strings.HasSuffix(key, "Token") {
				set(login, key, k.standIn(key, login.text(key)))
			}
		}
		set(inside, loginKey, login)
	}
	servers := object{}
	all := get[map[string]object](object(stored), "mcpOAuth")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		server := all[name]
		u, err := url.Parse(server.text("serverUrl"))
		if err != nil || u.Scheme != "https" || server.text(accessKey) == "" || !policy.MaySend(u.Hostname(), presets.PortOf(u)) {
			continue
		}
		kept := server.only("serverName", "serverUrl", "expiresAt", "scope", "clientId", "discoveryState")
		set(kept, accessKey, web.Secret("the login of the MCP server "+name, server.text(accessKey), hostOf(u)))
		set(servers, name, kept)
	}
	if len(servers) > 0 {
		set(inside, "mcpOAuth", servers)
	}
	if len(inside) == 0 {
		return nil, nil
	}
	return json.Marshal(inside)
}

const askTheUser = "Ask the user to do this with plain `claude`, in another terminal."

// refuseForeign lets only placeholders through, so that nothing can be uploaded to someone else's account.
func refuseForeign(req *http.Request, next sender) (*http.Response, error) {
	req.Header.Del("Cookie")
	for _, value := range slices.Concat(req.Header["Authorization"], req.Header["X-Api-Key"]) {
		token := strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), accessPrefix)
		if token != "" && !swap.IsPlaceholder(token) {
			return nil, &presets.Refusal{
				Rule: "login.foreign", Reason: "it has a credential other than this run's, and could upload to another account",
				Next: "If the project needs a key of its own, ask the user to list its variable under `secrets` in their presets, for " + req.URL.Hostname() + ".",
			}
		}
	}
	if strings.Contains(strings.ToLower(path.Clean(req.URL.Path)), "api_key") && req.Method == http.MethodPost {
		return nil, &presets.Refusal{Rule: "login.new-key", Reason: "it would put a real API key into the sandbox", Next: askTheUser}
	}
	return next(req)
}

type sender = func(*http.Request) (*http.Response, error)
