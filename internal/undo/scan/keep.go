package scan

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"guard/internal/gitfile"
	"guard/internal/nofollow"
	"guard/internal/undo/ignore"
	"guard/internal/undo/tree"
	"guard/presets"
	"guard/presets/secret"
)

// place is a folder, with what the folders above it imply.
type place struct {
	path  string
	depth int
	// rules and tracked read their files when first asked: an unchanged project may need neither.
	rules    func() *ignore.Rules
	tracked  func() tree.Paths
	workTree string

	newRules bool // an ignore file has changed since the last scan
	git      bool // in a git folder
	ignored  bool
	build    bool // in an ignored dependency or build folder
	doomed   bool // the command removes all of it
}

func (p *place) join(name string) string { return tree.Join(p.path, name) }

// indexName is the name that the index has for a path in p.
func (p *place) indexName(path string) string { return strings.TrimPrefix(path[len(p.workTree):], "/") }

// looseObjects reports whether p is named like a folder of git's loose objects.
func (p *place) looseObjects() bool {
	return p.git && len(filepath.Base(p.path)) == 2 && filepath.Base(filepath.Dir(p.path)) == "objects" && !strings.Contains(p.path, "/refs/")
}

// replacesFiles reports whether p is where git merges files into a new one, and then removes them.
func (p *place) replacesFiles() bool {
	return p.git && (strings.HasSuffix(p.path, "/objects/pack") || strings.HasSuffix(p.path, "/reftable"))
}

// onlyBuilt reports whether p holds nothing but what a tool made.
func (p *place) onlyBuilt() bool { return p.build && p.ignored && !p.tracks() }

// tracks reports whether the index names p, as it does a submodule, or something in it.
func (p *place) tracks() bool {
	tracked, name := p.tracked(), p.indexName(p.path)
	return tracked.Has(name) || tracked.Below(name)
}

// rebuildable reports whether an ignored folder of this name is, by convention, made by a tool.
func rebuildable(name string) bool {
	switch name {
	case "node_modules", "bower_components", ".pnpm-store", ".yarn", "vendor", "deps", "Pods", "Carthage", ".bundle",
		".venv", "venv", "site-packages", ".tox", ".nox", ".eggs", ".direnv", ".pixi", ".gradle", ".dart_tool",
		"build", "_build", ".build", "dist", "dist-newstyle", "target", "out", "obj", "DerivedData", "coverage", "htmlcov",
		".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".stack-work", "zig-out", ".zig-cache",
		".cache", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache":
		return true
	}
	return strings.HasPrefix(name, "cmake-build-") || strings.HasSuffix(name, ".egg-info")
}

// top is the place where a scan begins. Below a repository's root, it takes up the ignore files above.
func (s *Scanner) top(path string, isGitDir bool) place {
	at := place{path: path, workTree: path, git: isGitDir, doomed: s.paths.Covers(path),
		rules: func() *ignore.Rules { return nil }, tracked: func() tree.Paths { return nil }}
	below, ok := presets.Below(path, s.WorkTree)
	if isGitDir || s.WorkTree == "" || !ok {
		return at
	}
	at.path = s.WorkTree
	s.useRepo(&at, s.GitDir)
	for name := range strings.SplitSeq(below, "/") {
		at.addRules(at.join(".gitignore"))
		if at.rules().Match(at.path, name, true) {
			// To git the whole project is ignored. To its user it is a folder of its own.
			at.rules = func() *ignore.Rules { return nil }
		}
		at.path = at.join(name)
	}
	at.newRules = true
	return at
}

// enter updates a place with what its own listing shows.
func (s *Scanner) enter(at *place, dir nofollow.Dir, names []nofollow.Name) {
	has := func(name string) bool {
		_, ok := slices.BinarySearchFunc(names, name, func(n nofollow.Name, name string) int { return strings.Compare(n.Name, name) })
		return ok
	}
	if at.git {
		return
	}
	if has(".git") {
		gitDir := at.join(".git")
		if text, err := dir.ReadFile(".git", maxText); err == nil {
			gitDir = gitfile.Target(at.path, text)
		}
		if !at.ignored || s.isOwn(at, gitDir) || s.repos.Has(at.path) || s.repos.Below(at.path) {
			at.newRules = at.newRules || s.changed(dir, ".git/info/exclude")
			s.useRepo(at, gitDir)
		}
	}
	if has(".gitignore") && !at.ignored {
		at.addRules(at.join(".gitignore"))
		at.newRules = at.newRules || s.changed(dir, ".gitignore")
	}
	if at.depth > 0 && (has("pyvenv.cfg") || has("CACHEDIR.TAG")) {
		at.build = true
	}
}

