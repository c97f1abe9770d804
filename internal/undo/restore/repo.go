package restore

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"guard/internal/gitconfig"
	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
	"guard/internal/undo"
	"guard/internal/undo/tree"
	"guard/presets"
)

// repo is one work tree of a snapshot with its git folder: the project's, a submodule's or a linked one.
type repo struct {
	*planner
	*shared
	workTree, gitDir string

	// reverting says that the command put tracked files back here. direct says that it was aimed
	// at this repository, not at one around it.
	reverting, direct bool

	// What planRefs finds out.
	old, now refs
	oldHead  string // the commit then, or ""
	leftHead string // the commit at which the command left HEAD
	sameHead bool   // HEAD will be at oldHead once the plan is applied
	moved    bool   // the command moved HEAD, or reset it in place

	oldIndex, newIndex func() index
	left, committed    func() files
}

// shared is what the work trees of one repository have in common.
type shared struct {
	common string
	// losing says that branches and stashes that are gone come back.
	losing bool
	// final is each ref of the snapshot as the plan leaves it, once that is decided.
	final    map[string]string
	revived  []string
	liveRefs tree.Paths
	// newTables go on top of the stacks of reftables, and the mended stacks come back whole. Both are by git folder.
	newTables map[string]*newTable
	mended    map[string]bool
}

// findRepos finds the git folders that lie in the snapshot. A .git file that points elsewhere is only a file.
func (p *planner) findRepos(dotGits []string) {
	commons := map[string]*shared{}
	add := func(workTree, gitDir string) {
		if p.was(gitDir).Kind != tree.Dir || presets.Within(workTree, gitDir) ||
			slices.ContainsFunc(p.repos, func(r *repo) bool { return r.gitDir == gitDir || r.workTree == workTree }) {
			return
		}
		common := gitfile.CommonDir(gitDir)
		if p.was(common+"/HEAD").Kind == tree.None {
			common = gitDir
		}
		if commons[common] == nil {
			commons[common] = &shared{common: common, newTables: map[string]*newTable{}, mended: map[string]bool{}}
		}
		r := &repo{planner: p, shared: commons[common], workTree: workTree, gitDir: gitDir}
		r.oldIndex = sync.OnceValue(func() index { return parseIndex(p.oldText(gitDir + "/index")) })
		r.newIndex = sync.OnceValue(func() index { return parseIndex(p.present.text(gitDir + "/index")) })
		r.left = sync.OnceValue(func() files { return r.filesOf(r.leftHead) })
		r.committed = sync.OnceValue(func() files { return r.filesOf(r.oldHead) })
		p.repos = append(p.repos, r)
	}
	if p.snap.GitDir != "" {
		add(p.snap.WorkTree, p.snap.GitDir)
	}
	for _, path := range dotGits {
		if dir := filepath.Dir(path); p.was(path).Kind == tree.Dir {
			add(dir, path)
		} else if target := gitfile.Target(dir, p.oldText(path)); p.was(target+"/HEAD").Kind == tree.File {
			add(dir, target)
		}
	}
	for _, r := range p.repos {
		aims := func(path string) bool { return p.repoAt(path) == r }
		r.direct = slices.ContainsFunc(p.reverts, aims)
		r.reverting = r.direct || p.reverts.Covers(r.workTree)
		r.losing = r.losing || p.reach != touched || p.scope.Unknown || p.paths.Touches(r.common+"/refs") || p.paths.Has(r.common+"/packed-refs") ||
			p.paths.Touches(r.common+"/"+reftable.Dir) || slices.ContainsFunc(p.scope.Refs, aims) || p.cleaned(r.gitDir) && r.gitDir == r.common
	}
	// Of several work trees, the one that the command ran in knows what happened to their branches.
	if i := slices.IndexFunc(p.repos, func(r *repo) bool { return r.direct }); i > 0 {
		p.repos[0], p.repos[i] = p.repos[i], p.repos[0]
	}
}

func (p *planner) oldText(path string) string { return p.past.text(p.was(path)) }

