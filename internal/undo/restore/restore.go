// Package restore brings back what a snapshot holds and the project has lost.
//
// It compares the two, plans the steps, saves what they would overwrite, and
// applies them. It runs outside any sandbox, so it trusts neither the project
// nor the contents of a snapshot, which the agent chose: it runs nothing, follows
// no symlink, writes only below the snapshot's roots, and arms nothing.
package restore

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/tree"
	"guard/presets"
)

// Options widen or narrow a restore.
type Options struct {
	// All restores the whole of a snapshot that was taken for one command.
	All bool
	// Only, if set, restores all of these absolute paths and nothing else.
	Only []string
	// Armed also restores files that would run by themselves and were not there when the run began.
	Armed bool
}

// Step is one change to the project.
type Step struct {
	Path string
	// Now is what is there. Want is what will be, and is zero for a removal.
	Now, Want tree.Entry
	// Content, if not nil, is written instead of the file that Want names.
	Content []byte
	// Label names a step in a git folder for people: "branch main". Most have none.
	Label string
	// Git marks a step in a git folder.
	Git bool
	// loss marks a step that brings back something gone, rather than an older version.
	loss bool
	// checkedOut marks a folder whose place is taken by a file that the command checked out.
	checkedOut bool
	// minor marks one that is no reason to restore anything by itself.
	minor bool
	// locks marks a file of refs. It is written under git's lock, and only if git has not changed it since the plan.
	locks bool
}

// Plan is what restoring a snapshot would do.
type Plan struct {
	Snapshot *undo.Snapshot
	// Steps are sorted by path.
	Steps []Step
	// Notes tell what is left as it is, and why.
	Notes []string
	// Others counts files that differ from the snapshot, but not through its command.
	Others int

	options Options
	reach   reach
	// locked says that some folder has to get its mode back before the rest can be seen.
	locked bool
}

// Recovers reports whether the plan brings back something that is gone, and not just older versions.
func (p *Plan) Recovers() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.loss })
}

