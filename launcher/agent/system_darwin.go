package agent

import "guard/presets"

const (
	urlOpener = "open"
	// claudeManaged holds the settings of the user's organization.
	claudeManaged = "/Library/Application Support/ClaudeCode"
)

// claudeLogs returns a folder that the sandbox can write to, and where in it Claude Code keeps the project's logs.
func claudeLogs(policy *presets.Policy) (top, below string) {
	return policy.Dirs.Home + "/Library/Caches/claude-cli-nodejs/" + slug(policy.Project), "."
}
