package seal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/launcher/seal/survey"
	"guard/presets"
	"guard/presets/armed"
)

const (
	// projectDepth is deeper than any path that a program can open.
	projectDepth = 2048
	// grantDepth is how far other writable folders are searched for repositories. They can be huge.
	grantDepth = 3
)

// Plan makes read-only what no ordinary work changes: the repository's hooks, and the start-up
// files that a grant of a parent reaches in home. It changes nothing on disk.
func Plan(p *presets.Policy) error {
	limit := func(path string) {
		// A symlink may lead to tracked files, and Linux has no limit for what is missing.
		info, err := os.Lstat(path)
		fits := err == nil && info.Mode()&os.ModeSymlink == 0
		if err != nil && p.OS == "darwin" { // there a limit would keep a missing parent from being made
			_, err = os.Lstat(filepath.Dir(path))
			fits = err == nil
		}
		if fits && p.Writable(path) {
			p.Limit(path, presets.Read, source)
		}
	}
	if p.Repo.CommonDir != "" {
		limit(p.Repo.CommonDir + "/hooks")
	}
	for _, rule := range p.Paths {
		if rule.Limit || rule.Access != presets.Write || !isUsers(p, rule.Path) || inProject(p, rule.Path) {
			continue
		}
		for _, f := range armed.InHome {
			path := filepath.Join(p.Dirs.Home, strings.TrimSuffix(f.Pattern, "/**"))
			named := func(r presets.PathRule) bool { return r.Access == presets.Write && p.Within(r.Path, path) }
			if f.Format == armed.Script && p.Within(path, rule.Path) && !strings.Contains(path, "*") && !slices.ContainsFunc(p.Paths, named) {
				limit(path)
			}
		}
	}
	return nil
}

// Fit drops Plan's limits outside the project, on a host that can hold one only by refusing new files beside it.
func Fit(p *presets.Policy, host sandbox.Host) {
	if !host.DeniesInside {
		p.Paths = slices.DeleteFunc(p.Paths, func(r presets.PathRule) bool { return r.From == source && !inProject(p, r.Path) })
	}
}

func inProject(p *presets.Policy, path string) bool {
	return p.Within(path, p.Project) || p.Repo.CommonDir != "" && p.Within(path, p.Repo.CommonDir)
}

// isUsers leaves out guard's own folders and the temp folders.
func isUsers(p *presets.Policy, path string) bool {
	return !p.Within(path, p.Dirs.State) && !p.Within(path, p.Dirs.Cache) && !p.IsTemp(path)
}

// bounds say where a run can write.
type bounds struct {
	Project string
	Repo    presets.Repo
	Dirs    presets.Dirs
	// Areas have parents first. The last one that holds a path decides.
	Areas []area
	// Frozen are the project's read-only paths. The seal stands in where the host does not hold one.
	Frozen []string
	// GitConfigs are the user's and the system's.
	GitConfigs []string
	ShareLinks bool
}

type area struct {
	Path     string
	Writable bool
	// Granted marks a writable area that is the user's. It is searched; in another, only a file that is named counts.
	Granted bool
	// Inode is what a limit is bound to on Linux. If the user replaces that from outside, the limit is gone.
	Inode uint64
}

