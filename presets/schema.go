// Package presets turns built-in presets, the user's file, flags and a project's
// .guard.yaml into one Policy, and answers "may this be used?" for the rest of guard.
//
// It trusts the user's file and environment. It does not trust the project: its
// .guard.yaml can only tighten, and its .git and symlinks cannot widen a grant.
package presets

import (
	"fmt"
	"regexp"

	"guard/internal/hint"
)

// File is a presets file.
type File struct {
	Version     int               `yaml:"version"`
	Presets     map[string]Preset `yaml:"presets"`
	AutoPresets []AutoPreset      `yaml:"auto-presets"`
}

// FormatVersion is the newest version of the presets file that this release reads. A file with none is version 1.
const FormatVersion = 1

func (f *File) validate() error {
	if f.Version > FormatVersion {
		return fmt.Errorf("version %d needs a newer guard; this one reads version %d", f.Version, FormatVersion)
	}
	return nil
}

// Preset is a named set of grants, limits and rules. Each topic's keys are declared beside the code that applies them.
type Preset struct {
	Description string `yaml:"description"`
	Include     []Name `yaml:"include"`
	PathKeys
	EnvKeys
	NetworkKeys
	RuleKeys
	StandInKeys
	AgentKeys
	At Pos
}

// topic is one group of a preset's keys.
type topic interface {
	// apply adds the keys to the policy being resolved, on behalf of the preset named from.
	apply(r *resolver, from string) error
	// widens names a key that is set and could loosen a policy, or returns "".
	widens() string
}

func (p *Preset) topics() []topic {
	return []topic{&p.PathKeys, &p.EnvKeys, &p.NetworkKeys, &p.RuleKeys, &p.StandInKeys, &p.AgentKeys}
}

// AutoPreset turns presets on for a command, in a project, or both.
type AutoPreset struct {
	Command        string `yaml:"command"`
	CommandPattern string `yaml:"command-pattern"`
	Project        string `yaml:"project"`
	Presets        []Name `yaml:"presets"`
}

func (a *AutoPreset) validate() (err error) {
	if a.Command == "" && a.CommandPattern == "" && a.Project == "" {
		return fmt.Errorf("an auto-preset needs command, command-pattern or project")
	}
	if a.CommandPattern != "" {
		_, err = regexp.Compile(a.CommandPattern)
	}
	return err
}

func (a *AutoPreset) isFor(command string) bool {
	if a.CommandPattern == "" {
		return a.Command == "" || a.Command == command
	}
	return a.Command != "" && a.Command == command || regexp.MustCompile(a.CommandPattern).MatchString(command)
}

// Name is a reference to a preset.
type Name struct {
	Name string
	At   Pos
}

func (n *Name) parse(text string) error { //nolint:unparam // as scalar has it
	n.Name = text
	return nil
}

// Pos is a place in a presets file. A field of this type is filled in when its struct is decoded.
type Pos struct {
	File string
	Line int
}

// Errorf returns an error that begins with the place, if there is one.
func (p Pos) Errorf(format string, args ...any) error {
	if p.File == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s:%d: %w", p.File, p.Line, fmt.Errorf(format, args...))
}

// unknown words the error for a name that is none of the known ones.
func unknown(kind, name string, known []string) error {
	return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, hint.Nearest(name, known))
}

// choose parses a word that must be one of names, and returns its index.
func choose(kind, text string, names ...string) (int, error) {
	for i, name := range names {
		if name == text {
			return i, nil
		}
	}
	return 0, unknown(kind, text, names)
}

// firstSet returns the first key that is set, for topic.widens.
func firstSet(keys ...keyUse) string {
	for _, k := range keys {
		if k.set {
			return k.name
		}
	}
	return ""
}

type keyUse struct {
	name string
	set  bool
}

// is reports whether a key is there, with this value.
func is[T comparable](key *T, value T) bool { return key != nil && *key == value }

// set takes a key's value, if it is there.
func set[T any](field, key *T) {
	if key != nil {
		*field = *key
	}
}
