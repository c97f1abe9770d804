package seal

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/nofollow"
	"guard/presets"
	"guard/presets/armed"
)

// gitFolder looks at a git folder, as git would use it for t's work tree.
func (f *finder) gitFolder(dir string, t target) {
	if !f.globalRead {
		f.globalRead = true
		for _, path := range f.GitConfigs {
			f.follow(path, target{File: armed.Config, site: f.Dirs.Home})
		}
	}
	f.gitDirs[dir], t.gitDir = true, dir
	if e := f.global.Get("init.templatedir"); e.Value != "" {
		t.templates = presets.Real(e.Path(f.Dirs.Home, f.Dirs.Home))
	}
	for _, file := range armed.InGitDir {
		f.search(dir, file, t)
	}
	f.symlinks(dir, t)
	for _, e := range f.global {
		if e.Key == "core.hookspath" {
			f.hooksPath(e, t)
		}
	}
}

// gitConfig goes on to the files that a configuration names, whether or not a condition or a later entry rules them out.
func (f *finder) gitConfig(path string, t target, v *version) {
	config, _ := gitconfig.Parse(v.content())
	named := map[string]bool{}
	for _, e := range config {
		section, remote, name := gitconfig.Split(e.Key)
		named[remote] = named[remote] || section == "remote" && name == "url" && e.Value != ""
	}
	for _, e := range config {
		switch section, _, name := gitconfig.Split(e.Key); {
		case e.IsInclude():
			f.follow(e.Path(filepath.Dir(path), f.Dirs.Home), t)
		case t.gitDir == "":
			f.global = append(f.global, e)
		case e.Key == "core.hookspath":
			f.hooksPath(e, t)
		case section == "remote" && (name == "url" || name == "pushurl"):
			f.remote(e, t)
		case e.Key == "remote.pushdefault" || section == "branch" && (name == "remote" || name == "pushremote"):
			if !named[e.Value] { // what is no remote's name is an address
				f.remote(e, t)
			}
		}
	}
}

// remote goes to a remote that is a folder on this machine, since a push runs its hooks.
func (f *finder) remote(e gitconfig.Entry, t target) {
	var local bool
	if e.Value, local = gitconfig.Folder(e.Value); !local {
		return
	}
	path := strings.TrimRight(e.Path(cmp.Or(t.workTree, t.gitDir), f.Dirs.Home), "/")
	for _, dir := range []string{presets.Real(path), presets.Real(path + ".git")} {
		if !f.writable(dir) {
			continue
		}
		f.enter(filepath.Dir(dir), filepath.Base(dir))
		f.search(dir, armed.DotGit, target{workTree: dir, via: t.via})
		if _, err := os.Lstat(dir + "/HEAD"); err == nil || !nofollow.Missing(err) && f.unlock(dir) {
			f.follow(dir, target{File: armed.DotGit, via: t.via})
		} else if versionAt(dir) != nil { // a pointer will do
			f.follow(dir, target{File: armed.DotGit, site: filepath.Dir(dir), via: t.via})
		}
	}
}

func (f *finder) hooksPath(e gitconfig.Entry, t target) {
	t.site = cmp.Or(t.workTree, t.gitDir)
	dir := e.Path(t.site, f.Dirs.Home)
	if !f.reaches(filepath.Clean(dir)) && !f.writable(presets.Real(dir)) {
		return
	}
	t.File = armed.Hook
	for _, hook := range armed.HooksIn(dir) {
		f.follow(hook, t)
	}
}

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
