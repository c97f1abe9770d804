package wire

import "guard/internal/undo/scope"

// TakeSnapshot has the supervisor take a snapshot. It fails if what the scope names could not be kept.
const TakeSnapshot Op[Save, Saved] = "snapshot"

// Save asks for a snapshot.
type Save struct {
	// Cause is the command, or the start of the prompt.
	Cause string
	// Prompt marks a new prompt, which has no scope.
	Prompt bool
	Scope  scope.Scope
}

// Saved is a snapshot that was taken.
type Saved struct {
	// ID is empty if the project has nothing in it.
	ID string
	// Note says what the snapshot leaves out, if anything.
	Note string
}
