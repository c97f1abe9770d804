package learn

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/edit"
	"guard/presets/secret"
)

// manyFiles of one folder are proposed as that folder.
const manyFiles = 4

func (p *Proposal) proposePaths(r *run.Run, tried map[string]sandbox.Use) {
	policy, wanted := r.Policy, map[string]presets.Access{}
	risk := func(path string, access presets.Access) string {
		if _, limited := policy.LimitOn(path); limited || secret.IsFile(path) {
			return "it is kept from the sandbox on purpose"
		} else if crowded(policy, path) {
			return "it holds far more than one tool's files"
		}
		return edit.PathRisk(policy, r.UserEnv, path, access)
	}
	for _, name := range slices.Sorted(maps.Keys(tried)) {
		path, use := presets.Real(name), tried[name]
		grant := smallestGrant(policy, path, use)
		if grant == "" {
			continue
		}
		why := cmp.Or(risk(path, needs(use)), risk(grant, needs(use)))
		// Programs look at much that they do not need, and list or make each folder on their way.
		inPassing := use == sandbox.Look || use != sandbox.Write && crowded(policy, path)
		if (why == "" || !inPassing) && p.safe(policy.Dirs.Short(path), why) {
			wanted[grant] = max(wanted[grant], needs(use))
		}
	}
	gatherSiblings(wanted, risk)
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		covered := false
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			covered = covered || wanted[dir] >= wanted[path]
		}
		if !covered && wanted[path] == presets.Write {
			p.Allow = append(p.Allow, edit.Spell(policy.Dirs, path))
		} else if !covered {
			p.Read = append(p.Read, edit.Spell(policy.Dirs, path))
		}
	}
}

// smallestGrant returns the least that lets a use of path succeed, or "" if it needs nothing or would fail without guard too.
func smallestGrant(policy *presets.Policy, path string, use sandbox.Use) string {
	if policy.Access(path) >= needs(use) || slices.ContainsFunc([]string{"/proc", "/dev", "/sys", "/run", "/var/run"}, func(dir string) bool {
		return presets.Within(path, dir)
	}) {
		return ""
	}
	info, err := os.Stat(path)
	switch {
	case needs(use) == presets.Read && (err != nil || unix.Access(path, unix.R_OK) != nil):
		return ""
	case use == sandbox.Look && info.IsDir(): // programs look at each folder on the way
		return ""
	case err == nil && use >= sandbox.Write && unix.Access(path, unix.W_OK) != nil:
		return ""
	case err == nil:
		return path
	}
	// It is to be created: grant the first folder on the way that is this tool's alone.
	existing := filepath.Dir(path)
	for unix.Access(existing, unix.F_OK) != nil {
		existing = filepath.Dir(existing)
	}
	if unix.Access(existing, unix.W_OK) != nil {
		return ""
	} else if use == sandbox.Write && existing == filepath.Dir(path) {
		return existing
	}
	for parent := filepath.Dir(path); parent != existing && !crowded(policy, parent); parent = filepath.Dir(path) {
		path = parent
	}
	return path
}

// crowded reports whether a folder holds the project, home, or the files of many tools.
func crowded(policy *presets.Policy, dir string) bool {
	home := policy.Dirs.Home
	return presets.Within(home, dir) || presets.Within(policy.Project, dir) || slices.Contains(policy.Dirs.Commons(), dir) || slices.ContainsFunc(
		[]string{".local", ".local/bin", "Documents", "Downloads", "Desktop"},
		func(name string) bool { return dir == filepath.Join(home, name) })
}

// gatherSiblings adds a folder for many of its entries, unless it holds a secret as well.
func gatherSiblings(wanted map[string]presets.Access, risk func(string, presets.Access) string) {
	type group struct {
		dir    string
		access presets.Access
	}
	counts := map[group]int{}
	for path, access := range wanted {
		counts[group{filepath.Dir(path), access}]++
	}
	for g, count := range counts {
		if count < manyFiles || risk(g.dir, g.access) != "" {
			continue
		}
		entries, _ := os.ReadDir(g.dir)
		if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return secret.IsFile(filepath.Join(g.dir, e.Name())) }) {
			wanted[g.dir] = max(wanted[g.dir], g.access)
		}
	}
}
