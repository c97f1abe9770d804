package presets

import (
	_ "embed"
	"maps"
	"runtime"
	"slices"
)

// What the commands that show and edit presets ask. A run needs none of it.

// Schema is the JSON Schema of a presets file, for editors.
//
//go:embed presets.schema.json
var Schema string

// CheckAll is Check, and also finds the faults that would show only once a preset is turned on.
func (l *Library) CheckAll() error {
	if err := l.Check(); err != nil {
		return err
	}
	r := &resolver{Policy: &Policy{Project: "/"}, library: l, userEnv: Env{"HOME": "/"}}
	for _, name := range slices.Sorted(maps.Keys(l.User.Presets)) {
		if err := r.use(Name{Name: name}); err != nil {
			return err
		}
	}
	return nil
}

// Describe returns a preset's description: the user's if there is one.
func (l *Library) Describe(name string) (description string) {
	parts, _ := l.Parts(Name{Name: name}) // an unknown preset has none
	for _, part := range parts {
		if part.Description != "" {
			description = part.Description
		}
	}
	return description
}

// Uses returns each condition that turns a preset on, by its name or through an include. An empty one always holds.
func (l *Library) Uses(name string) []AutoPreset {
	all := []AutoPreset{{Presets: []Name{{Name: "base"}, {Name: "toolchains"}, {Name: runtime.GOOS}}}}
	for _, builtin := range BuiltinNames() {
		if AgentOf(builtin) != "" {
			all = append(all, AutoPreset{Command: builtin, Presets: []Name{{Name: builtin}}})
		}
	}
	return slices.DeleteFunc(append(all, l.User.AutoPresets...), func(auto AutoPreset) bool {
		return !l.reaches(auto.Presets, name, map[string]bool{})
	})
}

func (l *Library) reaches(from []Name, target string, seen map[string]bool) bool {
	return slices.ContainsFunc(from, func(name Name) bool {
		if name.Name == target || seen[name.Name] {
			return name.Name == target
		}
		seen[name.Name] = true
		parts, _ := l.Parts(name) // an unknown preset includes nothing
		return slices.ContainsFunc(parts, func(part Preset) bool { return l.reaches(part.Include, target, seen) })
	})
}
