package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

// claudeConnectors is the host through which a claude.ai account reaches its connectors.
const claudeConnectors = "mcp-proxy.anthropic.com"

// claude is Claude Code's adapter.
type claude struct {
	*config
	// settings are the user's, and flagged those of a --settings argument.
	settings, flagged document
	// state is the filtered .claude.json.
	state document
	// prompt is the user's --append-system-prompt, and rest all other arguments.
	prompt string
	rest   []string
	// setEnv is the environment as Claude Code would have it without the project's settings.
	setEnv presets.Env
	// memory is the folder of its notes on the project.
	memory string
	// usedConnectors is set if the user has ever connected one of their account's.
	usedConnectors bool
	// welcomes is set if Claude Code has yet to show its first-run screens.
	welcomes bool
}

func describeClaude(c *config) (err error) {
	c.user = c.home("CLAUDE_CONFIG_DIR", ".claude")
	a := &claude{config: c, setEnv: maps.Clone(c.env)}
	path := filepath.Join(c.user, "settings.json")
	if a.settings, err = c.loadSettings(path); err != nil {
		return err
	}
	if c.trusted(path) {
		a.takeEnv(a.settings)
		c.readScripts([]any{a.settings["hooks"], a.settings["statusLine"]})
	}
	if err := a.readArgs(); err != nil {
		return err
	}
	if err := a.readState(); err != nil {
		return err
	}
	a.recallWelcome()
	a.shareFiles()
	a.shareHistory()
	a.findAPI()
	a.findIDE()
	// `guard setup --hook` may have put one there, and this run has its own.
	dropOwnHooks(tree.Get[document](a.settings, "hooks"))
	c.files = append(c.files, settingsFile{name: "settings.json", doc: a.settings, chosen: oneOf("model", "effortLevel", "modelSettings", "theme",
		"alwaysThinkingEnabled", "fastMode", "outputStyle", "language", "editorMode", "verbose", "tui", "viewMode",
		"autoCompactEnabled", "spinnerTipsEnabled", "promptSuggestionEnabled", "skipDangerousModePermissionPrompt")})
	c.kept = append(c.kept, "history.jsonl", "plans", "tasks", "todos", "file-history", "paste-cache", "image-cache", "plugins/data")
	c.logins = []string{"https://claude.com/cai/oauth/authorize", "https://claude.ai/oauth/authorize", "https://platform.claude.com/oauth/authorize"}
	for name, value := range c.env {
		if strings.HasPrefix(name, "CLAUDE_CODE_") && scrub.IsSwitch(value) { // the preset keeps out those with a secret's name
			c.vars[name] = value
		}
	}
	c.vars["CLAUDE_CONFIG_DIR"] = c.own
	c.vars["IS_SANDBOX"] = "1" // or root is refused bypassPermissions
	c.logs, _ = claudeLogs(c.policy)
	c.briefed, c.failures, c.launch = true, a.serverFailures, a.launch
	return nil
}

// takeEnv takes the secrets out of the variables that the user's settings set, and notes them all.
func (a *claude) takeEnv(settings document) {
	env := tree.Get[document](settings, "env")
	maps.Copy(a.setEnv, variables(env))
	for name, value := range variables(env) {
		if slices.Contains(claudeLogins(), name) {
			delete(env, name)
		} else if scrub.IsSecret(name, value) && !strings.HasSuffix(name, "_BASE_URL") { // withhold gives that placeholders
			a.secrets = append(a.secrets, carried{owner: "your settings", name: name, variable: name, value: value})
			delete(env, name)
		}
	}
}

func (a *claude) shareFiles() {
	a.share("skills", "agents", "commands", "rules", "output-styles", "themes", "workflows", "hooks", "scripts",
		"keybindings.json", "plugins/cache", "plugins/marketplaces", "plugins/installed_plugins.json", "plugins/known_marketplaces.json")
	entries, _ := os.ReadDir(a.user) // a new user has no folder
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".md" { // CLAUDE.md, and what it imports
			a.share(entry.Name())
		}
	}
	a.reads = append(a.reads, filepath.Join(a.user, "local")) // an older kind of installation
	a.readAbove("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
}

