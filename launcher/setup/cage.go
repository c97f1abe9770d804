package setup

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/userfile"
	"guard/presets"
	"guard/presets/edit"
)

// covered are cage's usual grants that guard has no need of. Each stands for all below it; one that ends in * is a prefix.
var covered = [...]struct{ why, paths string }{
	{"the sandbox has its own temp folder and devices", "/tmp /private/tmp /var/folders /private/var/folders /dev $TMPDIR"},
	{"the agent gets a config folder for each project", "~/.claude ~/.claude.* ~/.config/claude ~/.local/state/claude ~/.local/share/claude " +
		"~/.codex ~/.gemini $CLAUDE_CONFIG_DIR $CODEX_HOME"},
	{"each project gets its own caches", "~/.cache $XDG_CACHE_HOME ~/Library/Caches ~/Library/Logs ~/.npm ~/.pnpm-store ~/.yarn ~/go ~/.cargo " +
		"~/.m2 ~/.gradle ~/.bundle ~/.local/share/pnpm ~/.local/share/uv"},
	{"installed tools are readable, and their settings are copied in", "~/.npmrc ~/.rustup ~/.gem ~/.rbenv ~/.rvm ~/.pyenv ~/.virtualenvs ~/.nvm ~/.bun " +
		"~/.volta ~/.asdf ~/.local/share/mise /opt/homebrew /usr/local/Homebrew"},
}

func (p *Plan) cageFile() string {
	for _, dir := range []string{p.under("XDG_CONFIG_HOME", ".config"), p.Dirs.Home + "/.config", p.Dirs.Home + "/Library/Application Support"} {
		for _, name := range []string{"presets.yaml", "presets.yml"} {
			if path := filepath.Join(dir, "cage", name); exists(path) {
				return path
			}
		}
	}
	return ""
}

// importCage returns the changes that bring cage's presets over, and notes what they leave out.
func (p *Plan) importCage(library *presets.Library) (changes []edit.Change) {
	path := p.cageFile()
	if path == "" || p.receipt.Imported && exists(library.Path) {
		return nil
	}
	var cage *presets.File
	var policy *presets.Policy
	text, err := userfile.Read(path)
	if err == nil {
		cage, err = presets.Parse(path, text)
	}
	if err == nil {
		policy, err = p.policy(os.DevNull)
	}
	if err != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("cage's presets were not imported: %v", err))
		return nil
	}
	p.importInto = library.Path
	const description = "Imported from cage."
	left, names := map[string][]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(cage.Presets)) {
		names[name] = name
		// Under a built-in's name it would turn that on too, or, as base, apply to every run.
		if own, taken := library.User.Presets[name]; presets.IsBuiltin(name) || taken && own.Description != description {
			names[name] = "cage-" + name
			p.Notes = append(p.Notes, fmt.Sprintf("cage's preset %s is called cage-%[1]s, since that name is taken.", name))
		}
		change := edit.Change{Preset: names[name]}
		change.Grants.Description = description
		for _, grant := range cage.Presets[name].Allow {
			if why := p.needless(policy, grant.Path); why != "" {
				left[why] = append(left[why], grant.Path)
			} else {
				change.Grants.Allow = append(change.Grants.Allow, presets.Path{Path: grant.Path})
			}
		}
		if cage.Presets[name].AllowGit {
			left[inProject] = append(left[inProject], "allow-git")
		}
		if why := "guard keeps Claude Code's login itself; the preset keychain opens the rest"; cage.Presets[name].AllowKeychain {
			left[why] = append(left[why], "allow-keychain")
		}
		changes = append(changes, change)
	}
	for _, auto := range cage.AutoPresets {
		var known []presets.Name
		for _, name := range auto.Presets {
			if why := "cage's file has no such preset"; names[name.Name] == "" {
				left[why] = append(left[why], name.Name)
			} else {
				known = append(known, presets.Name{Name: names[name.Name]})
			}
		}
		if auto.Presets = known; len(known) > 0 {
			changes = append(changes, edit.Change{On: []presets.AutoPreset{auto}})
		}
	}
	for _, why := range slices.Sorted(maps.Keys(left)) {
		slices.Sort(left[why])
		p.Notes = append(p.Notes, fmt.Sprintf("Left out of cage's presets: %s (%s).", strings.Join(slices.Compact(left[why]), ", "), why))
	}
	return changes
}

const inProject = "the project and its repository are writable already"

// needless returns why one of cage's paths is better left out, or "".
func (p *Plan) needless(policy *presets.Policy, text string) string {
	expand := func(text string) string {
		return filepath.Clean(os.Expand(presets.ExpandHome(text, "$HOME"), func(name string) string {
			if dir := map[string]string{"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}[name]; dir != "" {
				return p.under(name, dir) // it may be set later
			}
			return cmp.Or(p.opts.Env[name], "/$"+name)
		}))
	}
	path := expand(text)
	if filepath.IsLocal(path) || text == "$PWD" {
		return inProject
	}
	for _, group := range covered {
		for place := range strings.FieldsSeq(group.paths) {
			prefix, open := strings.CutSuffix(expand(place), "*")
			if holdsHome := presets.Within(expand("~"), prefix); open && strings.HasPrefix(path, prefix) ||
				presets.Within(path, prefix) && (!holdsHome || !presets.Within(path, expand("~"))) {
				return group.why
			}
		}
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return edit.PathRisk(policy, p.opts.Env, path, presets.Write)
}

// policy is that of `guard run claude` with these presets, in no project.
func (p *Plan) policy(config string) (*presets.Policy, error) {
	return presets.Resolve(presets.Request{Dir: noProject, Env: p.opts.Env, Command: "claude", Config: config, Judging: true})
}

const noProject = "/dev/null/project"
