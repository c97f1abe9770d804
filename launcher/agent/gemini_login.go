package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"

	"guard/internal/tree"
	"guard/launcher/login"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
	"guard/presets/secret"
)

// findGeminiAPI notes the API for the user's kind of login. It returns the step that gives the sandbox placeholders for it.
func findGeminiAPI(c *config, settings document) func(*run.Run, *folder) error {
	if dotEnv := filepath.Join(c.user, ".env"); c.trusted(dotEnv) && c.believes(dotEnv, presets.Read) { // the usual place for its key
		data, _ := readFile(os.OpenFile, dotEnv)
		c.env = maps.Clone(c.env)
		for name, value := range secret.Assignments(string(data)) {
			if c.env[name] = cmp.Or(c.env[name], value); !scrub.IsSecret(name, c.env[name]) && c.policy.LetsIn(name) {
				c.vars[name] = cmp.Or(c.vars[name], c.env[name])
			}
		}
	}
	withGoogleLogin := false
	switch auth := tree.Get[string](settings, "security", "auth", "selectedType"); {
	case auth == "vertex-ai" || on(c.env["GOOGLE_GENAI_USE_VERTEXAI"]):
		c.apis = vertexAPIs(c.env["GOOGLE_CLOUD_LOCATION"])
		if c.apis[0] = cmp.Or(c.env["GOOGLE_VERTEX_BASE_URL"], c.apis[0]); c.env["GOOGLE_API_KEY"] == "" {
			c.needPreset("vertex")
		}
	case auth == "gemini-api-key" || auth != "oauth-personal" && c.env["GEMINI_API_KEY"] != "":
		c.apis = []string{cmp.Or(c.env["GOOGLE_GEMINI_BASE_URL"], "https://generativelanguage.googleapis.com")}
	default:
		withGoogleLogin = true
		c.apis = []string{cmp.Or(c.env["CODE_ASSIST_ENDPOINT"], "https://cloudcode-pa.googleapis.com"), "https://oauth2.googleapis.com"}
	}
	c.carryKeys(c.apis[0], "GEMINI_API_KEY", "GOOGLE_API_KEY")

	return func(r *run.Run, own *folder) error {
		for _, name := range []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"} {
			if c.env[name] == c.apis[0] {
				r.Env[name] = cmp.Or(c.relayAPI(r), c.hideKeys(r, c.apis[0]))
			}
		}
		if !withGoogleLogin {
			if c.env["GEMINI_API_KEY"] != "" { // or its key is the project's
				login.RefuseForeign(r, "generativelanguage.googleapis.com")
			}
			return nil
		}
		inside, err := login.StartGemini(r, login.Config{Dir: c.user, API: c.hideKeys(r, c.apis[0])})
		if err != nil {
			return err
		} else if inside.API != "" {
			r.Env["CODE_ASSIST_ENDPOINT"] = inside.API
		}
		login.RefuseForeign(r, "cloudcode-pa.googleapis.com")
		return own.writeLogin(inside)
	}
}
