package seal

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/gitconfig"
	"guard/internal/nofollow"
	"guard/presets"
	"guard/presets/armed"
)

// finder is one pass over the files that run later. It goes where their programs would.
type finder struct {
	*bounds
	// visit is given each file or symlink that the run can write, and returns what is there afterwards.
	visit func(path string, t target, v *version) *version
	// enter is told of each folder before a name in it is looked at; "" stands for all names.
	enter func(dir, name string)
	// unlock makes a folder usable, if its mode is in the way.
	unlock func(dir string) bool

	// marked is what the survey found, if there is one.
	marked  map[string][]string
	done    map[step]bool
	gitDirs map[string]bool
	// global is the user's and the system's configuration. It is read when a git folder is met.
	global     gitconfig.Config
	globalRead bool
}

// target is what is being looked for, and how the search got here.
type target struct {
	armed.File
	// names are what is left of the path. They are patterns unless literal is set.
	names   []string
	literal bool
	// site is the folder, or git folder, that the file belongs to.
	site             string
	gitDir, workTree string
	// templates is the folder from which git fills a new git folder, if the user has one.
	templates string
	// via are the files that made this one count.
	via []string
	// frozen marks a read-only path of the policy, with all below it.
	frozen bool
}

type step struct {
	path, rest, workTree string
	format               armed.Format
	frozen               bool
}

func newFinder(b *bounds, visit func(string, target, *version) *version) *finder {
	return &finder{bounds: b, visit: visit, enter: func(_, _ string) {}, unlock: func(string) bool { return false },
		done: map[step]bool{}, gitDirs: map[string]bool{}}
}

// headMark marks a folder that git would take for a git folder.
const headMark = "HEAD"

var markPatterns = sync.OnceValue(func() []string {
	patterns := []string{".git"}
	for _, f := range armed.InFolder {
		if first, _, _ := strings.Cut(f.Pattern, "/"); !slices.Contains(patterns, first) {
			patterns = append(patterns, first)
		}
	}
	return patterns
})

// isMark reports whether a name begins the path of a file that runs later.
func isMark(name string) bool {
	for _, pattern := range markPatterns() {
		if (pattern[0] == '*' || strings.HasPrefix(name, ".")) && armed.MatchName(pattern, name) {
			return true
		}
	}
	return false
}

// marks picks the names that make a folder worth a look.
func (b *bounds) marks(dir string, names []nofollow.Name) (found []string) {
	has := func(name string) bool {
		return slices.ContainsFunc(names, func(n nofollow.Name) bool { return strings.EqualFold(n.Name, name) })
	}
	for _, n := range names {
		if isMark(n.Name) && (strings.EqualFold(n.Name, ".git") || !b.isDependency(dir)) {
			found = append(found, n.Name)
		}
	}
	if has(headMark) && (has("commondir") || has("objects") && has("refs")) {
		found = append(found, headMark)
	}
	if slices.ContainsFunc(names, func(n nofollow.Name) bool { return n.MaybeLink }) && b.inGitFolder(dir) {
		found = append(found, linkMark)
	}
	return found
}

// all visits the policy's read-only paths, home, and each marked folder.
func (f *finder) all(marked map[string][]string) {
	f.marked = marked
	for _, path := range f.Frozen {
		file := armed.File{Owner: armed.Guard, Format: armed.Frozen, Reason: "the policy makes it read-only"}
		f.follow(path, target{File: file, site: f.Project, frozen: true})
	}
	if slices.ContainsFunc(f.Areas, func(a area) bool { return a.Granted && !f.ours(a.Path) }) {
		for _, file := range slices.Concat(armed.InHome, armed.InFolder) {
			f.search(f.Dirs.Home, file, target{})
		}
	}
	if f.Repo.WorkTree != "" {
		f.folder(f.Repo.WorkTree, ".git")
	}
	dirs := slices.Sorted(maps.Keys(marked))
	for _, dir := range dirs {
		for _, mark := range marked[dir] {
			f.folder(dir, mark)
		}
	}
	for _, dir := range dirs {
		if slices.Contains(marked[dir], headMark) && !f.gitDirs[dir] {
			f.gitFolder(dir, target{via: []string{dir}})
		}
	}
}

func (f *finder) folder(dir, mark string) {
	if strings.EqualFold(mark, ".git") {
		f.search(dir, armed.DotGit, target{workTree: dir})
	}
	for _, file := range armed.InFolder {
		if first, _, _ := strings.Cut(file.Pattern, "/"); armed.MatchName(first, mark) {
			f.search(dir, file, target{})
		}
	}
}

