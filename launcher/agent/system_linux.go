package agent

const (
	urlOpener = "xdg-open"
	// claudeManaged holds the settings of the user's organization.
	claudeManaged = "/etc/claude-code"
)
