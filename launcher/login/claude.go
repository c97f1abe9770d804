package login

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/presets"
)

// CredentialsFile is where Claude Code keeps a subscription's login, in its config folder.
const CredentialsFile = ".credentials.json"

// customHeaders holds lines of "Name: value" that go with each request to the API.
const customHeaders = "ANTHROPIC_CUSTOM_HEADERS"

// loginKey is the subscription's field in all that Claude Code stores.
const loginKey = "claudeAiOauth"

func claude() *service {
	return &service{
		name: "Claude Code", program: "claude", file: CredentialsFile,
		tokenPath: "/v1/oauth/token", tokenHosts: []string{"platform.claude.com", "console.anthropic.com"},
		renewalLocks: func(dir string) []string {
			return []string{filepath.Join(dir, ".oauth_refresh.lock"), presets.Real(dir) + ".lock"}
		},
		writeLock: ".storage-write.lock",
		unpack:    func(stored object) object { return get[object](stored, loginKey) },
		pack:      func(stored, login object) { set(stored, loginKey, login) },
		prefix: func(key, _ string) string {
			if key == accessKey {
				return "sk-ant-oat01-"
			}
			return "sk-ant-ort01-"
		},
		identify: func(issued object) object {
			login := object{}
			set(login, accountKey, get[object](issued, "account").text("uuid"))
			set(login, "organizationUuid", get[object](issued, "organization").text("uuid"))
			return login
		},
		scope: "user:inference",
	}
}

// anthropicHosts take an account's credentials.
func anthropicHosts() []string {
	return []string{"api.anthropic.com", "platform.claude.com", "console.anthropic.com", "mcp-proxy.anthropic.com"}
}

// StartClaude keeps Claude Code's keys and subscription outside.
func StartClaude(r *run.Run, c Config) (Inside, error) {
	k, inside, err := claude().start(r, c, openStore(r.UserEnv, c.Dir), func(stored, login object) object {
		shown := serverLogins(stored, r.Web, r.Policy)
		if login.text(accessKey) != "" {
			set(shown, loginKey, login)
		}
		return shown
	})
	if inside.Keys = maps.Clone(c.Keys); err != nil || !k.swapping {
		return inside, err
	}
	hosts := []string{hostOf(c.API)}
	for _, other := range c.Others {
		hosts = append(hosts, hostOf(other))
	}
	for name, value := range c.Keys {
		inside.Keys[name] = hide(r.Web, name, value, hosts)
	}
	r.Web.Intercept(k.authorize, anthropicHosts()...)
	if !c.Helper {
		RefuseForeign(r, anthropicHosts()...)
	}
	return inside, nil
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

// serverLogins returns the sandbox's copy of the logins to MCP servers. Each has a placeholder
// for the access token alone: a renewal inside would end the user's.
func serverLogins(stored object, web run.Web, policy *presets.Policy) object {
	inside := object{}
	servers := object{}
	all := get[map[string]object](stored, "mcpOAuth")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		server := all[name]
		u, err := url.Parse(server.text("serverUrl"))
		if err != nil || u.Scheme != "https" || server.text(accessKey) == "" || !policy.MaySend(u.Hostname(), presets.PortOf(u)) {
			continue
		}
		kept := server.only("serverName", "serverUrl", "expiresAt", "scope", "clientId", "discoveryState")
		set(kept, accessKey, web.Secret("the login of the MCP server "+name, server.text(accessKey), hostOf(u.String())))
		set(servers, name, kept)
	}
	if len(servers) > 0 {
		set(inside, "mcpOAuth", servers)
	}
	return inside
}
