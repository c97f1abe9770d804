package toolchain

import (
	"maps"
	"path"
	"slices"
	"strings"

	"guard/presets"
)

// scrubVariables rewrites the variables that the toolchains preset lets in, since a mirror's URL may hold a password.
func (s *setup) scrubVariables() {
	for _, name := range slices.Sorted(maps.Keys(s.UserEnv)) {
		if value, ok := s.Env[name]; !ok || value != s.UserEnv[name] || !s.isOurs(name) {
			continue
		}
		s.source = "$" + name
		if value, keep := s.scrubber.Variable(name, s.UserEnv[name]); keep {
			s.Env[name] = value
		} else {
			delete(s.Env, name)
		}
	}
}

// isOurs reports whether a variable matches one of the preset's patterns, and the user has not asked for it as it is.
func (s *setup) isOurs(name string) bool {
	ours := false
	for _, rule := range s.Policy.Env {
		if rule.Pattern[0] != name[0] && rule.Pattern[0] != '*' {
			continue
		} else if match, _ := path.Match(rule.Pattern, name); match && (rule.From != from || !rule.Harmless) {
			return false
		} else if match {
			ours = true
		}
	}
	return ours
}

// passCredentials comes after all the mirrors are known. It gives placeholders for their logins in variables and in ~/.netrc.
func (s *setup) passCredentials() {
	if len(s.scrubber.Mirrors) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(s.UserEnv)), func(name string) bool { return strings.Contains(name, "//") }) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(s.UserEnv)) {
		if name == "" || s.Policy.LetsIn(name) || !s.isOurs(name) || slices.ContainsFunc(s.Policy.Secrets, func(listed presets.Secret) bool { return listed.Name == name }) {
			continue
		}
		s.source = "$" + name
		if value, keep := s.scrubber.Variable(name, s.UserEnv[name]); keep && value != s.UserEnv[name] {
			s.setDefault(name, value)
		}
	}
	for name, placeholder := range s.scrubber.Variables {
		s.setDefault(name, placeholder)
	}
	s.copyFile(netrc)
}
