package restore

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/gitfile"
	"guard/internal/undo/tree"
	"guard/presets"
	"guard/presets/armed"
)

// disarm keeps a restore from bringing back what the agent planted. The seal takes such a file out at once, but a
// snapshot can catch it first. What was there when the run began is the user's, and so is what is there now.
func (p *planner) disarm() {
	if p.Armed || len(p.snap.Baseline) == 0 {
		return
	}
	named := p.namedByConfig()
	for _, path := range slices.Sorted(maps.Keys(p.steps)) {
		step, base := p.steps[path], p.past.find(p.snap.Baseline, path)
		if step.Want.Kind != tree.File && step.Want.Kind != tree.Symlink ||
			step.Content == nil && base.Kind == step.Want.Kind && base.Ref == step.Want.Ref && base.Perm == step.Want.Perm {
			continue
		}
		file, ok := p.armedKind(step, named)
		if !ok || p.isOwnPointer(step, file) {
			continue
		}
		planted := p.planted(step, file, base)
		if len(planted) == 0 {
			continue
		}
		p.note("%s comes back without what was added to it during the run, because %s. `guard undo show --armed %s` shows it, and `guard undo --armed %[3]s` restores it.",
			p.snap.Short(path), file.Reason, p.snap.ID)
		if merged, ok := file.Merge(p.content(step), []byte(p.past.text(base)), planted); ok && step.Want.Kind == tree.File {
			step.Content = append([]byte{}, merged...)
		} else {
			step.Want, step.Content = base, nil
		}
		p.steps[path] = step
		if step.Content != nil && string(step.Content) == p.present.text(path) ||
			step.Content == nil && (step.Now.Kind != tree.None || base.Kind == tree.None || base.Kind == tree.Dir) {
			delete(p.steps, path)
		}
	}
}

func (p *planner) content(step Step) []byte {
	if step.Content != nil {
		return step.Content
	}
	return []byte(p.past.text(step.Want))
}

// planted returns the keys of the parts that would run and are not the user's. A part with no key gives "".
func (p *planner) planted(step Step, file armed.File, base tree.Entry) (keys []string) {
	content := p.content(step)
	if step.Want.Kind == tree.Symlink || len(content) == 0 && step.Want.Size > 0 {
		return []string{""} // there is no telling what it runs
	}
	var trusted []armed.Part
	// git passes over a hook that is not executable.
	if base.Kind == tree.File && (file.Format != armed.Script || step.Want.Perm&^base.Perm&0o111 == 0) {
		trusted = file.Parts([]byte(p.past.text(base)))
	}
	if step.Now.Kind == tree.File && file.Format != armed.Script {
		trusted = append(trusted, file.Parts([]byte(p.present.text(step.Path)))...)
	}
	for _, part := range file.Parts(content) {
		if !slices.Contains(trusted, part) {
			keys = append(keys, part.Key)
		}
	}
	return keys
}

// armedKind says what would run the file that a step writes.
func (p *planner) armedKind(step Step, named map[string]armed.File) (armed.File, bool) {
	path, link := step.Path, step.Want.Kind == tree.Symlink
	for place, file := range named {
		if presets.Within(strings.ToLower(path), place) || link && presets.Within(place, strings.ToLower(path)) {
			return file, true
		}
	}
	file, ok := armed.Match(path, p.dirs.Home)
	r := p.owner(path)
	if !ok && r != nil { // a git folder can have any name
		file, ok = armed.Match("/.git"+strings.TrimPrefix(path, r.common), "")
	}
	if ok || !link {
		return file, ok
	}
	// A link can stand in for a folder of armed files.
	if r != nil {
		return armed.Hook, true
	}
	for _, file := range armed.InFolder {
		if first, _, deep := strings.Cut(file.Pattern, "/"); deep && strings.Contains(strings.ToLower(path)+"/", "/"+first+"/") {
			return file, true
		}
	}
	return armed.File{}, false
}

// namedByConfig returns, in lower case, the hook folders and included files that the user's config names.
func (p *planner) namedByConfig() map[string]armed.File {
	named := map[string]armed.File{}
	var read func(file, workTree string)
	read = func(file, workTree string) {
		text := p.past.text(p.past.find(p.snap.Baseline, file))
		if text == "" {
			text = p.present.text(presets.Real(file))
		}
		config, _ := gitconfig.Parse([]byte(text))
		for _, e := range config {
			if e.Key == "core.hookspath" && e.Value != "" {
				for _, hook := range armed.HooksIn(filepath.Clean(e.Path(workTree, p.dirs.Home))) {
					named[strings.ToLower(hook)] = armed.Hook
				}
			} else if included := filepath.Clean(e.Path(filepath.Dir(file), p.dirs.Home)); e.IsInclude() && named[strings.ToLower(included)].Pattern == "" {
				named[strings.ToLower(included)] = armed.Config
				read(included, workTree)
			}
		}
	}
	for _, r := range p.repos {
		for _, file := range []string{p.dirs.Home + "/.gitconfig", p.dirs.Home + "/.config/git/config", r.common + "/config"} {
			read(file, r.workTree)
		}
	}
	return named
}

// isOwnPointer reports whether a step writes one of the files that tie a worktree or submodule to a git folder
// in the snapshot, whose hooks and config get their own check.
func (p *planner) isOwnPointer(step Step, file armed.File) bool {
	if file.Format != armed.GitPointer || step.Want.Kind != tree.File {
		return false
	}
	dir, text := filepath.Dir(step.Path), string(p.content(step))
	if filepath.Base(step.Path) == "commondir" {
		return text == "../..\n" && gitfile.CommonDir(dir) != dir
	}
	target := gitfile.Target(dir, text)
	return !strings.Contains(strings.TrimLeft(strings.TrimPrefix(text, "gitdir: "), "./"), "..") && p.was(target).Kind == tree.Dir &&
		slices.ContainsFunc(p.repos, func(r *repo) bool {
			known := r.gitDir == p.snap.GitDir || filepath.Base(r.common) == ".git"
			return known && (presets.Within(target, r.common+"/worktrees") || presets.Within(target, r.common+"/modules"))
		})
}
