package armed

import (
	"path"
	"strings"
	"unicode/utf8"
)

// Match says what kind of file a clean, absolute path is, by its name alone and in any case.
// So it does not know of core.hooksPath, includes, or a git folder whose name does not end in .git.
// Use Parts to learn whether some content would run.
func Match(file, home string) (File, bool) {
	names := strings.Split(file, "/")
	inGitDir, at := false, 0 // at is where the name begins in file
	for i, name := range names {
		if inGitDir {
			if f, ok := firstMatch(InGitDir, names[i:]); ok {
				return f, !IsSample(f, file)
			}
		}
		if f, ok := firstMatch(InFolder, names[i:]); ok && !IsDependency(path.Join(names[:i]...)) {
			return f, !IsSample(f, file)
		}
		if strings.EqualFold(file[:max(0, at-1)], home) {
			if f, ok := firstMatch(InHome, names[i:]); ok {
				return f, !IsSample(f, file)
			}
		}
		at += len(name) + 1
		// A submodule's name may have slashes, so any folder below modules may be its git folder.
		below := inGitDir && (name == "modules" || name == "worktrees" || strings.Contains(strings.Join(names[:i], "/")+"/", ".git/modules/") || names[i-1] == "worktrees")
		inGitDir = strings.HasSuffix(strings.ToLower(name), ".git") || below && name != "refs" && name != "logs"
	}
	return DotGit, strings.EqualFold(path.Base(file), ".git")
}

// firstMatch passes over most patterns by their first letter, since the hook asks about every path in a command.
func firstMatch(list []File, names []string) (File, bool) {
	const lower = 'a' - 'A'
	name := names[0]
	for i := range list {
		pattern := list[i].Pattern
		if pattern != "" && pattern[0] != '*' && name != "" && name[0] < utf8.RuneSelf && pattern[0]|lower != name[0]|lower {
			continue
		}
		if matches(pattern, names) {
			return list[i], true
		}
	}
	return File{}, false
}

func matches(pattern string, names []string) bool {
	if pattern == "" || len(names) == 0 {
		return pattern == "" && len(names) == 0
	}
	first, rest, _ := strings.Cut(pattern, "/")
	if first == "**" {
		return rest == "" || matches(rest, names) || matches(pattern, names[1:])
	}
	return MatchName(first, names[0]) && matches(rest, names[1:])
}

// MatchName matches one name of a pattern, in any case.
func MatchName(pattern, name string) bool {
	before, after, wild := strings.Cut(pattern, "*")
	if !wild {
		return strings.EqualFold(pattern, name)
	}
	return len(name) >= len(before)+len(after) &&
		strings.EqualFold(name[:len(before)], before) && strings.EqualFold(name[len(name)-len(after):], after)
}

// IsSample reports whether a file is one of the examples that `git init` puts among the hooks.
func IsSample(f File, file string) bool {
	return f == Hook && strings.HasSuffix(file, ".sample") && path.Base(path.Dir(file)) == "hooks"
}

// IsDependency reports whether a path lies among installed packages. Many are published with
// their authors' editor and agent settings, and nobody starts an editor or an agent there.
func IsDependency(dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		if name == "node_modules" || name == "site-packages" {
			return true
		}
	}
	return false
}