// repoAt returns the innermost repository whose work tree holds path.
func (p *planner) repoAt(path string) (found *repo) {
	for _, r := range p.repos {
		if presets.Within(path, r.workTree) && (found == nil || len(r.workTree) > len(found.workTree)) {
			found = r
		}
	}
	return found
}

// owner returns the repository whose git folder holds path.
func (p *planner) owner(path string) (found *repo) {
	best := 0
	for _, r := range p.repos {
		for i, dir := range []string{r.common, r.gitDir} {
			// A folder that is shared belongs to the work tree whose own it is.
			if score := 2*len(dir) + i; presets.Within(path, dir) && score > best {
				found, best = r, score
			}
		}
	}
	return found
}

// asked reports whether the git folder is among the paths to restore.
func (r *repo) asked() bool { return len(r.only) == 0 || r.only.Touches(r.common) }

// name is the index's name for a path in the work tree.
func (r *repo) name(path string) string {
	name, _ := presets.Below(path, r.workTree)
	return name
}

// put plans to write a file in the git folder. With nil content it is the snapshot's version.
func (r *repo) put(path string, content []byte, step Step) {
	step.Path, step.Git, step.Content, step.Now, step.Want = path, true, content, r.present.find(path), r.was(path)
	if content != nil && step.Want.Kind != tree.File {
		step.Want = tree.Entry{Kind: tree.File, Perm: 0o644}
	}
	if step.locks {
		r.present.text(path) // remembered, for checkRefs
	}
	if step.Want.Kind != tree.None {
		r.add(step)
	}
}

// planFile decides about a change in the git folder. Refs and the index are decided by what they mean, elsewhere.
func (r *repo) planFile(c change) {
	own := presets.Within(c.path, r.gitDir)
	dir := r.common
	if own {
		dir = r.gitDir
	}
	name := strings.TrimPrefix(c.path[len(dir):], "/")
	first, _, _ := strings.Cut(name, "/")
	gone := func(dir string) bool { return r.present.find(dir+"/HEAD").Kind != tree.File }
	salvage := c.missing() && (r.salvages(c.path, c.was) || r.cleaned(c.path) || own && gone(dir) && (r.losing || r.paths.Covers(r.workTree)))
	step := Step{Path: c.path, Now: c.now, Want: c.was, Git: true}

	var want bool
	switch {
	case c.locked:
		want, step.loss = r.replaced(c.path), true
	case r.snap.Kind == undo.Undo && r.paths.Has(c.path): // it holds what an undo overwrote
		want = isState(first) && r.sameHead
	case (salvage || c.displaced && r.replaced(c.path)) && gone(dir):
		if want, step.loss = true, true; name == "HEAD" {
			step.Label = "the repository " + r.snap.Short(dir)
		}
	case r.old.tables != nil && r.now.tables != nil && (name == "HEAD" || name == "refs/heads"): // their text never changes
		want, step.loss = salvage || r.replaced(c.path), name == "HEAD"
	case name == "index" && own, name == "HEAD" && own:
	case first == "objects" || first == "lfs":
		// git itself packs and prunes objects, but what comes back may need them.
		damaged := !c.missing() && c.was.Kind == tree.File && c.now.Ref != c.was.Ref && !strings.HasPrefix(name, "objects/info/") && !strings.Contains(name, "multi-pack-index")
		want = c.missing() && (salvage || r.losing || r.reverting) || damaged && r.replaced(c.path)
		step.loss = name == "objects" || c.missing() && r.lacksHead()
		step.minor = !step.loss && !damaged
	case first == "refs" || name == "packed-refs":
		// An old file among the refs would be an old position. Only the frame comes back as it was.
		want, step.minor = salvage && (c.was.Kind == tree.Dir && strings.Count(name, "/") < 2), name != "refs"
	case first == reftable.Dir: // tables that cannot be read come back all together or not at all
		want = salvage && !r.mended[dir] && r.present.find(tablePath(dir, reftable.List)).Kind == tree.None
	case first == "logs":
		want, step.minor = salvage && c.was.Kind == tree.File && name != "logs/"+stashRef, true
	case first == "worktrees" || first == "modules":
		want = r.wantsOther(c, dir, salvage)
	case isState(first):
		want = own && r.resumes(salvage) && (c.missing() || first != "FETCH_HEAD")
		step.minor = name != "MERGE_HEAD" && name != "rebase-merge" && name != "rebase-apply"
		if !step.minor {
			step.Label = "the merge or rebase in progress"
		}
	case name == "config" && !c.missing():
		r.planConfig(c)
	case name == "shallow": // a fetch may have made it wrong
		want, step.Label = c.missing() && r.paths.Covers(c.path), r.snap.Short(c.path)
	case name == "index" || name == "HEAD": // another work tree's
	case strings.HasPrefix(name, "sharedindex."):
		want, step.minor = c.missing(), true
	default:
		want, step.loss = salvage || !c.missing() && r.replaced(c.path), isLoss(c)
		if c.was.Kind != tree.Dir {
			step.Label = r.snap.Short(c.path)
		}
	}
	if want {
		r.add(step)
		r.result.locked = r.result.locked || c.locked
	}
}