func newBounds(p *presets.Policy, env presets.Env, host sandbox.Host) bounds {
	b := bounds{Project: p.Project, Repo: p.Repo, Dirs: p.Dirs, ShareLinks: p.ShareLinks, GitConfigs: []string{
		env.Folder("GIT_CONFIG_SYSTEM", "/etc/gitconfig"), env.Folder("GIT_CONFIG_GLOBAL", p.Dirs.Home+"/.gitconfig"),
		env.Folder("XDG_CONFIG_HOME", p.Dirs.Home+"/.config") + "/git/config",
	}}
	for _, temp := range p.Temp {
		if !host.PrivateTemp && !p.Within(p.Dirs.Home, temp) {
			b.Areas = append(b.Areas, area{Path: temp, Writable: true})
		}
	}
	for _, rule := range writableTree(p) {
		a := area{Path: rule.Path}
		var st unix.Stat_t
		switch {
		case rule.Access == presets.Write:
			a.Writable, a.Granted = true, isUsers(p, rule.Path)
		case !rule.Limit:
			continue
		case p.OS == "darwin" || !isUsers(p, rule.Path):
		case unix.Lstat(rule.Path, &st) != nil || !host.DeniesInside && rule.Access == presets.Read && inProject(p, rule.Path):
			a.Writable = true
		default:
			a.Inode = st.Ino
		}
		if rule.Access == presets.Read && rule.From != source && inProject(p, rule.Path) {
			b.Frozen = append(b.Frozen, rule.Path)
		}
		b.Areas = append(b.Areas, a)
	}
	return b
}

// writableTree is the policy's tree without the many rules that have no bearing on a writable path.
func writableTree(p *presets.Policy) []presets.PathRule {
	grants := slices.DeleteFunc(slices.Clone(p.Paths), func(r presets.PathRule) bool { return r.Access != presets.Write })
	narrow := presets.Policy{PathPolicy: presets.PathPolicy{FoldCase: p.FoldCase}}
	for _, r := range p.Paths {
		if slices.ContainsFunc(grants, func(g presets.PathRule) bool { return p.Within(r.Path, g.Path) || p.Within(g.Path, r.Path) }) {
			narrow.Paths = append(narrow.Paths, r)
		}
	}
	return narrow.Tree()
}

func (b *bounds) areaOf(path string) area {
	for _, a := range slices.Backward(b.Areas) {
		if presets.Within(path, a.Path) {
			return a
		}
	}
	return area{}
}

func (b *bounds) writable(path string) bool { return b.areaOf(path).Writable }

// reaches reports whether the run can write at or below path, or path is in the git folder,
// where a read-only hook may be a symlink to a file that is not.
func (b *bounds) reaches(path string) bool {
	return b.writable(path) || b.Repo.CommonDir != "" && presets.Within(path, b.Repo.CommonDir) ||
		slices.ContainsFunc(b.Areas, func(a area) bool { return a.Writable && presets.Within(a.Path, path) })
}

// ours reports whether path is in the project or its git folder, all of which is checked.
func (b *bounds) ours(path string) bool {
	return b.writable(path) && (presets.Within(path, b.Project) || b.Repo.CommonDir != "" && presets.Within(path, b.Repo.CommonDir))
}

// isDependency is armed's, but that a project may itself lie among packages.
func (b *bounds) isDependency(dir string) bool {
	return armed.IsDependency(strings.TrimPrefix(dir, b.Project))
}

// isTop reports whether the user is known to work in a folder, or with a git folder.
func (b *bounds) isTop(dir string) bool {
	return slices.Contains([]string{b.Project, b.Dirs.Home, b.Repo.WorkTree, b.Repo.GitDir, b.Repo.CommonDir}, dir)
}

// roots are the trees to survey.
func (b *bounds) roots() []survey.Root {
	roots := []survey.Root{{Path: b.Project, Depth: projectDepth}}
	if common := b.Repo.CommonDir; common != "" && !presets.Within(common, b.Project) {
		roots = append(roots, survey.Root{Path: common, Depth: projectDepth})
	}
	for _, a := range b.Areas {
		if a.Granted && b.ours(a.Path) && !b.isTop(a.Path) {
			roots = append(roots, survey.Root{Path: a.Path, Depth: projectDepth})
		} else if a.Granted && !b.ours(a.Path) && !presets.Within(a.Path, "/dev") {
			roots = append(roots, survey.Root{Path: a.Path, Depth: grantDepth})
		}
	}
	return roots
}

// show names a path for people.
func (b *bounds) show(path string) string {
	if rest, ok := presets.Below(path, b.Project); ok {
		return rest
	}
	return b.Dirs.Short(path)
}
