package login

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/presets"
)

// RefuseForeign lets no credential but a placeholder through to a provider's hosts, so that nothing can be uploaded
// to someone else's account. Call it after all that hands the proxy a secret for them, since it must see a request first.
func RefuseForeign(r *run.Run, hosts ...string) {
	if !r.Policy.RealLogin {
		r.Web.Intercept(refuseForeign, hosts...)
	}
}

func refuseForeign(req *http.Request, next sender) (*http.Response, error) {
	// A cookie can be a login too. Cloudflare's, which Codex sends back, are not.
	cookies := req.Cookies()
	req.Header.Del("Cookie")
	for _, cookie := range cookies {
		if strings.HasPrefix(strings.TrimLeft(cookie.Name, "_"), "cf") {
			req.AddCookie(cookie)
		}
	}
	query := req.URL.Query()
	credentials := slices.Concat(req.Header["Authorization"], req.Header["X-Api-Key"], req.Header["Api-Key"], req.Header["X-Goog-Api-Key"],
		query["key"], query["$key"], query["access_token"], query["oauth_token"])
	for _, value := range credentials {
		token := strings.TrimPrefix(value, "Bearer ")
		// With a separator, a server might take the placeholder's prefix for a credential of its own.
		if token != "" && (!swap.IsPlaceholder(token) && !isStandIn(token) || strings.ContainsAny(token, " \t,;")) {
			return nil, &presets.Refusal{
				Rule: "login.foreign", Reason: "it has a credential other than this run's, and could upload to another account",
				Next: "If the project needs a key of its own, ask the user to list its variable under `secrets` in their presets, for " + req.URL.Hostname() + ".",
			}
		}
	}
	if strings.Contains(route(req), "api_key") && req.Method == http.MethodPost {
		return nil, &presets.Refusal{Rule: "login.new-key", Reason: "it would put a real API key into the sandbox", Next: "Ask the user to do this in another terminal."}
	}
	return next(req)
}

// route is a request's path as the most lenient server would read it.
func route(req *http.Request) string { return strings.ToLower(path.Clean(req.URL.Path)) }
