package presets

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets/secret"
)

const (
	fromPath = "PATH"
	// maxLoose bounds a folder whose programs are opened one by one, since each costs a mount.
	maxLoose = 100
)

// grantToolchains makes the programs on PATH readable, with the files that they need. It opens neither
// home, nor a project, nor a file of credentials, and believes nothing that a sandbox can write.
func (r *resolver) grantToolchains() {
	for _, s := range stores {
		r.grantInstalled(r.linker.follow(r.userEnv.Folder(s.variable, r.Dirs.Home+"/"+s.fallback) + "/" + s.below))
	}
	var listed []string
	for _, dir := range r.userEnv.ToolFolders() {
		if f := r.linker.follow(dir); r.believes(f) && !slices.Contains(listed, f.path) {
			listed = append(listed, f.path)
			r.grantFolder(f)
		}
	}
	for _, name := range installVariables {
		if dir := r.userEnv[name]; filepath.IsAbs(dir) {
			r.grantProgram(r.linker.follow(dir + "/bin"))
		}
	}
}

// ToolFolders are the absolute entries of PATH, but for Windows's drives under WSL: those are slow
// to look at, every file there seems a program, and none runs in a sandbox.
func (e Env) ToolFolders() []string {
	return slices.DeleteFunc(filepath.SplitList(e["PATH"]), func(dir string) bool {
		drive, mounted := strings.CutPrefix(dir+"/", "/mnt/")
		return !filepath.IsAbs(dir) || mounted && strings.IndexByte(drive, '/') == 1
	})
}

// believes reports whether a path exists, and is beyond the reach of sandboxes and of the user's limits.
func (r *resolver) believes(f followed) bool {
	if !f.exists || r.Within(r.Dirs.Home, f.path) || r.changeable(f.path) {
		return false
	}
	limit, limited := r.LimitOn(f.path)
	return !r.planted(f) && (!limited || limit.Access != None)
}

// grantInstalled grants a path, and reports whether that was news.
func (r *resolver) grantInstalled(f followed) bool {
	if !r.believes(f) || r.keepLinks(f) {
		return false
	}
	r.grant(f, Read, fromPath)
	return true
}

// keepLinks reports whether f is readable already, and then keeps the links that lead to it, as a Nix profile's do.
func (r *resolver) keepLinks(f followed) bool {
	if r.granted(f.path) == None {
		return false
	}
	for _, link := range f.links {
		if r.granted(link.Path) == None && !slices.Contains(r.Links, link) {
			r.Links = append(r.Links, link)
		}
	}
	return true
}

// grantFolder opens a folder on PATH.
func (r *resolver) grantFolder(f followed) {
	known := r.keepLinks(f)
	if known && f.path != "/usr/local/bin" || !known && (r.grantInstallation(f) || r.inProject(f.path)) {
		return
	}
	name := filepath.Base(f.path)
	whole := name == "bin" || name == "sbin" || name == ".bin"
	if whole && r.grantInstalled(f) {
		r.grantBeside(filepath.Dir(f.path))
	}
	entries, _ := os.ReadDir(f.path) // what cannot be listed offers no program
	if !whole && len(entries) > maxLoose {
		r.Notes = append(r.Notes, Note{Entry: f.path, From: fromPath, Reason: "it is not named bin, and holds many files; pass it to --read to use its programs"})
		return
	}
	for _, entry := range entries {
		path := f.path + "/" + entry.Name()
		switch {
		case entry.Type() == fs.ModeSymlink:
			target := r.linker.follow(path)
			if target.links = slices.Concat(f.links, target.links); !r.keepLinks(target) && isProgram(target.path) {
				r.grantProgram(target)
			}
		case known:
		case whole && (secret.IsFile(path) || entry.IsDir() && r.isProject(path)):
			r.limit(followed{path: path}, None, fromPath)
		case !whole && (isProgram(path) && !secret.IsFile(path) || slices.Contains(supportFolders[:], entry.Name())):
			// Any folder can be on PATH, Downloads for one, so only its programs are opened.
			r.grantInstalled(followed{path, f.links, true})
		}
	}
}

