package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/tree"
	"guard/launcher/run"
	"guard/presets"
)

// HookSettings returns the hook and the deny list as Claude Code's settings, in JSON, for use without a run.
func HookSettings(policy *presets.Policy) ([]byte, error) {
	return json.MarshalIndent(claudeHooks(policy, ""), "", "  ")
}

// claudeHooks names the run in the hook's arguments, since a project's settings can change its environment.
func claudeHooks(policy *presets.Policy, runDir string) document {
	args := tree.List("hook")
	if runDir != "" {
		args = tree.List("hook", "--run", runDir)
	}
	entry := func(matcher string, blocks bool) []any {
		handler := document{"type": "command", "command": policy.Self, "args": args, "timeout": hookTimeout}
		if blocks && !policy.PassOnFailure {
			handler["onFailure"] = "block"
		}
		group := document{"hooks": []any{handler}}
		if matcher != "" {
			group["matcher"] = matcher
		}
		return []any{group}
	}
	hooks := document{"PreToolUse": entry("", true), "PreSkillShellCommand": entry("", true), "UserPromptSubmit": entry("", false)}
	if runDir != "" {
		hooks["SessionStart"], hooks["PostToolUseFailure"] = entry("", false), entry("", false)
		hooks["PostToolUse"] = entry("Bash|WebFetch", false) // a pipeline or a 403 counts as success
	}
	return document{"hooks": hooks, "permissions": document{"deny": tree.List(hook.DenyList(policy)...)}}
}

// IsHook reports whether a hook's command and arguments, as an agent's settings give them, are `guard hook`.
func IsHook(command string, args []string) bool {
	if program, ok := strings.CutSuffix(command, " hook"); ok && len(args) == 0 {
		command, args = strings.Trim(program, `"'`), []string{"hook"}
	}
	self, _ := os.Executable() // it is known by its usual name too
	return len(args) > 0 && args[0] == "hook" && (filepath.Base(command) == "guard" || command == self)
}

func dropOwnHooks(events document) {
	for event := range events {
		for _, item := range tree.Get[[]any](events, event) {
			if group, _ := item.(document); group["hooks"] != nil {
				group["hooks"] = slices.DeleteFunc(tree.Get[[]any](group, "hooks"), func(item any) bool {
					handler, _ := item.(document)
					return IsHook(tree.Get[string](handler, "command"), tree.Texts(handler["args"]))
				})
			}
		}
	}
}

func (a *claude) launch(r *run.Run, own *folder) error {
	a.checkNamedPaths()
	if a.welcomes {
		a.rememberWelcome(r, own)
	}
	a.withhold(r, a.flagged, place{})
	if err := a.logIn(r, own); err != nil {
		return err
	}
	closeConnectors(r, claudeConnectors, []string{""}, nil)
	closeConnectors(r, "api.anthropic.com", []string{"/mcp", "/mcp_servers"},
		[]string{"/v1/sessions", "/code/sessions", "/ccr-sessions", "/triggers", "/webhook-triggers"})
	if len(a.args) > 0 && slices.Contains([]string{"mcp", "plugin", "plugins", "auth", "doctor", "update", "upgrade", "install",
		"setup-token", "auto-mode", "import", "purge"}, a.args[0]) && !hasFlag(a.args, "-p", "--print") { // which makes it a prompt
		if !hasFlag(a.args, "auth", "doctor", "setup-token", "list", "get", "--help") {
			a.warn("under guard, `claude %s` works on a copy of your settings. To change them, run it without guard.", a.args[0])
		}
		return nil
	}
	// These win over the user's and the project's settings.
	env := document{"CLAUDE_CODE_SIMPLE": "0", "CLAUDE_CODE_SAFE_MODE": "0", "CLAUDE_CODE_SHELL_PREFIX": "",
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1", "DISABLE_AUTOUPDATER": "1"}
	for name, value := range r.Env {
		if strings.HasSuffix(strings.ToUpper(name), "_PROXY") || name == "NODE_EXTRA_CA_CERTS" {
			env[name] = value
		}
	}
	if !r.Policy.Connectors {
		env["ENABLE_CLAUDEAI_MCP_SERVERS"] = "false"
	}
	if a.settings["autoMemoryDirectory"] == nil && a.flagged["autoMemoryDirectory"] == nil {
		a.flagged["autoMemoryDirectory"] = a.memory
	}
	tree.Merge(a.flagged, claudeHooks(r.Policy, r.Dir))
	tree.Merge(a.flagged, document{"disableAllHooks": false, "env": env, "sandbox": document{"enabled": false}}) // sandboxes do not nest
	flags := []string{"--append-system-prompt=" + strings.TrimSpace(a.prompt+"\n\n"+briefing(r))}
	if r.Policy.BypassPermissions && !hasFlag(a.rest, "--permission-mode", "--dangerously-skip-permissions") {
		flags = append(flags, "--permission-mode=bypassPermissions")
		a.flagged["skipDangerousModePermissionPrompt"] = true
	}
	// A file that the sandbox cannot change, and that keeps the user's settings out of the process list.
	path := filepath.Join(r.Dir, "settings.json")
	data, err := encode(path, a.flagged)
	if err != nil {
		return err
	}
	r.Argv = slices.Concat(r.Argv[:1], []string{"--settings=" + path}, flags, a.rest)
	if why := a.hookOff(); why != "" {
		a.warn("%s, so %s", why, withoutHook)
		a.sessions = "" // said once
	}
	return os.WriteFile(path, data, 0o600)
}

// hookOff names what is known to keep the hook from running.
func (a *claude) hookOff() string {
	for _, flag := range []string{"--bare", "--safe-mode"} {
		if hasFlag(a.rest, flag) {
			return flag + " turns hooks off"
		}
	}
	more, _ := filepath.Glob(claudeManaged + "/managed-settings.d/*.json") // the pattern is well formed
	for _, path := range append(more, claudeManaged+"/managed-settings.json") {
		managed := peek(path)
		for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
			if tree.Get[bool](managed, key) {
				return path + " sets " + key
			}
		}
	}
	return ""
}
