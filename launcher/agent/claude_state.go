package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/presets/secret"
)

// readState filters .claude.json, which mixes preferences with keys and every other project's history.
func (a *claude) readState() error {
	path := filepath.Join(a.home("CLAUDE_CONFIG_DIR", ""), ".claude.json")
	whole, err := a.loadSettings(path)
	if err != nil {
		return err
	}
	a.state, a.usedConnectors = document{}, len(tree.Texts(whole["claudeAiMcpEverConnected"])) > 0
	for key, value := range whole {
		_, isTable := value.(document)
		if _, isList := value.([]any); !isTable && !isList && !secret.IsName(key) || isHarmlessTable(key) {
			a.state[key] = value
		}
	}
	if key := tree.Get[string](whole, "primaryApiKey"); key != "" && a.setEnv["ANTHROPIC_API_KEY"] == "" && a.trusted(path) {
		a.setEnv["ANTHROPIC_API_KEY"] = key
	}
	if whole["mcpServers"] != nil {
		a.state["mcpServers"] = whole["mcpServers"]
		a.useServers(tree.Get[document](whole, "mcpServers"), "user", a.trusted(path))
	}
	own := []string{a.policy.Project, a.policy.Repo.WorkTree, mainWorkTree(a.policy)}
	projects := tree.Get[document](whole, "projects")
	for _, dir := range sortedKeys(projects) {
		if project := tree.Get[document](projects, dir); project != nil && slices.Contains(own, dir) {
			tree.Table(a.state, "projects")[dir] = project
			a.useServers(tree.Get[document](project, "mcpServers"), "local", a.trusted(path))
		} else if a.policy.Within(a.policy.Project, dir) && tree.Get[bool](project, "hasTrustDialogAccepted") {
			tree.Table(a.state, "projects", dir)["hasTrustDialogAccepted"] = true
		}
	}
	a.files = append(a.files, settingsFile{name: ".claude.json", doc: a.state, chosen: func(keys []string) bool {
		return len(keys) == 1 && !secret.IsName(keys[0]) || len(keys) == 3 && keys[0] == "projects" || isHarmlessTable(keys[0])
	}})
	a.findPluginServers()
	for _, dir := range slices.Compact(own[:2]) {
		if dir != "" {
			a.addServers(tree.Get[document](peek(filepath.Join(dir, ".mcp.json")), "mcpServers"), "project", false)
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
	plugins := tree.Get[document](peek(index), "plugins")
	for _, name := range sortedKeys(plugins) {
		for _, item := range tree.Get[[]any](plugins, name) {
			install, _ := item.(document)
			dir := tree.Get[string](install, "installPath")
			here := tree.Get[string](install, "projectPath") == a.policy.Project
			if dir == "" || !here && !tree.Get[bool](a.settings, "enabledPlugins", name) {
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
				files = append(files, tree.Texts(servers)...)
			}
			for _, file := range files {
				a.addServers(serversIn(peek(filepath.Join(dir, file))), "plugin", a.trusted(index) && a.trusted(filepath.Join(dir, file)))
			}
		}
	}
}

// serversIn accepts a file with or without the outer key.
func serversIn(doc document) document {
	if servers := tree.Get[document](doc, "mcpServers"); servers != nil {
		return servers
	}
	return doc
}
