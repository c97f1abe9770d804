package presets

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
)

// A symlink that a sandbox can change must decide nothing: one run could point it at a secret for the next.

// changeable reports whether the sandbox may write a path, the temp folders aside. Not every host can
// enforce a limit inside the project, and what a project's own file protects today it may not have yesterday.
func (p *Policy) changeable(path string) bool {
	return p.Within(path, p.Project) || p.grantedWithout(path, ProjectFile) == Write
}

// Tamperable reports whether the sandbox could change what an absolute path leads to outside:
// its end, or a symlink on the way. privateTemp says that the sandbox's temp folders are not the real ones.
func (p *Policy) Tamperable(path string, privateTemp bool) bool {
	writable := func(path string) bool { return p.changeable(path) || !privateTemp && p.inSharedTemp(path) }
	f := follow(path)
	return writable(f.path) || slices.ContainsFunc(f.links, func(l Link) bool { return writable(filepath.Dir(l.Path)) })
}

// planted reports whether a link on the way to f could be the work of a run in this project, or has come with its repository.
func (p *Policy) planted(f followed) bool { return slices.ContainsFunc(f.links, p.inReach) }

func (p *Policy) inReach(link Link) bool {
	dir := filepath.Dir(link.Path)
	return p.changeable(dir) || p.inSharedTemp(dir) || p.Repo.WorkTree != "" && p.Within(dir, p.Repo.WorkTree)
}

// inReachOfAnyRun also counts the other projects that guard has run in.
func (p *Policy) inReachOfAnyRun(link Link) bool {
	return p.inReach(link) || p.Dirs.nearest(filepath.Dir(link.Path), Dirs.RunMark) != ""
}

// MayBePlanted reports whether a preset's grant of an absolute path would be dropped for a symlink on its way.
func (p *Policy) MayBePlanted(path string) bool {
	return slices.ContainsFunc(LinksTo(path), p.inReachOfAnyRun)
}

// linkedEntry is a preset's entry that is reached through symlinks.
type linkedEntry struct {
	followed
	from string
	drop func()
}

// ifPlanted has dropPlanted look at an entry, once it is known what is writable.
func (r *resolver) ifPlanted(f followed, from string, drop func()) {
	if len(f.links) > 0 {
		r.linked = append(r.linked, linkedEntry{f, from, drop})
	}
}

func (r *resolver) dropPlanted() {
	var drops []func()
	for _, e := range r.linked {
		if i := slices.IndexFunc(e.links, r.inReachOfAnyRun); i >= 0 {
			reason := "it is reached through " + e.links[i].Path + ", a symlink that a sandbox can change; name its target instead"
			r.Notes, drops = append(r.Notes, Note{Entry: e.path, From: e.from, Reason: reason, Warn: e.from != r.OS}), append(drops, e.drop)
		}
	}
	for _, drop := range drops {
		drop()
	}
}

// own resolves the path of one of guard's own files, and has checkOwnLinks look at the way there.
func (r *resolver) own(path string) string {
	f := r.linker.follow(path)
	r.ownLinks = append(r.ownLinks, f.links...)
	return f.path
}

// checkOwnLinks is needed since a limit holds a file in place, but not a symlink to it.
func (r *resolver) checkOwnLinks() error {
	for _, link := range r.ownLinks {
		if dir := filepath.Dir(link.Path); r.granted(dir) == Write && unix.Access(dir, unix.W_OK) == nil {
			return hint.Errorf("Grant something narrower, or name the link's target in XDG_CONFIG_HOME, XDG_STATE_HOME, XDG_CACHE_HOME or --config.",
				"guard's own files are reached through the symlink %s, which the sandbox could replace, since it may write %s", link.Path, dir)
		}
	}
	return nil
}

// remove takes one copy of a value out of a list.
func remove[T comparable](list *[]T, value T) {
	if i := slices.Index(*list, value); i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
}
