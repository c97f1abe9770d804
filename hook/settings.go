package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/presets/armed"
)

// settings judges a change to what guards the agent, and reports whether that stops it.
// Other files that run later, such as an editor's tasks, are held for the user by the supervisor.
func (h *hearing) settings(e effect.Effect, p place) bool {
	what := h.guarding(e, p)
	return what != "" && !h.apply(e, finding{rule: "guard.settings", path: p.path, would: "change " + what + ", " + h.short(p.whole())}).Runs()
}

// guarding says what part of the agent's guard a place is, if any.
func (h *hearing) guarding(e effect.Effect, p place) string {
	policy, path := h.policy, p.whole()
	if p.path == "" {
		path = "/" + path
	}
	if policy.Within(path, policy.Dirs.Config) || h.same(path, policy.ConfigFile) {
		return "guard's presets"
	}
	for _, w := range policy.Wrappers {
		if filepath.IsAbs(w.Run[0]) && h.same(path, h.real(w.Run[0])) {
			return "the wrapper " + w.Name
		}
	}
	if armed.IsDependency(strings.TrimPrefix(path, policy.Project)) {
		return ""
	}
	dir, name := filepath.Split(path)
	if e.Kind != effect.Chmod { // a folder is deleted or copied with all in it
		if strings.HasSuffix(strings.ToLower(path), "/.git/hooks") {
			return "git's hooks"
		}
		if h.holdsClaudeSettings(path) {
			return "the agent's settings"
		}
	}
	if slices.Contains(armed.HookNames, name) {
		if entry := h.gitSetting("core.hookspath"); entry.Value != "" && h.same(h.real(dir), h.real(entry.Path(machine{h}.WorkTree(policy.Project), policy.Dirs.Home))) {
			return "git's hooks"
		}
	}
	file, ok := armed.Match(path, policy.Dirs.Home)
	switch {
	case !ok || armed.IsSample(file, path):
	case file.Owner == armed.Guard:
		return "guard's presets"
	case file == armed.Hook:
		return "git's hooks"
	case file.Format == armed.GitConfig && e.Kind == effect.Write && !isPlainConfig(file, e.Text):
		return "what git runs"
	case file.Format == armed.Prompt || file.Format == armed.Session:
	case slices.Contains([]string{"Claude Code", "Codex", "Gemini CLI"}, file.Owner):
		return "the agent's settings"
	}
	return ""
}

// holdsClaudeSettings reports whether path is a folder with Claude Code's settings, or a glob for them.
func (h *hearing) holdsClaudeSettings(path string) bool {
	dir, name := filepath.Split(path)
	return slices.ContainsFunc([]string{"settings.json", "settings.local.json"}, func(settings string) bool {
		if strings.EqualFold(name, ".claude") {
			return exists(path+"/"+settings) || h.same(path, h.policy.Project+"/.claude") || h.same(path, h.policy.Dirs.Home+"/.claude")
		}
		return filepath.Base(dir) == ".claude" && shell.IsPattern(name) && shell.Match(name, settings)
	})
}

// isPlainConfig reports whether text for a git configuration runs nothing. Without its section, that cannot be told.
func isPlainConfig(file armed.File, text string) bool {
	return shell.Known(text) && strings.HasPrefix(strings.TrimSpace(text), "[") && len(file.Parts([]byte(text))) == 0
}

// gitConfig stops a setting that has git run something later, or turns its hooks off.
func (h *hearing) gitConfig(e effect.Effect) {
	key, value, _ := strings.Cut(e.Text, "=")
	p := h.locate(e.Target, true)
	reason, changes := armed.GitKey(key, value)
	if strings.EqualFold(key, "core.hooksPath") && value == "/dev/null" {
		reason, changes = "git runs none of the user's hooks", true
	}
	if changes && !e.Command.Remote && (p.path == "" || !h.isTemp(p.path)) {
		h.apply(e, finding{rule: "guard.settings", path: p.path, would: "set " + key + ": " + reason})
	}
}
