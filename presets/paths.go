package presets

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// PathKeys are a preset's keys about files.
type PathKeys struct {
	Allow   []Path `yaml:"allow"`
	Read    []Path `yaml:"read"`
	Protect []Path `yaml:"protect"`
	Hide    []Path `yaml:"hide"`
	Temp    []Path `yaml:"temp"`
	// AllowGit is cage's key for what guard always grants.
	AllowGit      bool  `yaml:"allow-git"`
	AllowKeychain bool  `yaml:"allow-keychain"`
	UnshareLinks  *bool `yaml:"unshare-links"`
}

// Path is a path as a preset writes it, before ~ and variables expand.
type Path struct {
	Path string `yaml:"path"`
	// EvalSymlinks is cage's key for what guard always does.
	EvalSymlinks bool `yaml:"eval-symlinks"`
	literal      bool
}

// Literal is a path from the command line, which the shell has expanded already.
func Literal(path string) Path { return Path{Path: path, literal: true} }

func (p *Path) parse(text string) error { //nolint:unparam // as scalar has it
	p.Path = text
	return nil
}

func (p *Path) validate() error {
	if strings.TrimSpace(p.Path) == "" || strings.ContainsRune(p.Path, 0) {
		return errors.New("a path must not be empty or hold a NUL")
	}
	return nil
}

func (k *PathKeys) widens() string {
	return firstSet(keyUse{"allow", len(k.Allow) > 0}, keyUse{"read", len(k.Read) > 0}, keyUse{"temp", len(k.Temp) > 0},
		keyUse{"allow-keychain", k.AllowKeychain}, keyUse{"unshare-links", is(k.UnshareLinks, false)})
}

func (k *PathKeys) apply(r *resolver, from string) error {
	for _, path := range k.Temp {
		if f, ok := r.locate(path, from); ok && !slices.Contains(r.Temp, f.path) {
			r.Temp = append(r.Temp, f.path)
			r.ifPlanted(f, from, func() { remove(&r.Temp, f.path) })
		}
	}
	// Limits come first, so that a preset can hide a folder and grant a part of it.
	for _, path := range k.Hide {
		r.limitPath(path, None, from)
	}
	for _, path := range k.Protect {
		r.limitPath(path, Read, from)
	}
	for _, path := range k.Read {
		r.grantPath(path, Read, from)
	}
	for _, path := range k.Allow {
		r.grantPath(path, Write, from)
	}
	r.Keychain = r.Keychain || k.AllowKeychain
	if k.UnshareLinks != nil {
		r.ShareLinks = !*k.UnshareLinks
	}
	return nil
}

// locate expands a path, takes a relative one from the project, and resolves its symlinks.
func (r *resolver) locate(path Path, from string) (followed, bool) {
	text := r.expandHome(path.Path)
	if !path.literal {
		var ok bool
		if text, ok = r.expand(path.Path, from); !ok {
			return followed{}, false
		}
	}
	if !filepath.IsAbs(text) {
		text = r.Project + "/" + text
	}
	if from == r.OS && r.OS != runtime.GOOS { // another system's places cannot be looked up here
		return followed{path: filepath.Clean(text), exists: true}, true
	}
	return r.linker.follow(text), true
}

func (r *resolver) limitPath(path Path, most Access, from string) {
	if r.tighten { // even in a preset that the project only includes
		from = ProjectFile
	}
	if f, ok := r.locate(path, from); ok {
		r.limit(f, most, from)
	}
}

func (r *resolver) grantPath(path Path, access Access, from string) {
	f, ok := r.locate(path, from)
	if !ok {
		return
	}
	if !f.exists {
		if slash := path.Path[len(strings.TrimSuffix(path.Path, "/")):]; !Creates(r.Dirs, f.path+slash, access) {
			r.Notes = append(r.Notes, Note{Entry: f.path, From: from, Reason: "it does not exist", Warn: path.literal})
			return
		}
		r.Create = append(r.Create, f.path)
	}
	r.grant(f, access, from)
	r.ifPlanted(f, from, func() {
		remove(&r.Paths, PathRule{Path: f.path, Access: access, From: from})
		remove(&r.Create, f.path)
	})
}

// Creates reports whether a run makes a folder for the grant of an absolute path that is missing.
func Creates(dirs Dirs, path string, access Access) bool {
	// A name such as .claude.json is a file, and a folder in its place would break its program.
	isFolder := filepath.Ext(strings.TrimPrefix(filepath.Base(path), ".")) == "" || strings.HasSuffix(path, "/")
	return access == Write && isFolder && Within(filepath.Clean(path), dirs.Home)
}
