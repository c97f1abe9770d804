package seal

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitconfig"
	"guard/presets"
	"guard/presets/armed"
)

// gitFolder looks at a git folder, as git would use it for t's work tree.
func (f *finder) gitFolder(dir string, t target) {
	f.gitDirs[dir], t.gitDir = true, dir
	for _, file := range armed.InGitDir {
		f.search(dir, file, t)
	}
	if !f.globalRead {
		f.globalRead = true
		for _, path := range f.GitConfigs {
			f.follow(path, target{File: armed.Config, site: f.Dirs.Home})
		}
	}
	for _, e := range f.globalHooks {
		f.hooksPath(e, t)
	}
}

// gitConfig goes on to the files that a configuration names, whether or not a condition or a later entry rules them out.
func (f *finder) gitConfig(path string, t target, v *version) {
	config, _ := gitconfig.Parse(v.content())
	for _, e := range config {
		switch {
		case e.IsInclude():
			f.follow(e.Path(filepath.Dir(path), f.Dirs.Home), t)
		case e.Key == "core.hookspath" && t.gitDir == "":
			f.globalHooks = append(f.globalHooks, e)
		case e.Key == "core.hookspath":
			f.hooksPath(e, t)
		}
	}
}

// hooksPath goes by the hooks' names, since such a folder may hold any other file too.
func (f *finder) hooksPath(e gitconfig.Entry, t target) {
	if t.site = t.workTree; t.site == "" {
		t.site = t.gitDir
	}
	dir := e.Path(t.site, f.Dirs.Home)
	if !f.reaches(filepath.Clean(dir)) && !f.writable(presets.Real(dir)) {
		return
	}
	t.File = armed.Hook
	dirs, names := []string{dir}, armed.HookNames
	if isHusky(e.Value) { // each hook in .husky/_ only passes on to the one in .husky
		dirs, names = append(dirs, filepath.Dir(filepath.Clean(dir))), slices.Concat(names, []string{"h", "husky.sh"})
	}
	for _, dir := range dirs {
		for _, name := range names {
			f.follow(dir+"/"+name, t)
		}
	}
}

func isHusky(hooksPath string) bool { return strings.HasSuffix(filepath.Clean(hooksPath), ".husky/_") }

// pointsTo returns the folder that a .git or commondir file names, or "" if git would refuse the file.
func pointsTo(t target, v *version) string {
	text, _, _ := strings.Cut(strings.TrimRight(string(v.content()), "\r\n"), "\x00")
	if t.Pattern == armed.DotGit.Pattern {
		var ok bool
		if text, ok = strings.CutPrefix(text, "gitdir: "); !ok {
			return ""
		}
	}
	if filepath.IsAbs(text) {
		return text
	}
	return t.site + "/" + text
}

// pointerParts has none for what `git worktree add` and `git submodule` write, since the folder named is checked in turn.
func (b *bounds) pointerParts(t target, v *version) []armed.Part {
	to := pointsTo(t, v)
	if to == "" {
		return nil
	}
	leads := presets.Real(to)
	usual := t.Pattern == armed.DotGit.Pattern && !b.isTop(t.site) || filepath.Dir(t.site) == leads+"/worktrees"
	if usual && b.ours(leads) && leads == filepath.Clean(to) {
		return nil
	}
	return []armed.Part{{Value: leads}}
}

// isPlainWorkTree reports whether a part is a core.worktree such as a submodule has: an ordinary folder of the project.
func (b *bounds) isPlainWorkTree(gitDir string, part armed.Part) bool {
	if part.Key != "core.worktree" {
		return false
	}
	dir := presets.Real(gitconfig.Entry{Value: part.Value}.Path(gitDir, gitDir+"/~"))
	rest, inside := strings.CutPrefix(dir+"/", b.Project+"/")
	return inside && !slices.ContainsFunc(strings.Split(rest, "/"), isMark)
}
