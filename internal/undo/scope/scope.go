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
	// Source says that they are taken from a commit that HEAD does not move to, as by `git checkout v1 -- src`.
	Source bool `json:"source,omitempty"`
	// Resets counts the runs of `git reset`, which can move a branch. Undo rewinds no more moves than that.
	Resets int `json:"resets,omitempty"`
	// Switches says that HEAD may go to another branch or commit, as by `git switch -f` or `git rebase --abort`.
	Switches bool `json:"switches,omitempty"`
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
	s.Source, s.Resets, s.Switches = s.Source || o.Source, s.Resets+o.Resets, s.Switches || o.Switches
	s.Cleans = append(s.Cleans, o.Cleans...)
	s.Refs = append(s.Refs, o.Refs...)
}