// Configs returns the folders whose git configuration the plan may write. Any folder can come to be a git folder.
func (p *Plan) Configs() (dirs []string) {
	for _, step := range p.Steps {
		if dir, name := filepath.Split(step.Path); strings.EqualFold(name, "config") && step.Want.Kind == tree.File {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	if gitDir := p.Snapshot.GitDir; p.locked && gitDir != "" && !slices.Contains(dirs, gitfile.CommonDir(gitDir)) { // more steps will show
		dirs = append(dirs, gitfile.CommonDir(gitDir))
	}
	return dirs
}

// Restorer works on one project, whose store it must have to itself for Apply.
type Restorer struct {
	store   *undo.Store
	dirs    presets.Dirs
	past    past
	present present
}

// New returns a Restorer. It remembers what it sees, so it is good for one Apply.
func New(store *undo.Store, dirs presets.Dirs) *Restorer {
	return &Restorer{store: store, dirs: dirs, past: newPast(store.Packs), present: newPresent()}
}

// Last plans the restore of the newest snapshot that was taken before something was lost. It returns nil if there is none.
//
// Ordinary edits are no loss, or the timer's snapshots would hide the one before a deletion. But a program can also
// destroy a file by writing over it, so if the newest run that changed anything lost nothing, its last change counts.
func (r *Restorer) Last(list []*undo.Snapshot, o Options) (*Plan, error) {
	var edited *Plan
	undone := map[string]bool{}
	for i, snap := range list {
		if snap.Kind == undo.Undo {
			undone[snap.Undoes] = true
			continue
		}
		plan, err := r.planAsTaken(snap, o)
		if err != nil {
			return nil, err
		}
		scoped := snap.Kind == undo.Save
		if scoped && !undone[snap.ID] && len(plan.Steps) > 0 && !r.wiped(snap) {
			return plan, nil
		}
		if scoped { // something unseen may have struck after the command
			if plan, err = r.plan(snap, o, missingToo); err != nil {
				return nil, err
			}
		}
		if plan.Recovers() {
			return plan, r.addRestOfDeletion(plan, list[i:])
		}
		if edited == nil && len(undone) == 0 && (len(plan.Steps) > 0 || !scoped && len(plan.Notes) > 0) {
			edited = plan
		}
		if edited != nil && snap.Kind == undo.Start {
			break
		}
	}
	return edited, nil
}

// addRestOfDeletion is for a snapshot, the first of list, that the timer took while files were going.
// What had gone by then is in the one before.
func (r *Restorer) addRestOfDeletion(plan *Plan, list []*undo.Snapshot) error {
	for ; len(list) > 1 && list[0].MidDeletion && list[1].Kind != undo.Undo; list = list[1:] {
		earlier, err := r.planAsTaken(list[1], plan.options)
		if err != nil {
			return err
		}
		planned := map[string]bool{}
		for _, step := range plan.Steps {
			planned[step.Path] = true
		}
		for _, step := range earlier.Steps {
			if step.Now.Kind == tree.None && !planned[step.Path] {
				plan.Steps = append(plan.Steps, step)
			}
		}
		slices.SortFunc(plan.Steps, func(a, b Step) int { return strings.Compare(a.Path, b.Path) })
	}
	return nil
}

// Apply carries out a plan. It returns the snapshot of what it overwrote, if it overwrote anything.
// A step that fails does not stop the others.
func (r *Restorer) Apply(ctx context.Context, plan *Plan) (*undo.Snapshot, error) {
	snap := plan.Snapshot
	if err := r.unlock(plan); err != nil || len(plan.Steps) == 0 {
		return nil, err
	}
	if err := r.verify(plan); err != nil {
		return nil, err
	}
	req := undo.Request{Kind: undo.Undo, Cause: "guard undo " + snap.ID, Undoes: snap.ID}
	for _, step := range plan.Steps {
		if step.Now.Kind == tree.File || step.Now.Kind == tree.Symlink {
			req.Scope.Paths = append(req.Scope.Paths, step.Path)
		}
	}
	project := undo.Project{Dir: snap.Roots[0].Path, Dirs: r.dirs, Repo: presets.Repo{WorkTree: snap.WorkTree, GitDir: snap.GitDir}}
	if len(snap.Roots) > 1 {
		project.Repo.CommonDir = snap.Roots[1].Path
	}
	before, err := r.store.Take(ctx, project, req)
	overwrites := len(req.Scope.Paths) > 0
	if err != nil && overwrites { // with nothing to overwrite, a full disk need not stand in the way
		return nil, fmt.Errorf("nothing was restored: %w", err)
	}
	w := writer{Restorer: r, plan: plan, before: before}
	if err = w.run(); !overwrites {
		before = nil
	}
	return before, err
}

// unlock gives folders that were made unreadable their modes back, and plans again with what they hid.
func (r *Restorer) unlock(plan *Plan) error {
	for plan.locked {
		modes := *plan
		modes.Steps = slices.DeleteFunc(slices.Clone(plan.Steps), func(s Step) bool { return s.Want.Kind != tree.Dir || s.Now.Kind != tree.Dir })
		if err := (&writer{Restorer: r, plan: &modes}).run(); err != nil || len(modes.Steps) == 0 {
			return err
		}
		r.present = newPresent()
		next, err := r.plan(plan.Snapshot, plan.options, plan.reach)
		if err != nil {
			return err
		}
		// A file system that ignores chmod must not keep this going.
		next.locked = next.locked && !slices.EqualFunc(next.Steps, plan.Steps, func(a, b Step) bool { return a.Path == b.Path })
		*plan = *next
	}
	return nil
}

// verify finds a damaged store, or a lock of git's, before anything is written.
func (r *Restorer) verify(plan *Plan) error {
	marker := tree.NewMarker(r.store.Packs)
	for _, step := range plan.Steps {
		if lock := step.Path + lockSuffix; step.locks && r.present.find(lock).Kind != tree.None {
			return hint.Errorf("Try again when git has finished. If it has crashed, remove that file.", "nothing was restored: git has locked %s", hint.Line(plan.Snapshot.Short(lock)))
		}
		if step.Content == nil && (step.Want.Kind == tree.File || step.Want.Kind == tree.Symlink) {
			if err := marker.Mark(step.Want); err != nil {
				return fmt.Errorf("nothing was restored: %s: %w", plan.Snapshot.Short(step.Path), err)
			}
		}
	}
	return nil
}
