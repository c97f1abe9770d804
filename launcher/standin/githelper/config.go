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

// Routes is the text of a config file that has git reach the named remotes through guard.
func Routes(self string, names []string) []byte {
	var text []byte
	for _, e := range routes(self, names) {
		text = append(text, e.String()...)
	}
	return text
}

// Include has git, given env, read file in one repository, and in no other that has remotes of the same names.
func Include(env presets.Env, gitDir, file string) {
	var pattern strings.Builder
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
}
