package darwin

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets"
)

// Every rule about a path uses these same names, so that only the order decides between them.
const (
	reading = "file-read* process-exec"
	writing = "file-write* file-link"
)

const (
	sharedTemp = "/private/tmp"
	// othersInTemp are the places there where programs outside keep sockets, tickets and other projects' sessions.
	othersInTemp = `(regex #"^/private/tmp/(com\.apple\.launchd\.|krb5cc_|ssh-|tmux-[0-9]|cc-daemon-[0-9]|claude-[0-9]+(/|$))")`
)

// step is a place where access may differ from that of the folder above.
type step struct {
	path          string
	access, above presets.Access
}

// steps lists where the answer of access changes, parents before their children. It is
// Policy.Tree with the temp folders added, and with case folded as Seatbelt folds it.
func steps(p *presets.Policy, access func(string) presets.Access) []step {
	places := slices.Concat(p.Temp, []string{p.Dirs.Home}, each(p.Paths, func(r presets.PathRule) string { return r.Path }))
	slices.SortStableFunc(places, func(a, b string) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	places = slices.CompactFunc(places, func(a, b string) bool { return sortKey(a) == sortKey(b) })

	var all []step
	for _, path := range places {
		s := step{path: path, access: access(path)}
		if path != "/" {
			s.above = access(filepath.Dir(path))
		}
		// A grant in the shared temp folder is kept, so that it goes past othersInTemp.
		if s.access != s.above || s.access != presets.None && p.Within(path, sharedTemp) {
			all = append(all, s)
		}
	}
	return all
}

func sortKey(path string) string { return strings.ToLower(strings.TrimSuffix(path, "/")) + "/" }

func (b *profile) files(p *presets.Policy) {
	all := steps(p, p.Access)
	b.section("The policy's paths. A folder comes before what is in it.")
	for _, s := range all {
		// Codex found that a denial by subpath alone lets the path itself be created.
		whole := b.literal(s.path) + " " + b.subpath(s.path)
		switch s.access {
		case presets.None:
			b.rule("deny", reading+" "+writing, whole)
		case presets.Read:
			b.rule("allow", reading, b.subpath(s.path))
			if s.above == presets.Write {
				b.rule("deny", writing, whole)
			}
		case presets.Write:
			b.rule("allow", reading+" "+writing, b.subpath(s.path))
		}
		if s.path == sharedTemp && slices.Contains(p.Temp, sharedTemp) {
			b.rule("deny", reading+" "+writing, othersInTemp)
		}
	}
	b.section("The loader lists the root folder, and Bun each folder above the project.")
	b.rule("allow", "file-read*", each(parents(p.Project), b.literal)...)
	b.section("Rules follow names, so these cannot be moved or replaced.")
	b.rule("deny", "file-write-unlink file-write-create", each(pinned(p, all), b.literal)...)
}

// pinned lists the writable paths that must stay what they are. Moving the parent of a limited path
// would take it out from under its limit, and a grant replaced by a symlink would widen the next run.
func pinned(p *presets.Policy, all []step) []string {
	var pins []string
	for _, s := range all {
		switch {
		case s.access == presets.Write && s.above != presets.Write:
			pins = append(pins, s.path)
		case s.access != presets.Write:
			pins = append(pins, slices.DeleteFunc(parents(s.path), func(dir string) bool { return !p.Writable(dir) })...)
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

func parents(path string) []string {
	var dirs []string
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	return dirs
}
