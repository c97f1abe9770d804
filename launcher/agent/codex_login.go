package agent

import (
	"cmp"
	"fmt"
	"path/filepath"

	"guard/internal/tree"
	"guard/launcher/login"
	"guard/launcher/run"
)

// findCodexAPI notes the API in the user's settings. It returns the step that gives the sandbox
// placeholders for the stored login, with the flags that Codex then needs.
func findCodexAPI(c *config, settings document) func(*run.Run, *folder) ([]string, error) {
	const loginServer = "https://auth.openai.com"
	name := tree.Get[string](settings, "model_provider")
	provider := tree.Get[document](settings, "model_providers", name)
	key := cmp.Or(tree.Get[string](provider, "env_key"), "OPENAI_API_KEY")
	custom := cmp.Or(tree.Get[string](provider, "base_url"), tree.Get[string](settings, "openai_base_url"), c.env["OPENAI_BASE_URL"])
	account := cmp.Or(tree.Get[string](settings, "chatgpt_base_url"), "https://chatgpt.com")
	// A provider with a key of its own is not sent the stored login.
	usesLogin := provider == nil || tree.Get[bool](provider, "requires_openai_auth")
	stored := peek(filepath.Join(c.user, "auth.json"))
	if c.apis = []string{custom}; custom == "" {
		c.apis = []string{"https://api.openai.com", loginServer, account}
	} else if usesLogin && stored["tokens"] != nil {
		c.apis = append(c.apis, loginServer, account)
	}
	c.carryKeys(c.apis[0], key, "CODEX_API_KEY")
	c.carryHeaders(c.apis[0], provider)

	setting := "chatgpt_base_url"
	if provider["base_url"] != nil {
		setting = "model_providers." + name + ".base_url"
	} else if custom != "" {
		setting = "openai_base_url"
	}
	return func(r *run.Run, own *folder) (flags []string, err error) {
		inside, keyed := login.Inside{File: "auth.json"}, c.env[key]+c.env["CODEX_API_KEY"] != ""
		if usesLogin && (custom == "" || len(stored) > 0) {
			if inside, err = login.StartCodex(r, login.Config{
				Dir: c.user, API: c.hideKeys(r, cmp.Or(custom, account)), Others: []string{c.apis[0], account}, Helper: keyed,
			}); err != nil {
				return nil, err
			}
		}
		// By a flag, since the address is this run's, and the settings are those of all the project's runs.
		if relay := cmp.Or(inside.API, c.relayAPI(r)); relay != "" {
			flags = []string{"-c", fmt.Sprintf("%s=%q", setting, relay)}
		}
		if inside.Credentials != nil || keyed { // or its key is one that guard does not know
			login.RefuseForeign(r, "api.openai.com", "chatgpt.com")
		}
		return flags, own.writeLogin(inside)
	}
}

// carryHeaders passes on the variables that a provider or a server of Codex's sends as headers.
func (c *config) carryHeaders(url string, service document) {
	headers := variables(tree.Get[document](service, "env_http_headers"))
	for _, header := range sortedKeys(headers) {
		c.secrets = append(c.secrets, carried{name: header, variable: headers[header], value: c.env[headers[header]], url: url})
	}
}