// grantProgram opens a program that lies elsewhere than its link.
func (r *resolver) grantProgram(f followed) {
	if !r.believes(f) || r.keepLinks(f) || r.grantInstallation(f) || secret.IsFile(f.path) {
		return
	}
	if dir := filepath.Dir(f.path); !r.inProject(dir) && r.grantInstalled(f) {
		if filepath.Base(dir) == "bin" {
			r.grantBeside(filepath.Dir(dir))
		} else if filepath.Base(f.path) == "bin" {
			r.grantBeside(dir)
		}
	}
}

// grantBeside opens the folders beside a bin whose kind is not known.
func (r *resolver) grantBeside(prefix string) {
	if r.Within(r.Dirs.Home, prefix) || r.isProject(prefix) {
		return
	}
	for _, name := range supportFolders {
		// ~/.local/share is where every program keeps its data.
		if f := r.linker.follow(prefix + "/" + name); len(f.links) == 0 && (name != "share" || filepath.Base(prefix) != ".local") {
			r.grantInstalled(f)
		}
	}
}

// grantInstallation opens the nearest installation of a known kind above a path, and reports whether there is one.
func (r *resolver) grantInstallation(f followed) bool {
	for dir := f.path; !r.Within(r.Dirs.Home, dir) && dir != r.Dirs.Home+"/.local"; dir = filepath.Dir(dir) {
		i := slices.IndexFunc(layouts[:], func(l layout) bool { return r.matches(&l, dir, f.path) })
		if i < 0 {
			continue
		}
		if r.inProject(filepath.Dir(dir)) || !layouts[i].cloned && r.inProject(dir) {
			return true
		}
		if r.grantInstalled(followed{dir, f.links, true}) {
			r.finishInstallation(&layouts[i], dir)
		}
		return true
	}
	return false
}

func (r *resolver) matches(l *layout, dir, program string) bool {
	if l.name != "" && !strings.HasSuffix(dir, l.name) || l.name == "" && !holdsPrograms(dir, program) {
		return false
	}
	return !slices.ContainsFunc(l.marks, func(mark string) bool { return !r.linker.exists(dir + "/" + mark) })
}

// holdsPrograms reports whether the way from dir to a program begins as it does in an installation. It saves looking for marks.
func holdsPrograms(dir, program string) bool {
	next, _, _ := strings.Cut(strings.TrimPrefix(program[len(dir):], "/"), "/")
	return slices.Contains([]string{"bin", "condabin", "shims", "libexec", "lib", "versions", "plugins"}, next)
}

func (r *resolver) finishInstallation(l *layout, dir string) {
	for _, pattern := range l.hide {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		for _, name := range names {
			r.limit(followed{path: dir + "/" + name}, None, fromPath)
		}
	}
	for _, name := range l.settings {
		data, _ := readFile(dir + "/" + name) // most are not there
		if text := strings.ToLower(string(data)); slices.ContainsFunc([]string{"@", "/t/", "auth", "token", "password"}, func(sign string) bool { return strings.Contains(text, sign) }) {
			r.limit(followed{path: dir + "/" + name}, None, fromPath)
		}
	}
	for _, need := range l.needs {
		if need = ExpandHome(need, r.Dirs.Home); !filepath.IsAbs(need) {
			need = dir + "/" + need
		}
		r.grantInstalled(r.linker.follow(need))
	}
	if l.interpreter != "" {
		r.grantProgram(r.linker.follow(dir + "/" + l.interpreter))
	}
}

// inProject reports whether dir lies in a project, and notes that it is left out.
func (r *resolver) inProject(dir string) bool {
	for at := dir; !r.Within(r.Dirs.Home, at); at = filepath.Dir(at) {
		// Tools are cloned into hidden folders of home, and projects are not.
		if filepath.Dir(at) == r.Dirs.Home && filepath.Base(at)[0] == '.' || !r.isProject(at) {
			continue
		}
		note := Note{Entry: at, From: fromPath, Reason: "it is another project; pass it to --read to use its programs"}
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
		return true
	}
	return false
}

func (r *resolver) isProject(dir string) bool {
	return filepath.Base(dir) != "bin" && slices.ContainsFunc(projectMarks[:], func(mark string) bool { return r.linker.exists(dir + "/" + mark) })
}

func isProgram(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