// isOwn reports whether a work tree is a submodule or a linked worktree of the project. The rule that
// keeps its folder out of `git status` says nothing about the files in it.
func (s *Scanner) isOwn(at *place, gitDir string) bool {
	return s.GitDir != "" && gitfile.CommonDir(gitDir) == gitfile.CommonDir(s.GitDir) || at.tracked().Has(at.indexName(at.path))
}

func (s *Scanner) changed(dir nofollow.Dir, name string) bool {
	var st nofollow.Stat
	return dir.Lstat(name, &st) == nil && !tree.FromStat(name, &st).SettledBy(s.Since)
}

// useRepo starts afresh at the root of a work tree. A git folder elsewhere only says what to keep: none of it is stored.
func (s *Scanner) useRepo(at *place, gitDir string) {
	common := gitfile.CommonDir(gitDir)
	at.workTree, at.ignored, at.build = at.path, false, false
	at.rules = func() *ignore.Rules { return nil }
	at.addRules(common + "/info/exclude")
	at.tracked = sync.OnceValue(func() tree.Paths { return readIndex(gitDir) })
}

func (p *place) addRules(file string) {
	outer, dir := p.rules, p.path
	p.rules = sync.OnceValue(func() *ignore.Rules {
		text, _ := nofollow.ReadFile(file, maxText) // unreadable rules ignore nothing
		return outer().With(dir, text)
	})
}

// readIndex returns the tracked paths. With a split index it may return a few that no longer are.
func readIndex(gitDir string) tree.Paths {
	dir, err := nofollow.Open(gitDir)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.List()
	var tracked []string
	room := int64(maxIndex)
	for _, name := range names {
		if name.Name == "index" || strings.HasPrefix(name.Name, "sharedindex.") {
			data, _ := dir.ReadFile(name.Name, room)
			room -= int64(len(data))
			index, _ := gitfile.ParseIndex(data)
			tracked = slices.Grow(tracked, len(index.Entries))
			for _, e := range index.Entries {
				tracked = append(tracked, e.Name)
			}
		}
	}
	slices.Sort(tracked)
	return tracked
}

// keepFile decides about anything but a folder.
func (s *Scanner) keepFile(at *place, name string) (flags tree.Flags, keep bool) {
	if at.git { // a restored lock would stop git
		return 0, !strings.HasSuffix(name, ".lock") && name != "gc.pid" && !strings.HasPrefix(name, "tmp_obj_") && !strings.HasPrefix(name, "tmp_pack_")
	}
	if !at.ignored && (name == ".git" || !at.rules().Match(at.path, name, false)) {
		return 0, true
	}
	path := at.join(name)
	if secret.IsFile(path) || at.tracked().Has(at.indexName(path)) {
		return tree.Ignored, true
	}
	// A checkout can overwrite an ignored file, so it counts as an unknown target.
	atRisk := at.doomed || s.Scope.Unknown || s.reverts.Covers(path)
	return tree.Ignored | tree.Extra, atRisk && !at.build || s.paths.Has(path)
}

// keepFolder decides whether to enter a folder. An ignored one is still searched for secret and tracked files.
func (s *Scanner) keepFolder(parent *place, name string) (at place, keep bool) {
	at = *parent
	at.path, at.depth = parent.join(name), parent.depth+1
	at.doomed = at.doomed || s.paths.Has(at.path)
	switch {
	case slices.Contains(s.Skip, at.path):
		return at, false
	case at.git:
		return at, true
	case name == ".git":
		at.git = true
		return at, !at.ignored || at.doomed && !at.build
	}
	at.ignored = at.ignored || at.rules().Match(parent.path, name, true)
	if !at.ignored {
		return at, true
	}
	if at.build = at.build || rebuildable(name); !parent.build {
		return at, true
	}
	return at, at.tracks() || s.paths.Below(at.path) || s.repos.Has(at.path) || s.repos.Below(at.path)
}

// needed reports whether the command puts something in the folder at risk.
func (s *Scanner) needed(at *place, path string) bool {
	if at.git {
		return at.doomed || s.paths.Below(path) || len(s.reverts)+len(s.Scope.Refs) > 0
	}
	return at.doomed && !at.build || s.paths.Below(path) || s.reverts.Touches(path) || s.cleans.Touches(path)
}

// neededFile reports whether the command must not run unless this file is saved.
func (s *Scanner) neededFile(at *place, path string, flags tree.Flags) bool {
	switch {
	case at.doomed || s.paths.Has(path):
		return !at.build || flags&tree.Extra == 0
	case at.git: // no discard deletes an object, and a pack can be huge
		return len(s.reverts)+len(s.Scope.Refs) > 0 && !strings.Contains(filepath.Dir(path), "/objects/")
	case s.reverts.Covers(path) && at.tracked().Has(at.indexName(path)):
		return true
	}
	return flags&tree.Ignored == 0 && s.cleans.Covers(path) && !at.tracked().Has(at.indexName(path))
}
