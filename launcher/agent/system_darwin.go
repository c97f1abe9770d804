package agent

const (
	urlOpener = "open"
	// claudeManaged holds the settings of the user's organization.
	claudeManaged = "/Library/Application Support/ClaudeCode"
)