// resumes reports whether the state of a merge or rebase comes back. It can be taken up again only where it stood.
func (r *repo) resumes(salvage bool) bool {
	return r.sameHead && (salvage || r.reach == whole || r.direct && r.reverts.Covers(r.workTree))
}

// wantsOther decides about the git folder of a work tree that is not in the snapshot. It comes back whole or not at all.
func (r *repo) wantsOther(c change, top string, salvage bool) bool {
	if !c.missing() || !salvage && !r.losing {
		return false
	}
	for dir := c.path; dir != top; dir = filepath.Dir(dir) {
		if r.was(dir+"/HEAD").Kind == tree.File && filepath.Base(dir) != "logs" && !strings.Contains(dir[len(top):], "/refs/") {
			return r.present.find(dir+"/HEAD").Kind == tree.None
		}
	}
	return false
}

// isState reports whether a name in a git folder belongs to an operation in progress, or to the last one.
func isState(name string) bool {
	return name == "rebase-merge" || name == "rebase-apply" || name == "sequencer" || name != "HEAD" && name != "" && name == strings.ToUpper(name)
}

// planConfig brings back settings that are gone, and keeps those that were changed or added since.
func (r *repo) planConfig(c change) {
	text := r.present.text(c.path)
	old, _ := gitconfig.Parse([]byte(r.past.text(c.was)))
	now, err := gitconfig.Parse([]byte(text))
	all := r.replaced(c.path)
	step := Step{Label: r.snap.Short(c.path)}
	const always = "core.repositoryformatversion"
	if step.loss = len(now.All(always)) < len(old.All(always)); all && (err != nil || step.loss) {
		r.put(c.path, nil, step)
		return
	}
	merged := slices.Clone(now)
	for _, e := range old {
		if len(now.All(e.Key)) == 0 && r.restoresKey(e.Key, all) {
			merged, text = append(merged, e), strings.TrimSuffix(text, "\n")+"\n"+e.String()
		}
	}
	lacks := func(e gitconfig.Entry) bool { return !slices.Contains(merged.All(e.Key), e.Value) }
	switch {
	case err != nil || len(merged) == len(now):
	case len(merged) == len(old) && !slices.ContainsFunc(old, lacks):
		r.put(c.path, nil, step)
	default:
		r.put(c.path, []byte(text), step)
	}
}

// restoresKey reports whether a setting that is gone comes back. Those of a branch or a submodule go with it.
func (r *repo) restoresKey(key string, all bool) bool {
	switch section, name, _ := gitconfig.Split(key); section {
	case "branch":
		return slices.Contains(r.revived, "refs/heads/"+name)
	case "submodule":
		return all || slices.ContainsFunc(r.repos, func(sub *repo) bool {
			return sub.gitDir == r.gitDir+"/modules/"+name && r.paths.Covers(sub.workTree)
		})
	}
	return all || key == "core.worktree" && r.paths.Covers(r.workTree)
}
