package toolchain

import (
	"slices"

	"guard/presets"
)

// scrubVariables rewrites the variables that the toolchains preset lets in, since a mirror's URL may hold a password.
// It returns those that the preset withholds for their names.
func (s *setup) scrubVariables() (withheld []string) {
	var ours []string
	for name := range s.UserEnv {
		if name != "" && s.isOurs(name) {
			ours = append(ours, name)
		}
	}
	slices.Sort(ours) // so that each gets the same placeholder in every run
	for _, name := range ours {
		if value, ok := s.Env[name]; !ok {
			withheld = append(withheld, name)
		} else if value == s.UserEnv[name] {
			s.scrubVariable(name)
		}
	}
	return withheld
}

func (s *setup) scrubVariable(name string) {
	s.source = "$" + name
	if value, keep := s.scrubber.Variable(name, s.UserEnv[name]); keep {
		s.Env[name] = value
	} else {
		delete(s.Env, name)
	}
}

// isOurs reports whether a variable matches one of the preset's patterns, and the user has not asked for it as it is.
func (s *setup) isOurs(name string) bool {
	ours := false
	for _, rule := range s.Policy.Env {
		if rule.Matches(name) {
			if ours = rule.From == from && rule.Harmless; !ours {
				break
			}
		}
	}
	return ours
}

// passCredentials comes once all the mirrors are known. It gives placeholders for their logins in variables and in ~/.netrc.
func (s *setup) passCredentials(withheld []string) {
	for _, name := range withheld {
		if slices.ContainsFunc(s.Policy.Secrets, func(listed presets.Secret) bool { return listed.Name == name }) {
			continue
		} else if s.scrubVariable(name); s.Env[name] == s.UserEnv[name] {
			delete(s.Env, name)
		}
	}
	for name, placeholder := range s.scrubber.Variables {
		s.setDefault(name, placeholder)
	}
	if len(s.scrubber.Mirrors) > 0 {
		s.copyFile(netrc)
	}
}
