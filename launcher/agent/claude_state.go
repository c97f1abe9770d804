package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/presets/secret"
)

// readState filters .claude.json, which mixes preferences with keys and every other project's history.
func (a *claude) readState() error {
	path := filepath.Join(a.home("CLAUDE_CONFIG_DIR", ""), ".claude.json")
	whole, err := a.loadSettings(path)
	if err != nil {
		return err
	}
	a.state, a.usedConnectors = document{}, len(texts(whole["claudeAiMcpEverConnected"])) > 0
	for key, value := range whole {
		_, isTable := value.(document)
		if _, isList := value.([]any); !isTable && !isList && !secret.IsName(key) || isHarmlessTable(key) {
			a.state[key] = value
		}
	}
	if key := get[string](whole, "primaryApiKey"); key != "" && a.setEnv["ANTHROPIC_API_KEY"] == "" && a.trusted(path) {
		a.setEnv["ANTHROPIC_API_KEY"] = key
	}
	if whole["mcpServers"] != nil {
		a.state["mcpServers"] = whole["mcpServers"]
		a.useServers(get[document](whole, "mcpServers"), "user", a.trusted(path))
	}
	own := []string{a.policy.Project, a.policy.Repo.WorkTree, mainWorkTree(a.policy)}
	projects := get[document](whole, "projects")
	for _, dir := range sortedKeys(projects) {
		if project := get[document](projects, dir); project != nil && slices.Contains(own, dir) {
			table(a.state, "projects")[dir] = project
			a.useServers(get[document](project, "mcpServers"), "local", a.trusted(path))
		} else if a.policy.Within(a.policy.Project, dir) && get[bool](project, "hasTrustDialogAccepted") {
			table(a.state, "projects", dir)["hasTrustDialogAccepted"] = true
		}
	}
	a.files = append(a.files, settingsFile{name: ".claude.json", doc: a.state, chosen: func(keys []string) bool {
		return len(keys) == 1 && !secret.IsName(keys[0]) || len(keys) == 3 && keys[0] == "projects" || isHarmlessTable(keys[0])
	}})
	a.findPluginServers()
	for _, dir := range slices.Compact(own[:2]) {
		if dir != "" {
			a.addServers(get[document](peek(filepath.Join(dir, ".mcp.json")), "mcpServers"), "project", false)
		}
	}
	return nil
}

func isHarmlessTable(key string) bool {
	return slices.Contains([]string{"oauthAccount", "tipsHistory", "seenNotifications", "feedbackSurveyState"}, key) ||
		strings.HasPrefix(key, "cached") || strings.HasPrefix(key, "has") || strings.HasSuffix(key, "Cache")
}

// findPluginServers looks in each plugin that the user's settings turn on.
func (a *claude) findPluginServers() {
	index := filepath.Join(a.user, "plugins/installed_plugins.json")
	plugins := get[document](peek(index), "plugins")
	for _, name := range sortedKeys(plugins) {
		for _, item := range get[[]any](plugins, name) {
			install, _ := item.(document)
			dir := get[string](install, "installPath")
			here := get[string](install, "projectPath") == a.policy.Project
			if dir == "" || !here && !get[bool](a.settings, "enabledPlugins", name) {
				continue
			}
			if a.trusted(index) { // one from a local marketplace stays where it is
				a.reads = append(a.reads, dir)
			}
			manifest := filepath.Join(dir, ".claude-plugin/plugin.json")
			files := []string{".mcp.json"}
			switch servers := peek(manifest)["mcpServers"].(type) {
			case document:
				a.addServers(servers, "plugin", a.trusted(index) && a.trusted(manifest))
			default:
				files = append(files, texts(servers)...)
			}
			for _, file := range files {
				a.addServers(serversIn(peek(filepath.Join(dir, file))), "plugin", a.trusted(index) && a.trusted(filepath.Join(dir, file)))
			}
		}
	}
}

// serversIn accepts a file with or without the outer key.
func serversIn(doc document) document {
	if servers := get[document](doc, "mcpServers"); servers != nil {
		return servers
	}
	return doc
}
