package undo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/undo/scope"
	"guard/presets"
)

// Project is what snapshots cover. Its paths have no symlinks in them.
type Project struct {
	Dir  string
	Repo presets.Repo
	Dirs presets.Dirs
}

// ProjectOf returns the project of a policy. Below a repository's root it is
// the whole work tree if a command could change that, as any can when not confined.
func ProjectOf(p *presets.Policy, confined bool) Project {
	dir := p.Project
	if top := p.Repo.WorkTree; top != "" && (!confined || p.Writable(top)) {
		dir = top
	}
	return Project{Dir: dir, Repo: p.Repo, Dirs: p.Dirs}
}

// Nearest returns the closest folder at or above dir that has snapshots. It need no longer exist.
func Nearest(dirs presets.Dirs, dir string) (Project, bool) {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		p := Project{Dir: dir, Dirs: dirs}
		if _, err := os.Stat(filepath.Join(p.Store(), recordsDir)); err == nil {
			return p, true
		}
	}
	return Project{}, false
}

// Store is the folder of the project's snapshots.
func (p Project) Store() string { return filepath.Join(p.Dirs.For(p.Dir).ProjectState, storeName) }

// Stores returns the store of every project that has one.
func Stores(dirs presets.Dirs) []string {
	projects := filepath.Dir(dirs.For("/").ProjectState)
	entries, _ := os.ReadDir(projects) // there may have been no run yet
	var stores []string
	for _, e := range entries {
		store := filepath.Join(projects, e.Name(), storeName)
		if _, err := os.Stat(store); err == nil {
			stores = append(stores, store)
		}
	}
	return stores
}

// IsHome reports whether p is the home folder or above, which is no project.
// A snapshot of it keeps only what its scope names.
func (p Project) IsHome() bool { return presets.Within(p.Dirs.Home, p.Dir) }

func (p Project) folders() []string {
	if git := p.Repo.CommonDir; git != "" && !presets.Within(git, p.Dir) {
		return []string{p.Dir, git}
	}
	return []string{p.Dir}
}

// Locate resolves the symlinks in an absolute path, but for its last name.
func Locate(path string) string {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	return filepath.Join(presets.Real(dir+"/"), name)
}

// confine cuts an untrusted scope down to the project.
func (p Project) confine(s scope.Scope) scope.Scope {
	folders := p.folders()
	within := func(paths []string) (kept []string) {
		for _, path := range paths {
			if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
				continue
			}
			// A link in the project is itself what goes, unless a slash follows. One outside may be the way in.
			through := strings.HasSuffix(path, "/")
			if path = Locate(path); through || !presets.Within(path, p.Dir) {
				path = presets.Real(path)
			}
			for _, folder := range folders {
				if presets.Within(path, folder) {
					kept = append(kept, path)
				} else if presets.Within(folder, path) {
					kept = append(kept, folder)
				}
			}
		}
		slices.Sort(kept)
		return slices.Compact(kept)
	}
	s.Paths, s.Reverts, s.Cleans, s.Refs = within(s.Paths), within(s.Reverts), within(s.Cleans), within(s.Refs)
	return s
}
