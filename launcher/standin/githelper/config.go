package githelper

import (
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/hint"
	"guard/presets"
)

// Command is the word after `guard` that git runs.
const Command = "git-helper"

// transport is the helper's name to git.
const transport = "guard"

// AddConfig appends a git setting to an environment, as `git -c` does. GIT_CONFIG_COUNT would do too,
// but a script that sets it drops ours, and an agent that hides variables named *KEY* breaks all of git.
func AddConfig(env presets.Env, key, value string) {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	word := quote(key + "=" + value)
	if strings.Contains(key, "=") { // only git 2.31 and later read this form
		word = quote(key) + "=" + quote(value)
	}
	env["GIT_CONFIG_PARAMETERS"] = strings.TrimSpace(env["GIT_CONFIG_PARAMETERS"] + " " + word)
}

// routes are the settings that have git reach the named remotes through guard. Unlike insteadOf, vcs
// leaves their URLs as they are shown. As an alias, the helper needs no place on PATH.
func routes(self string, names []string) gitconfig.Config {
	config := gitconfig.Config{
		{Key: "alias.remote-" + transport, Value: "!" + hint.Word(self) + " " + Command},
		{Key: "protocol." + transport + ".allow", Value: "always"},
	}
	for _, name := range names {
		config = append(config, gitconfig.Entry{Key: "remote." + name + ".vcs", Value: transport})
	}
	return config
}

// Route has git, given env, reach the named remotes of one repository through guard. It returns the
// text for file, which holds for no other repository that has a remote of the same name.
func Route(env presets.Env, self, file, gitDir string, names []string) []byte {
	var text, pattern strings.Builder
	for _, e := range routes(self, names) {
		text.WriteString(e.String())
	}
	for _, c := range []byte(gitDir) {
		switch c {
		case '\n': // no key can hold one
			c = '?'
		case '*', '?', '[', '\\':
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(c)
	}
	AddConfig(env, "includeIf.gitdir:"+pattern.String()+".path", file)
	AddConfig(env, "includeIf.gitdir:"+pattern.String()+"/worktrees/*.path", file)
	return []byte(text.String())
}