func (a *claude) findAPI() {
	env := a.setEnv
	custom := func(variable string, usual ...string) {
		if a.apis = usual; env[variable] != "" {
			a.apis[0] = env[variable]
		}
	}
	region := cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"], "us-east-1")
	mantle := cmp.Or(env["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"], "https://bedrock-mantle."+region+".api.aws")
	switch {
	case on(env["CLAUDE_CODE_USE_BEDROCK"]):
		aws := func(service, region string) string { return "https://" + service + "." + region + ".amazonaws.com" }
		custom("ANTHROPIC_BEDROCK_BASE_URL", aws("bedrock-runtime", region), aws("bedrock", region))
		if on(env["CLAUDE_CODE_USE_MANTLE"]) {
			a.apis = append(a.apis, mantle)
		}
		if small := env["ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"]; small != "" {
			a.apis = append(a.apis, aws("bedrock-runtime", small))
		}
		if slices.Contains(a.policy.Presets, "bedrock") {
			a.apis = append(a.apis, aws("sts", region), aws("portal.sso", region), aws("oidc", region))
		} else if env["AWS_BEARER_TOKEN_BEDROCK"] == "" && !on(env["CLAUDE_CODE_SKIP_BEDROCK_AUTH"]) {
			a.needPreset("bedrock")
		}
	case on(env["CLAUDE_CODE_USE_MANTLE"]):
		a.apis = []string{mantle}
	case on(env["CLAUDE_CODE_USE_ANTHROPIC_AWS"]):
		custom("ANTHROPIC_AWS_BASE_URL", "https://aws-external-anthropic."+region+".api.aws")
	case on(env["CLAUDE_CODE_USE_VERTEX"]):
		custom("ANTHROPIC_VERTEX_BASE_URL", vertexAPIs(cmp.Or(env["CLOUD_ML_REGION"], "us-east5"))...)
		for _, name := range sortedKeys(env) {
			if strings.HasPrefix(name, "VERTEX_REGION_") {
				a.apis = append(a.apis, vertexAPIs(env[name])[0])
			}
		}
		if !on(env["CLAUDE_CODE_SKIP_VERTEX_AUTH"]) {
			a.needPreset("vertex")
		}
	case on(env["CLAUDE_CODE_USE_FOUNDRY"]):
		custom("ANTHROPIC_FOUNDRY_BASE_URL", "https://"+env["ANTHROPIC_FOUNDRY_RESOURCE"]+".services.ai.azure.com")
	case env["ANTHROPIC_BASE_URL"] != "" && cmp.Or(env["ANTHROPIC_API_KEY"], env["ANTHROPIC_AUTH_TOKEN"]) != "":
		a.apis = []string{env["ANTHROPIC_BASE_URL"]}
	default: // the second renews a subscription's login
		custom("ANTHROPIC_BASE_URL", "https://api.anthropic.com", "https://platform.claude.com")
		if a.policy.Connectors {
			a.servers = append(a.servers, Server{Name: "claude.ai connectors", Scope: "user", URL: "https://" + claudeConnectors, Trusted: true})
		} else if a.usedConnectors {
			a.warn("your claude.ai connectors are closed, since every command could use them. To open them: guard run --preset connectors claude")
		}
	}
}

// findIDE copies the lock file of each editor that has the project open. Its name is the editor's port.
func (a *claude) findIDE() {
	if !a.policy.IDE {
		return
	}
	locks, _ := os.ReadDir(filepath.Join(a.user, "ide")) // no editor, no folder
	for _, entry := range locks {
		port, isLock := strings.CutSuffix(entry.Name(), ".lock")
		path := filepath.Join(a.user, "ide", entry.Name())
		lock := peek(path)
		if isLock && a.trusted(path) && slices.ContainsFunc(tree.Texts(lock["workspaceFolders"]), func(dir string) bool {
			return a.policy.Within(a.policy.Project, presets.Real(dir))
		}) {
			a.servers = append(a.servers, Server{Name: "ide", Scope: "user", URL: "ws://127.0.0.1:" + port, Trusted: true})
			delete(lock, "pid") // the sandbox cannot see the editor's process, and would take the file for stale
			a.files = append(a.files, settingsFile{name: "ide/" + entry.Name(), doc: lock, whole: true})
			a.vars["CLAUDE_CODE_IDE_SKIP_VALID_CHECK"] = "true"
			a.vars["CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL"] = "true"
		}
	}
}
