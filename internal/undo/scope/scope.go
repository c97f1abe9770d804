// Package scope describes what a command is about to destroy. A snapshot uses
// it to decide which ignored files to keep, and undo to restore nothing else.
// It comes from the hook, so it is a claim: it can never lead outside the project.
package scope

// Scope holds absolute paths. Each stands for itself and everything below it.
type Scope struct {
	// Paths are removed or overwritten outright, ignored files included.
	Paths []string `json:"paths,omitempty"`
	// Unknown says that something else may be deleted too.
	Unknown bool `json:"unknown,omitempty"`
	// Reverts are where tracked files go back to the index or to a commit.
	Reverts []string `json:"reverts,omitempty"`
	// Cleans are where untracked files that are not ignored are deleted.
	Cleans []string `json:"cleans,omitempty"`
	// Refs are folders whose repository may lose branches, stashes or worktrees.
	Refs []string `json:"refs,omitempty"`
}

// Empty reports whether s names nothing.
func (s Scope) Empty() bool {
	return !s.Unknown && len(s.Paths)+len(s.Reverts)+len(s.Cleans)+len(s.Refs) == 0
}

// Add widens s by what another part of the same command touches.
func (s *Scope) Add(o Scope) {
	s.Paths = append(s.Paths, o.Paths...)
	s.Unknown = s.Unknown || o.Unknown
	s.Reverts = append(s.Reverts, o.Reverts...)
	s.Cleans = append(s.Cleans, o.Cleans...)
	s.Refs = append(s.Refs, o.Refs...)
}
