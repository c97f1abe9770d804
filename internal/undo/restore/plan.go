package restore

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/scope"
	"guard/internal/undo/tree"
)

// reach is how much of a snapshot a plan may restore.
type reach int

const (
	touched    reach = iota // what its command touched
	missingToo              // that, and whatever is missing
	whole
)

type planner struct {
	*Restorer
	Options
	result *Plan
	snap   *undo.Snapshot
	scope  scope.Scope
	reach  reach

	only, paths, reverts, cleans tree.Paths
	repos                        []*repo
	steps                        map[string]Step
}

// Plan works out how to restore a snapshot. It changes nothing.
func (r *Restorer) Plan(snap *undo.Snapshot, o Options) (*Plan, error) {
	for _, path := range o.Only {
		if r.past.find(snap.Roots, path).Kind == tree.None {
			return nil, hint.Errorf("`guard undo last PATH` finds the newest snapshot that does.", "snapshot %s does not hold %s", snap.ID, hint.Line(snap.Short(path)))
		}
	}
	return r.planAsTaken(snap, o)
}

// planAsTaken restores as much as the kind of snapshot calls for.
func (r *Restorer) planAsTaken(snap *undo.Snapshot, o Options) (*Plan, error) {
	switch {
	case snap.Kind != undo.Save && snap.Kind != undo.Undo:
		return r.plan(snap, o, whole)
	case r.wiped(snap): // part of a project is of no use
		return r.plan(snap, o, missingToo)
	}
	return r.plan(snap, o, touched)
}

func (r *Restorer) plan(snap *undo.Snapshot, o Options, reach reach) (*Plan, error) {
	d, err := r.compare(snap)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", snap.ID, err)
	}
	if o.All || len(o.Only) > 0 {
		reach = whole
	}
	p := &planner{
		Restorer: r, Options: o, result: &Plan{Snapshot: snap, options: o, reach: reach}, snap: snap, scope: snap.Scope, reach: reach, steps: map[string]Step{},
		only: tree.NewPaths(o.Only), paths: tree.NewPaths(snap.Scope.Paths),
		reverts: tree.NewPaths(snap.Scope.Reverts), cleans: tree.NewPaths(snap.Scope.Cleans),
	}
	p.findRepos(d.dotGits)
	for _, repo := range p.repos {
		repo.planRefs()
	}
	for _, c := range d.changes {
		if repo := p.owner(c.path); repo != nil {
			repo.planFile(c)
		} else if p.wants(c) {
			p.add(Step{Path: c.path, Now: c.now, Want: c.was, loss: isLoss(c) && !p.removedByGit(c)})
			p.result.locked = p.result.locked || c.locked
		} else if c.was.Kind != tree.Dir && c.was.Flags&tree.Extra == 0 && len(p.only) == 0 {
			p.result.Others++
		}
	}
	for _, repo := range p.repos {
		repo.planTables()
		repo.planRemovals()
		repo.planIndex()
	}
	p.disarm()
	p.finish(d.changes)
	return p.result, nil
}

func isLoss(c change) bool {
	emptied := c.now.Kind == tree.File && c.now.Size == 0 && c.was.Size > 0
	return c.locked || c.was.Kind != tree.Dir && c.was.Flags&tree.Extra == 0 && (c.missing() || c.displaced || emptied)
}

// removedByGit reports whether a file went by way of a switch, pull or `git mv`, and git still has it.
func (p *planner) removedByGit(c change) bool {
	r := p.repoAt(filepath.Dir(c.path))
	if r == nil || !c.missing() || r.oldHead == "" || !r.newIndex().valid || r.newIndex().Split || len(p.only) > 0 {
		return false
	}
	name := r.name(c.path)
	return r.newIndex().byName[name] == nil && r.wasBlob(r.committed()[name], c.was)
}

// covers reports whether a path is among those to restore.
func (p *planner) covers(path string) bool { return len(p.only) == 0 || p.only.Covers(path) }

func (p *planner) add(step Step) {
	if p.covers(step.Path) {
		p.steps[step.Path] = step
	}
}

func (p *planner) note(format string, args ...any) {
	p.result.Notes = append(p.result.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) was(path string) tree.Entry { return p.past.find(p.snap.Roots, path) }

// salvages reports whether a path comes back for no other reason than that it is missing.
func (p *planner) salvages(path string, was tree.Entry) bool {
	return p.reach == whole || p.reach == missingToo && was.Flags&tree.Extra == 0 || p.scope.Unknown || p.paths.Covers(path)
}

// wants decides about a change outside the git folders.
func (p *planner) wants(c change) bool {
	if c.missing() && (p.salvages(c.path, c.was) || p.cleaned(c.path)) || p.replaced(c.path) {
		return true
	}
	repo := p.repoAt(filepath.Dir(c.path))
	return repo != nil && p.reverts.Covers(c.path) && repo.reverted(c)
}

// replaced reports whether a changed file comes back whoever changed it. In a folder where some file survived, the
// command picked its victims, as `find -delete` does, and a file that is still there was changed by someone else.
func (p *planner) replaced(path string) bool {
	if p.reach == whole || p.paths.Has(path) && p.was(path).Kind != tree.Dir {
		return true
	}
	for dir := path; len(p.paths) > 0 && dir != "/"; dir = filepath.Dir(dir) {
		if p.paths.Has(dir) && !p.present.compared[stored{dir, p.was(dir).Ref}].untouched {
			return true
		}
	}
	return false
}

// cleaned reports whether `git clean` could have taken a path.
func (p *planner) cleaned(path string) bool {
	for dir := path; len(p.cleans) > 0 && dir != "/"; dir = filepath.Dir(dir) {
		if p.cleans.Has(dir) {
			repo := p.repoAt(dir)
			if repo == nil {
				return true
			}
			_, tracked := repo.oldIndex().byName[repo.name(path)]
			return !tracked && path != repo.workTree+"/.git" && p.owner(path) != repo
		}
	}
	return false
}

// finish adds the folders that the steps need, and sorts.
func (p *planner) finish(changes []change) {
	needed, major := tree.NewPaths(slices.Collect(maps.Keys(p.steps))), false
	for _, step := range p.steps {
		major = major || !step.minor
	}
	if !major {
		return
	}
	for _, c := range changes {
		if _, has := p.steps[c.path]; !has && c.was.Kind == tree.Dir && c.now.Kind != tree.Dir && needed.Below(c.path) {
			p.steps[c.path] = Step{Path: c.path, Now: c.now, Want: c.was, Git: p.owner(c.path) != nil}
		}
	}
	p.result.Steps = slices.SortedFunc(maps.Values(p.steps), func(a, b Step) int { return strings.Compare(a.Path, b.Path) })
}
