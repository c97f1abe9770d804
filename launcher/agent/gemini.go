package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/tree"
	"guard/launcher/run"
)

func describeGemini(c *config) error {
	c.user = filepath.Join(c.home("GEMINI_CLI_HOME", ""), ".gemini")
	c.vars["GEMINI_CLI_HOME"], c.own = c.own, filepath.Join(c.own, ".gemini")
	c.bareVariables = true
	path := filepath.Join(c.user, "settings.json")
	settings, err := c.loadSettings(path)
	if err != nil {
		return err
	}
	logIn := findGeminiAPI(c, settings)
	c.useServers(tree.Get[document](settings, "mcpServers"), "user", c.trusted(path))
	c.addServers(tree.Get[document](peek(c.abs(".gemini/settings.json")), "mcpServers"), "project", false)
	if c.trusted(path) {
		c.readScripts(settings["hooks"])
	}
	for _, event := range []string{"BeforeTool", "AfterTool", "BeforeAgent", "SessionStart"} {
		handler := document{"name": "guard", "type": "command", "command": c.hookCommand(event == "BeforeTool"), "timeout": hookTimeout * 1000}
		tree.Merge(settings, document{"hooks": document{event: []any{document{"hooks": []any{handler}}}}})
	}
	tree.Merge(settings, document{"hooksConfig": document{"enabled": true}, "general": document{"enableAutoUpdate": false}})
	tree.Table(settings, "privacy")["usageStatisticsEnabled"] = false // the proxy would refuse it, and each run would end by saying so
	c.vars["GEMINI_SANDBOX"] = "false"                                // sandboxes do not nest
	trust := document{}
	for dir, level := range peek(filepath.Join(c.user, "trustedFolders.json")) {
		if c.policy.Within(c.policy.Project, dir) {
			trust[dir] = level
		} else if level == "TRUST_PARENT" && c.policy.Within(c.policy.Project, filepath.Dir(dir)) {
			trust[filepath.Dir(dir)] = "TRUST_FOLDER"
		}
	}

	c.files = []settingsFile{
		{name: "settings.json", doc: settings, chosen: oneOf("model.name", "ui", "general.vimMode", "security.auth.selectedType")},
		{name: "trustedFolders.json", doc: trust, chosen: func(keys []string) bool { return strings.HasPrefix(keys[0], "/") }},
	}
	c.share("GEMINI.md", "commands", "skills", "agents", "policies", "extensions", "hooks", "keybindings.json", "google_accounts.json")
	c.readAbove("GEMINI.md")
	c.kept = []string{"google_accounts.json", "history", "projects.json", "state.json", "installation_id", "tmp/*"}
	c.logins, c.sessions = []string{"https://accounts.google.com/o/oauth2/v2/auth"}, filepath.Join(c.own, "tmp")
	c.launch = func(r *run.Run, own *folder) error {
		if r.Policy.BypassPermissions && !hasFlag(c.args, "--approval-mode", "--yolo", "-y") {
			r.Argv = slices.Concat(r.Argv[:1], []string{"--approval-mode=yolo"}, c.args)
		}
		return logIn(r, own)
	}
	return nil
}
