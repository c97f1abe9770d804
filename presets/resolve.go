package presets

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"guard/internal/hint"
)

// Request is what a policy is resolved from.
type Request struct {
	Dir     string // the working directory: absolute, but it need not exist
	Env     Env    // the user's environment
	Command string // the program to run, as typed
	OS      string // "" for this one
	Config  string // a presets file to read instead of the user's
	Presets []string
	Flags   Preset // the grants given on the command line
	// Judging is for a caller that starts no sandbox. Any directory can then be the project.
	Judging bool
	// ForHook, with Judging, saves time: the environment is left out, and the decoded presets file is kept for the next call.
	ForHook  bool
	Rehearse bool
}

type resolver struct {
	*Policy
	library *Library
	linker  linker
	userEnv Env
	linked  []linkedEntry
	// ownLinks lead to guard's own files.
	ownLinks []Link
	forHook  bool
	builtin  bool // the preset being applied is built in
	tighten  bool // the preset being applied was chosen by the project
}

// Resolve decides the policy. But for ForHook it only reads: Policy.Create lists the folders still to be made.
// Later steps win where two disagree.
func Resolve(req Request) (*Policy, error) {
	r, err := newResolver(req)
	if err != nil {
		return nil, err
	}
	if err := r.use(Name{Name: r.OS}); err != nil {
		return nil, err
	}
	if r.granted(r.Dirs.Home) != None && r.Dirs.Home != "/" { // a home such as /opt/ci is no part of the system
		r.limit(followed{path: r.Dirs.Home}, None, FromHome)
	}
	if err := r.use(Name{Name: "base"}, Name{Name: "toolchains"}); err != nil {
		return nil, err
	}
	r.grantProject()
	if err := r.use(r.chosen(req.Presets)...); err != nil {
		return nil, err
	}
	if err := r.apply(&req.Flags, "flag"); err != nil {
		return nil, err
	}
	if err := r.useProjectFile(); err != nil {
		return nil, err
	}
	r.lockOwnFiles()
	r.dropPlanted()
	if req.Judging {
		return r.Policy, nil
	} else if err := r.checkOwnLinks(); err != nil {
		return nil, err
	}
	// Last, since it must know what is writable before it believes what it finds. It opens nothing that is hidden.
	if r.OS == runtime.GOOS {
		r.grantToolchains()
	}
	return r.Policy, nil
}

func newResolver(req Request) (*resolver, error) {
	r := &resolver{linker: make(linker, 112), userEnv: req.Env, forHook: req.ForHook && req.Judging}
	dirs, err := userDirs(req.Env, r.own)
	if err != nil {
		return nil, err
	}
	project := r.linker.follow(req.Dir).path
	r.Policy = &Policy{OS: cmp.Or(req.OS, runtime.GOOS), Project: project, Dirs: dirs.For(project), Rehearse: req.Rehearse}
	if _, err := choose("system", r.OS, "linux", "darwin"); err != nil {
		return nil, err
	}
	r.Paths = make([]PathRule, 0, 96) // room for the built-in presets
	r.FoldCase = r.OS == "darwin"
	if req.Command != "" {
		r.Command = filepath.Base(req.Command)
	}
	if err := r.checkProject(); err != nil && !req.Judging {
		return nil, err
	}
	if self, err := os.Executable(); err == nil {
		r.Self = r.linker.follow(self).path
	}
	parse := Parse
	if r.forHook {
		parse = r.parseOnce
	}
	if r.library, err = open(dirs, req.Config, parse); err != nil {
		return nil, err
	}
	r.ConfigFile, err = filepath.Abs(r.library.Path)
	return r, err
}

func (r *resolver) checkProject() error {
	const next = "Change to the project's folder and run guard there."
	if r.Within(r.Dirs.Home, r.Project) {
		return hint.Errorf(next, "the working directory is %s, which would give away your whole home folder", r.Project)
	}
	for _, own := range []string{r.Dirs.Config, r.Dirs.State, r.Dirs.Cache} {
		if r.Within(r.Project, own) {
			return hint.Errorf(next, "the working directory is in guard's own folder %s", own)
		}
	}
	return nil
}

func (r *resolver) grantProject() {
	r.Repo = r.findRepo()
	if r.Repo.WorkTree != "" {
		r.grant(followed{path: r.Repo.WorkTree}, Read, "repository")
		r.grant(followed{path: r.Repo.CommonDir}, Write, "repository")
	}
	if r.checkProject() == nil {
		r.grant(followed{path: r.Project}, Write, "project")
		return
	}
	// Only the hook gets here. Secrets below such a project keep their limits.
	r.Paths = slices.Insert(r.Paths, 0, PathRule{Path: r.Project, Access: Write, From: "project"})
}

// chosen lists the agent's own preset, the user's auto-presets, then those asked for by name.
func (r *resolver) chosen(asked []string) []Name {
	var names []Name
	if agent := AgentOf(r.Command); agent != "" {
		names = append(names, Name{Name: agent})
	}
	names = append(names, r.automatic(r.library.User)...)
	for _, name := range asked {
		names = append(names, Name{Name: name})
	}
	return names
}

func (r *resolver) automatic(file *File) []Name {
	var names []Name
	for _, auto := range file.AutoPresets {
		if !auto.isFor(r.Command) {
			continue
		}
		if auto.Project != "" {
			if f, ok := r.locate(Path{Path: auto.Project}, "auto-presets"); !ok || !r.Within(r.Project, f.path) {
				continue
			}
		}
		names = append(names, auto.Presets...)
	}
	return names
}

// use applies each preset once, after those that it includes.
func (r *resolver) use(names ...Name) error {
	for _, name := range names {
		if slices.Contains(r.Presets, name.Name) {
			continue
		}
		parts, err := r.library.Parts(name)
		if err != nil {
			return err
		}
		r.Presets = append(r.Presets, name.Name)
		for i := range parts {
			if err := r.apply(&parts[i], name.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *resolver) apply(preset *Preset, from string) error {
	if err := r.use(preset.Include...); err != nil {
		return err
	}
	r.builtin = preset.At.File == "built-in "+from
	for _, topic := range preset.topics() {
		if r.tighten && topic.widens() != "" {
			return &hint.Error{
				Cause: preset.At.Errorf("%q would widen the policy, and a project's %s can only tighten it", topic.widens(), ProjectFile),
				Next:  fmt.Sprintf("If you want it, move it to %s. Otherwise take it out of %s.", r.ConfigFile, ProjectFile),
			}
		}
		if err := topic.apply(r, from); err != nil {
			return preset.At.Errorf("%w", err)
		}
	}
	return nil
}

// lockOwnFiles comes after every grant, so that none can open guard's own files.
func (r *resolver) lockOwnFiles() {
	const from = "guard"
	r.limit(followed{path: r.Dirs.Config}, Read, from)
	r.limit(followed{path: r.own(r.ConfigFile)}, Read, from)
	r.limit(followed{path: r.Dirs.State}, None, from)
	r.limit(followed{path: r.Dirs.Cache}, None, from)
	if r.granted(filepath.Dir(r.Dirs.Config)) == Write {
		r.Create = append(r.Create, r.Dirs.Config) // or the sandbox could make it
	}
	r.Create = append(r.Create, r.Dirs.RunMark())
	r.GrantOwn(r.Dirs.ProjectCache, Write, from)
	r.GrantOwn(r.Dirs.Temp(), Write, from)
	if r.Self != "" {
		r.limit(followed{path: r.Self}, Read, from)
		r.grant(followed{path: r.Self}, Read, from)
	}
}
