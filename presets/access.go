package presets

import (
	"cmp"
	"slices"
	"strings"
)

// Access is what may be done with a path and all below it. Write includes Read.
type Access uint8

// The kinds of access, from least to most.
const (
	None Access = iota
	Read
	Write
)

func (a Access) String() string { return [...]string{"hidden", "read", "write"}[a] }

// PathRule is a grant, or a limit on grants.
type PathRule struct {
	Path   string // absolute, with symlinks resolved
	Access Access
	// Limit makes Access the most that other rules can give. Only a later grant of this
	// path, or of one below it, goes past it; a grant of a parent does not.
	Limit bool `json:",omitempty"`
	From  string
}

// PathPolicy is the part of a Policy about files.
type PathPolicy struct {
	// Paths are in the order applied. Ask Access or Tree for their sum.
	Paths []PathRule
	// Temp are the system's scratch folders. They are writable, and private where the host allows it.
	Temp []string
	// Links must exist in a sandbox that builds its own root folder.
	Links []Link `json:"-"`
	// Create are folders to make before the run.
	Create []string `json:"-"`
	// FoldCase is set where the file system usually ignores case.
	FoldCase bool
	// Keychain lets a macOS sandbox use the keychain.
	Keychain bool
	// ShareLinks leaves files that are hard-linked from outside the project as they are.
	ShareLinks bool
}

// Within is the function of that name, minding FoldCase.
func (p *Policy) Within(path, dir string) bool {
	return Within(p.fold(path), p.fold(dir))
}

func (p *Policy) fold(path string) string {
	if p.FoldCase {
		return strings.ToLower(path)
	}
	return path
}

// Access says what may be done with a clean, absolute path whose symlinks are resolved (see Real).
func (p *Policy) Access(path string) Access {
	if p.inSharedTemp(path) {
		return Write
	}
	return p.granted(path)
}

// Readable is shorthand for Access.
func (p *Policy) Readable(path string) bool { return p.Access(path) >= Read }

// Writable is shorthand for Access.
func (p *Policy) Writable(path string) bool { return p.Access(path) == Write }

// IsTemp reports whether path is in a scratch folder, where nothing is worth keeping.
func (p *Policy) IsTemp(path string) bool {
	return p.inSharedTemp(path) || p.Within(path, p.Dirs.Temp())
}

// inSharedTemp excepts a home, a project or any path with a rule that happens to lie in a temp folder.
func (p *Policy) inSharedTemp(path string) bool {
	for _, temp := range p.Temp {
		claims := func(dir string) bool { return dir != temp && p.Within(dir, temp) && p.Within(path, dir) }
		if p.Within(path, temp) {
			return !claims(p.Dirs.Home) && !slices.ContainsFunc(p.Paths, func(r PathRule) bool { return claims(r.Path) })
		}
	}
	return false
}

func (p *Policy) granted(path string) Access { return p.grantedWithout(path, "") }

// grantedWithout passes over the rules from one source.
func (p *Policy) grantedWithout(path, source string) Access {
	above := make([]*PathRule, 0, 8)
	path = p.fold(path)
	for i := range p.Paths {
		if rule := &p.Paths[i]; Within(path, p.fold(rule.Path)) && (source == "" || rule.From != source) {
			above = append(above, rule)
		}
	}
	best := None
	for g, grant := range above {
		if grant.Limit {
			continue
		}
		access := grant.Access
		for l, limit := range above {
			if limit.Limit && (l > g || len(limit.Path) > len(grant.Path)) {
				access = min(access, limit.Access)
			}
		}
		best = max(best, access)
	}
	return best
}

// FromHome marks the limit that takes home out of a system folder around it. It leaves home as
// closed as any other is, and no more, so LimitOn passes over it.
const FromHome = "home"

// LimitOn returns the last limit that covers path, so that a refusal can name its source.
func (p *Policy) LimitOn(path string) (PathRule, bool) {
	for _, rule := range slices.Backward(p.Paths) {
		if rule.Limit && rule.From != FromHome && p.Within(path, rule.Path) {
			return rule, true
		}
	}
	return PathRule{}, false
}

// Tree lists the places where access changes, parents before their children: the deepest entry
// above a path gives its access. Temp is not included, and an entry's path may not exist.
func (p *Policy) Tree() []PathRule {
	rules := slices.Clone(p.Paths)
	slices.SortStableFunc(rules, func(a, b PathRule) int { return comparePaths(p.fold(a.Path), p.fold(b.Path)) })
	var tree, parents []PathRule
	for _, rule := range rules {
		for len(parents) > 0 && !p.Within(rule.Path, parents[len(parents)-1].Path) {
			parents = parents[:len(parents)-1]
		}
		inherited := None
		if len(parents) > 0 {
			inherited = parents[len(parents)-1].Access
		}
		if rule.Access = p.granted(rule.Path); rule.Access != inherited {
			rule.Limit = rule.Access < inherited
			tree, parents = append(tree, rule), append(parents, rule)
		}
	}
	return tree
}

// comparePaths puts a folder's children before its siblings, so /a/b before /a-b.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Grant adds access to an absolute path after Resolve, for an adapter or the launcher. It goes past
// earlier limits at or above the path. It reports false, and adds nothing, if the path is missing
// or is reached through a symlink that the sandbox could have planted.
func (p *Policy) Grant(path string, access Access, from string) bool {
	f := follow(path)
	if !f.exists || p.planted(f) {
		return false
	}
	p.grant(f, access, from)
	return true
}

// Locate resolves the symlinks in an absolute path. It reports whether Grant would take the path.
func (p *Policy) Locate(path string) (resolved string, ok bool) {
	f := follow(path)
	return f.path, f.exists && !p.planted(f)
}

// GrantOwn grants a folder below one of guard's own, and has it created.
func (p *Policy) GrantOwn(path string, access Access, from string) {
	p.Create = append(p.Create, path)
	p.grant(followed{path: path}, access, from)
}

// Limit caps access to an absolute path, which need not exist, and to all below it.
func (p *Policy) Limit(path string, most Access, from string) {
	p.limit(follow(path), most, from)
}

func (p *Policy) grant(f followed, access Access, from string) {
	p.Paths = append(p.Paths, PathRule{Path: f.path, Access: access, From: from})
	p.addLinks(f)
}

func (p *Policy) addLinks(f followed) {
	for _, link := range f.links {
		if !slices.Contains(p.Links, link) {
			p.Links = append(p.Links, link)
		}
	}
}

func (p *Policy) limit(f followed, most Access, from string) {
	p.Paths = append(p.Paths, PathRule{Path: f.path, Access: most, Limit: true, From: from})
}
