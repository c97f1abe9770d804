// Package undo keeps snapshots of a project, outside every sandbox.
//
// A store is a folder that only its user can read:
//
//	format      the format's version; also the lock
//	packs/      contents and listings, by hash
//	snapshots/  one record each, named by time and id
//	head        the newest snapshot again: a cache, which may be lost
//	checked     when expired snapshots were last looked for
//
// Contents are written before the record that needs them, and each file gets its
// name in one step, so the store is whole whenever its writer is killed. Only age
// removes a snapshot: no number of new ones pushes an old one out.
//
// The package trusts the store, and nothing in the project.
package undo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"guard/internal/undo/pack"
	"guard/internal/undo/scan"
	"guard/internal/undo/scope"
	"guard/internal/undo/tree"
	"guard/presets"
)

// Kind says what led to a snapshot.
type Kind string

// The kinds of snapshot.
const (
	Start  Kind = "start"
	Prompt Kind = "prompt"
	Timer  Kind = "timer"
	Save   Kind = "save" // before a command that destroys something
	Undo   Kind = "undo" // before an undo overwrites something
)

// Snapshot is the record of one state of a project.
type Snapshot struct {
	ID string `json:"id"`
	// Time is when the reading began.
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	// Cause may come from the agent: escape it before showing it.
	Cause string      `json:"cause"`
	Scope scope.Scope `json:"scope,omitzero"`
	// Undoes is the snapshot that was about to be restored.
	Undoes string `json:"undoes,omitempty"`
	// Roots are the project's folder and, if it lies elsewhere, its git folder.
	Roots []Root `json:"roots"`
	// WorkTree and GitDir are the project's repository, if it had one.
	WorkTree string `json:"workTree,omitempty"`
	GitDir   string `json:"gitDir,omitempty"`
	// Baseline is the project as the run found it: what is armed in it is the user's own.
	Baseline []Root `json:"baseline,omitempty"`
	// MidDeletion says that the timer took it just as files were being deleted.
	MidDeletion bool `json:"midDeletion,omitempty"`
	// Added is how many bytes the store grew by.
	Added   int64           `json:"added"`
	Omitted []scan.Omission `json:"omitted,omitempty"`
}

// Root is a stored folder.
type Root struct {
	Path string   `json:"path"`
	Perm uint16   `json:"mode"`
	Size int64    `json:"size"`
	Ref  pack.Ref `json:"tree"`
}

// Entry returns r as a folder's entry.
func (r Root) Entry() tree.Entry {
	return tree.Entry{Kind: tree.Dir, Perm: r.Perm, Size: r.Size, Ref: r.Ref}
}

// Size is that of all the files in s.
func (s *Snapshot) Size() (n int64) {
	for _, root := range s.Roots {
		n += root.Size
	}
	return n
}

// Lacks reports whether s leaves something out for that reason.
func (s *Snapshot) Lacks(why scan.Reason) bool {
	return slices.ContainsFunc(s.Omitted, func(o scan.Omission) bool { return o.Reason == why })
}

// Gaps says in one line what s lacks, or nothing if it is whole.
func (s *Snapshot) Gaps() string {
	if len(s.Omitted) == 0 {
		return ""
	}
	var named []string
	for _, o := range s.Omitted[:min(len(s.Omitted), 3)] {
		named = append(named, fmt.Sprintf("%s (%s)", s.Short(o.Path), o.Reason))
	}
	if len(s.Omitted) > len(named) {
		named = append(named, "and more")
	}
	return fmt.Sprintf("snapshot %s leaves out %s", s.ID, strings.Join(named, ", "))
}

// Short writes a path in the project from the project's folder.
func (s *Snapshot) Short(path string) string {
	if len(s.Roots) == 0 {
		return path
	} else if path == s.Roots[0].Path {
		return "."
	}
	name, _ := presets.Below(path, s.Roots[0].Path)
	return name
}

// Bytes writes a size for people.
func Bytes(n int64) string {
	size, unit := float64(n), 0
	for ; size >= 999.95 && unit < 4; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.*f %s", min(unit, 1), size, [...]string{"B", "kB", "MB", "GB", "TB"}[unit])
}
