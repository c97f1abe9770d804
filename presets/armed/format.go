package armed

// Format says how to find the parts of a file that run.
type Format uint8

// The formats.
const (
	// Script runs as a whole.
	Script Format = iota
	// Frozen must stay as it is: removing it is a change too.
	Frozen
	// Session is a Script that the agent writes for itself while it runs.
	Session
	// Prompt is instructions for a model, which run nothing unless they bring hooks or shell snippets.
	Prompt
	GitConfig
	// GitPointer holds the path of a git folder.
	GitPointer
	RebaseTodo
	CodexConfig

	// The rest are JSON, with or without comments.

	AgentSettings
	ClaudeState
	Servers
	EditorSettings
	EditorTasks
	Workspace
	DevContainer
)
