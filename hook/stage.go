package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/internal/gitfile"
	"guard/internal/undo/ignore"
	"guard/presets"
	"guard/presets/secret"
)

// stage stops `git add` from taking in a secret file.
func (h *hearing) stage(e effect.Effect) {
	p := h.locate(e.Target, false)
	if e.Command.Remote || p.path != "" && h.isTemp(p.path) {
		return
	}
	top := machine{h}.WorkTree(p.path)
	found := []string{p.whole()}
	if isDir, _ := (machine{}).IsDir(p.whole()); isDir && presets.Within(p.path, top) {
		s := secretSearch{hearing: h, top: top, force: e.Force}
		s.start(p.path)
		found = slices.Concat(s.found, slices.DeleteFunc(slices.Clone(h.created), func(path string) bool {
			return !h.policy.Within(path, p.path) || !s.force && s.rules.Match(filepath.Dir(path), filepath.Base(path), false)
		}))
	}
	for _, path := range found {
		left := slices.ContainsFunc(e.Except, func(pattern string) bool { return effect.Wildcard("*"+pattern, path) })
		if !left && secret.IsFile(shell.Show(path)) && !h.isTracked(top, path) {
			h.apply(e, finding{rule: "git.add-secret", path: path, would: "stage the secret file " + h.short(path)})
		}
	}
}

// isTracked reports whether a file is in the index already, as a test's fixture may be.
func (h *hearing) isTracked(top, path string) bool {
	index, ok := h.indexes[top]
	if !ok {
		index = secret.IndexOf(top)
		h.indexes[top] = index
	}
	name, _ := presets.Below(path, top)
	_, found := slices.BinarySearchFunc(index.Entries, name, func(e gitfile.IndexEntry, name string) int { return strings.Compare(e.Name, name) })
	return found
}

// secretSearch looks for the secret files in a folder that git does not ignore.
type secretSearch struct {
	*hearing
	top   string
	force bool
	rules *ignore.Rules // at the top
	found []string
}

// maxEntries bounds the search. A folder's own files come before its subfolders.
const maxEntries = 20_000

func (s *secretSearch) start(dir string) {
	if s.listed >= maxEntries {
		return
	}
	home := s.policy.Dirs.Home
	global := filepath.Dir(s.policy.Dirs.Config) + "/git/ignore"
	if entry := s.gitSetting("core.excludesfile"); entry.Value != "" {
		global = entry.Path(s.top, home)
	}
	for _, file := range []string{global, s.policy.Repo.CommonDir + "/info/exclude", s.top + "/.gitignore"} {
		text, _ := readText(file, 1<<20)
		s.rules = s.rules.With(s.top, text)
	}
	s.listed += len(s.ignored)
	s.rules = s.rules.With(s.top, strings.Join(s.ignored, "\n"))
	s.walk(s.top, s.rules, dir)
}

// walk searches dir, and the folders below it only on the way to and inside target.
func (s *secretSearch) walk(dir string, rules *ignore.Rules, target string) {
	entries, _ := os.ReadDir(dir)
	s.listed += len(entries)
	for _, entry := range entries {
		if entry.Name() == ".git" && dir != s.top { // another repository
			return
		} else if entry.Name() == ".gitignore" && dir != s.top {
			text, _ := readText(dir+"/.gitignore", 1<<20)
			rules = rules.With(dir, text)
		}
	}
	var folders []string
	for _, entry := range entries {
		name, path := entry.Name(), dir+"/"+entry.Name()
		wanted := entry.IsDir() && name != ".git" && (presets.Within(target, path) || presets.Within(path, target)) ||
			entry.Type().IsRegular() && presets.Within(path, target) && secret.IsFile(path)
		switch {
		case !wanted || !s.force && rules.Match(dir, name, entry.IsDir()):
		case entry.IsDir():
			folders = append(folders, path)
		default:
			s.found = append(s.found, path)
		}
	}
	for _, folder := range folders {
		if s.listed < maxEntries {
			s.walk(folder, rules, target)
		}
	}
}
