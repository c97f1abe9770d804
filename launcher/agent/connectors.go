package agent

import (
	"net/http"
	"path"
	"strings"

	"guard/launcher/run"
	"guard/presets"
)

// closeConnectors refuses the paths of an agent's API that act on the user's other accounts, such as mail.
// Any command can use the agent's login, and no hook would see it. Each part may stand anywhere in a path,
// and a path with one of writes can still be read.
func closeConnectors(r *run.Run, host string, paths, writes []string) {
	if r.Policy.Connectors {
		return
	}
	r.Web.Intercept(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		holds := func(parts []string) bool {
			for _, part := range parts {
				if strings.Contains(strings.ToLower(path.Clean(req.URL.Path))+"/", part+"/") {
					return true
				}
			}
			return false
		}
		if holds(paths) || req.Method != http.MethodGet && holds(writes) {
			return nil, &presets.Refusal{
				Rule: "login.connectors", Reason: "it would use the connectors or cloud sessions of the user's account, which act outside the sandbox",
				Next: "If it is needed, ask the user to start again with `guard run --preset connectors " + r.Policy.Command + "`.",
			}
		}
		return next(req)
	}, host)
}