// search looks for one kind of file below a folder.
func (f *finder) search(site string, file armed.File, t target) {
	t.File, t.site, t.names, t.literal = file, site, strings.Split(file.Pattern, "/"), false
	f.descend(site, t)
}

// follow looks at an absolute path, as the kernel would resolve it.
func (f *finder) follow(path string, t target) {
	dir, rest := "/", path
	for _, resolved := range []string{f.Dirs.Home, f.Project} {
		if below, ok := presets.Below(path, resolved); ok {
			dir, rest = resolved, below
		}
	}
	t.names, t.literal = strings.Split(rest, "/"), true
	f.descend(dir, t)
}

// isNew reports whether the search is here for the first time. Symlinks, includes and pointers can all go round.
func (f *finder) isNew(path string, t target) bool {
	at := step{path, strings.Join(t.names, "/"), t.workTree, t.Format, t.frozen}
	defer func() { f.done[at] = true }()
	return !f.done[at]
}

// descend goes on from a folder whose path has no symlink in it.
func (f *finder) descend(dir string, t target) {
	if !f.isNew(dir, t) {
		return
	}
	if len(t.names) == 0 {
		if t.Format == armed.GitPointer {
			f.gitFolder(dir, t)
		} else if t.frozen {
			t.names, t.literal = []string{"**"}, false
			f.descend(dir, t)
		}
		return
	}
	first, rest := t.names[0], t
	rest.names = t.names[1:]
	switch {
	case first == "" || first == "." || first == "..":
		f.descend(filepath.Join(dir, first), rest)
	case t.literal || !strings.Contains(first, "*"):
		f.look(dir, first, rest)
	case f.reaches(dir):
		if first == "**" && len(rest.names) > 0 {
			f.descend(dir, rest)
		}
		for _, n := range f.list(dir) {
			if first == "**" {
				f.look(dir, n.Name, t)
			} else if armed.MatchName(first, n.Name) {
				f.look(dir, n.Name, rest)
			}
		}
	}
}

func (f *finder) list(dir string) []nofollow.Name {
	f.enter(dir, "")
	d, err := nofollow.Open(dir)
	if err != nil && !nofollow.Missing(err) && f.unlock(dir) {
		d, err = nofollow.Open(dir)
	}
	if err != nil {
		return nil
	}
	defer d.Close()
	names, _ := d.List()
	return names
}

// look handles one name in a folder. t holds what is to come after it.
func (f *finder) look(dir, name string, t target) {
	path := filepath.Join(dir, name)
	// Where the project is the user's dotfiles, its scripts are its source.
	if armed.IsSample(t.File, path) || t.site == f.Dirs.Home && t.Format == armed.Script && presets.Within(path, f.Project) {
		return
	}
	if t.frozen && f.areaOf(path).Granted && !slices.ContainsFunc(f.Frozen, func(frozen string) bool { return presets.Within(frozen, path) }) {
		return // a later grant opened this part again
	}
	f.enter(dir, name)
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil && (nofollow.Missing(err) || !f.unlock(dir) || unix.Lstat(path, &st) != nil) {
		return
	}
	kind, last := st.Mode&unix.S_IFMT, len(t.names) == 0 || len(t.names) == 1 && t.names[0] == "**" && !t.literal
	if kind == unix.S_IFDIR {
		f.descend(path, t)
		return
	} else if kind != unix.S_IFLNK && !last {
		return
	}
	v := newVersion(path, &st)
	if v != nil && f.writable(path) {
		v = f.visit(path, t, v)
	}
	f.onward(path, t, v)
}

// onward goes to the files that a version of a file names.
func (f *finder) onward(path string, t target, v *version) {
	t.via = append(slices.Clip(t.via), path)
	switch {
	case v == nil:
	case t.File == armed.GitLink: // what it leads to runs nothing, but git writes there too
		if slices.Contains(armed.GitSubfolders, filepath.Base(path)) && f.isNew(path, t) {
			f.symlinksBelow(v.Leads, t, func(dir string) bool { return !isLooseObjects(dir) })
		}
	case v.Link != "":
		if f.isNew(path, t) {
			f.look(filepath.Dir(v.Leads), filepath.Base(v.Leads), t)
		}
	case t.Format == armed.GitConfig:
		f.gitConfig(path, t, v)
	case t.Format == armed.GitPointer:
		if to := pointsTo(t, v); to != "" {
			f.follow(to, t)
		}
	}
}
