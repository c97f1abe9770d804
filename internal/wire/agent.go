package wire

import "time"

// HookStarted tells the supervisor that the agent runs the hook, and returns what to tell the agent first.
const HookStarted Op[Session, string] = "started"

// Session is a conversation that begins.
type Session struct{ Resumed bool }

// Explain returns what the policy had to do with a failure, a paragraph for each cause.
const Explain Op[Failure, []string] = "explain"

// Failure is a tool call that seems to have gone wrong.
type Failure struct {
	Dir string
	// Command is the shell command, if it was one.
	Command string
	// Lines are those of its output that could name the cause.
	Lines []string
	// Took is how long it ran, or 0 if the agent does not say.
	Took time.Duration
}

// OpenLogin has the supervisor open the agent's login page in the user's browser.
const OpenLogin Op[string, Empty] = "login"

// PasteImage returns the PNG image on the user's clipboard.
const PasteImage Op[Empty, []byte] = "paste"

// TellLater makes a notice of what the agent cannot be told with the answer at hand.
const TellLater Op[string, Empty] = "tell"
