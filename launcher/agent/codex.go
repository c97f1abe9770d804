package agent

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

func describeCodex(c *config) error {
	c.user = c.home("CODEX_HOME", ".codex")
	names := []string{"config.toml"}
	if profile := flagValue(c.args, "-p", "--profile"); profile != "" && filepath.Base(profile) == profile {
		names = append(names, profile+".config.toml")
	}
	mine := document{} // the settings in effect, where they are the user's word
	for _, name := range names {
		path := filepath.Join(c.user, name)
		settings, err := c.loadSettings(path)
		if err != nil {
			return err
		} else if name != names[0] && len(settings) == 0 {
			break // Codex's to report
		}
		if c.trusted(path) {
			tree.Merge(mine, settings)
			c.readScripts([]any{settings["hooks"], peek(filepath.Join(c.user, "hooks.json"))})
		}
		c.addServers(tree.Get[document](settings, "mcp_servers"), "user", c.trusted(path))
		takeCodexSecrets(c, settings, c.trusted(path))
		confineCodex(c, settings)
		c.files = append(c.files, settingsFile{name: name, doc: settings,
			chosen: oneOf("model", "model_reasoning_effort", "personality", "service_tier", "notice", "projects", "tui.theme")})
	}
	logIn := findCodexAPI(c, mine)
	c.addServers(tree.Get[document](peek(c.abs(".codex/config.toml")), "mcp_servers"), "project", false)
	installCodexHooks(c, c.files[0].doc)

	c.share("AGENTS.md", "AGENTS.override.md", "prompts", "rules", "hooks.json", "hooks")
	c.shareEach("skills") // it unpacks its own beside the user's
	c.reads = append(c.reads, c.abs("~/.agents/skills"))
	c.kept = []string{"sessions", "archived_sessions", "memories", "*.jsonl", "*.sqlite*", "installation_id", "models_cache.json", "version.json"}
	c.logins, c.sessions = []string{"https://auth.openai.com/oauth/authorize"}, filepath.Join(c.own, "sessions")
	c.vars["CODEX_HOME"] = c.own
	c.launch = func(r *run.Run, own *folder) error {
		// As flags, which win over a project's settings. Sandboxes do not nest.
		flags := []string{"--enable", "hooks", "-c", `sandbox_mode="danger-full-access"`}
		const bypass = "--dangerously-bypass-approvals-and-sandbox"
		if r.Policy.BypassPermissions && !hasFlag(c.args, bypass, "--yolo", "-a", "--ask-for-approval", "-s", "--sandbox") {
			flags = append(flags, bypass)
		}
		more, err := logIn(r, own)
		r.Argv = slices.Concat(r.Argv[:1], flags, more, c.args)
		closeConnectors(r, "chatgpt.com", []string{"/mcp", "/wham/apps"}, []string{"/tasks", "/conversation"})
		return err
	}
	return nil
}

// confineCodex takes other projects out of its settings, and turns off what cannot work in a sandbox.
func confineCodex(c *config, settings document) {
	for dir := range tree.Get[document](settings, "projects") {
		if !c.policy.Within(c.policy.Project, dir) && dir != mainWorkTree(c.policy) {
			delete(tree.Table(settings, "projects"), dir)
		}
	}
	tree.Table(settings, "features")["daemon_auto_start"] = false // it would serve one run with another's policy
	// A login shell would reset PATH, and the files that set it again are hidden.
	tree.Merge(settings, document{"allow_login_shell": false, "features": document{"shell_snapshot": false}})
	tree.Table(settings, "analytics")["enabled"] = false // the proxy would refuse it, and each run would end by saying so
	settings["cli_auth_credentials_store"] = "file"      // a keyring is out of reach
	if !c.policy.Connectors {
		tree.Table(settings, "features")["apps"] = false
	}
}

// takeCodexSecrets is useServers for Codex, which names variables in keys of their own.
func takeCodexSecrets(c *config, settings document, trusted bool) {
	for name := range tree.Get[document](settings, "mcp_servers") {
		server := tree.Table(settings, "mcp_servers", name)
		for key, value := range variables(tree.Get[document](server, "env")) {
			if scrub.IsSecret(key, value) {
				c.secrets = append(c.secrets, carried{owner: serverOwner(name), name: key, variable: key, value: value})
				delete(tree.Table(server, "env"), key)
				tree.Merge(server, document{"env_vars": tree.List(key)})
			}
		}
		if !trusted {
			continue
		}
		c.carryHeaders(serverURL(server), server)
		for key, value := range variables(tree.Get[document](server, "http_headers")) {
			if variable, taken := c.takeServerSecret("user", name, serverURL(server), key, value); taken {
				delete(tree.Table(server, "http_headers"), key)
				tree.Table(server, "env_http_headers")[key] = variable
			}
		}
		c.carryKeys(serverURL(server), tree.Get[string](server, "bearer_token_env_var"))
	}
}

// installCodexHooks adds each hook with the digest by which Codex knows that the user has approved it.
func installCodexHooks(c *config, settings document) {
	approved := tree.Table(settings, "hooks", "state")
	for _, key := range sortedKeys(approved) { // the user's approvals name the user's folder
		if rest, ok := strings.CutPrefix(key, presets.Real(c.user)+"/"); ok {
			approved[c.own+"/"+rest] = approved[key]
		}
	}
	for event, label := range map[string]string{"PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use",
		"SessionStart": "session_start", "UserPromptSubmit": "user_prompt_submit"} {
		handlers := []any{document{"type": "command", "command": c.hookCommand(event == "PreToolUse"), "timeout": hookTimeout, "async": false}}
		var identity bytes.Buffer
		encoder := json.NewEncoder(&identity)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(document{"event_name": label, "hooks": handlers}) // plain data
		key := fmt.Sprintf("%s/config.toml:%s:%d:0", c.own, label, len(tree.Get[[]any](settings, "hooks", event)))
		approved[key] = document{"trusted_hash": fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes())))}
		tree.Merge(settings, document{"hooks": document{event: []any{document{"hooks": handlers}}}})
	}
}
