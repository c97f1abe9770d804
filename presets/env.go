package presets

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets/secret"
)

// Env is a set of environment variables.
type Env map[string]string

// ParseEnv reads a list in the form of os.Environ.
func ParseEnv(list []string) Env {
	env := make(Env, len(list))
	for _, pair := range list {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env[name] = value
		}
	}
	return env
}

// List is the inverse of ParseEnv, sorted.
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// Folder returns the folder that a variable names, or else the fallback.
// It passes over a relative one, as the XDG specification says to: that would lead into the project.
func (e Env) Folder(variable, fallback string) string {
	if dir := e[variable]; filepath.IsAbs(dir) {
		return dir
	}
	return fallback
}

// EnvKeys are a preset's keys about the environment.
type EnvKeys struct {
	Env    []string          `yaml:"env"`
	SetEnv map[string]string `yaml:"set-env"`
}

// EnvPolicy is the part of a Policy about the environment.
type EnvPolicy struct {
	// Env are the user's variables that are let in.
	Env []EnvRule `json:"-"`
	// SetEnv are given fixed values.
	SetEnv []EnvValue `json:"-"`
}

// EnvRule lets in the variables that match a pattern.
type EnvRule struct {
	Pattern string
	From    string
	// Harmless keeps out those matches that look like secrets. Built-in patterns with a * are so.
	Harmless bool
}

// EnvValue is a variable that a preset sets.
type EnvValue struct {
	Name  string
	Value string
	From  string
}

func (k *EnvKeys) widens() string {
	return firstSet(keyUse{"env", len(k.Env) > 0}, keyUse{"set-env", len(k.SetEnv) > 0})
}

func (k *EnvKeys) apply(r *resolver, from string) error {
	if r.forHook {
		return nil
	}
	r.Env, r.SetEnv = slices.Grow(r.Env, len(k.Env)), slices.Grow(r.SetEnv, len(k.SetEnv))
	for _, pattern := range k.Env {
		if !r.builtin && !isPattern(pattern) {
			return fmt.Errorf("env: %q is not a variable's name, or a pattern such as MYAPP_*", pattern)
		}
		r.Env = append(r.Env, EnvRule{pattern, from, r.builtin && strings.Contains(pattern, "*")})
	}
	for _, name := range slices.Sorted(maps.Keys(k.SetEnv)) {
		if !isVariable(name) {
			return fmt.Errorf("set-env: %q is not a variable's name", name)
		} else if value, ok := r.expand(k.SetEnv[name], from); ok {
			r.SetEnv = append(r.SetEnv, EnvValue{name, value, from})
		}
	}
	return nil
}

func isVariable(name string) bool { return name != "" && !strings.ContainsAny(name, "=$* ") }

func isPattern(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil && isVariable(strings.ReplaceAll(pattern, "*", "_"))
}

// Matches reports whether the rule's pattern covers a name.
func (r *EnvRule) Matches(name string) bool {
	// A launch asks this for each rule and each variable, and the first letter settles most.
	if name == "" || r.Pattern[0] != name[0] && !strings.ContainsRune(`*?[\`, rune(r.Pattern[0])) {
		return false
	}
	match, _ := path.Match(r.Pattern, name)
	return match
}

// LetsIn reports whether the user's variable of this name reaches the sandbox.
func (p *Policy) LetsIn(name string) bool {
	return slices.ContainsFunc(p.Env, func(rule EnvRule) bool { return rule.Matches(name) && (!rule.Harmless || !secret.IsName(name)) })
}

// Environ returns the environment of the sandbox, given the user's.
func (p *Policy) Environ(user Env) Env {
	env := Env{}
	for name, value := range user {
		if p.LetsIn(name) {
			env[name] = value
		}
	}
	for _, fixed := range p.SetEnv {
		env[fixed.Name] = fixed.Value
	}
	return env
}

// expand replaces a leading ~ and each $VAR. With an unset or empty variable the whole entry
// is dropped, since $X/cache must never become /cache. ${X:-other} names a fallback.
func (r *resolver) expand(text, from string) (string, bool) {
	unset := ""
	expanded := os.Expand(text, func(name string) string {
		if name == "$" {
			return "$"
		}
		name, fallback, _ := strings.Cut(name, ":-")
		value := r.lookup(name)
		if value == "" {
			value = r.expandHome(fallback)
		}
		if value == "" {
			unset = name
		}
		return value
	})
	switch {
	case unset != "":
		r.Notes = append(r.Notes, Note{Entry: text, From: from, Reason: "$" + unset + " is not set"})
	case strings.Count(text, "${") > strings.Count(text, "}") || strings.Contains(text, "${}"):
		r.Notes = append(r.Notes, Note{Entry: text, From: from, Reason: "a ${ names no variable", Warn: true})
	default:
		return r.expandHome(expanded), true
	}
	return "", false
}

func (r *resolver) lookup(name string) string {
	switch name {
	case "GUARD_CACHE":
		return r.Dirs.ProjectCache
	case "GUARD_KEY":
		return filepath.Base(r.Dirs.ProjectCache)
	case "GUARD_PROJECT":
		return r.Project
	}
	return r.userEnv[name]
}

func (r *resolver) expandHome(text string) string { return ExpandHome(text, r.userEnv["HOME"]) }
