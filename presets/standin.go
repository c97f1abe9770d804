package presets

import (
	"errors"
	"maps"
	"slices"
	"time"
)

// StandInKeys are a preset's keys about what the supervisor does for the agent.
type StandInKeys struct {
	Wrappers map[string]Wrapper `yaml:"wrappers"`
	GitPush  *bool              `yaml:"git-push"`
}

// StandInPolicy is the part of a Policy about what the supervisor does for the agent.
type StandInPolicy struct {
	Wrappers []Wrapper
	// GitPush turns on `guard push`.
	GitPush bool
}

// Wrapper is a program of the user's that `guard call` runs outside the sandbox.
type Wrapper struct {
	Name         string   `yaml:"-"`
	Description  string   `yaml:"description"`
	Run          []string `yaml:"run"`
	Replaces     []string `yaml:"replaces"`
	DenyArgs     []string `yaml:"deny-args"`
	MaxPerHour   int      `yaml:"max-per-hour"`
	MinInterval  Duration `yaml:"min-interval"`
	NoDuplicates bool     `yaml:"no-duplicates"`
	Approve      bool     `yaml:"approve"`
	RehearseArgs []string `yaml:"rehearse-args"`
}

// Duration is written as 30s or 5m.
type Duration time.Duration

func (d *Duration) parse(text string) error {
	parsed, err := time.ParseDuration(text)
	*d = Duration(parsed)
	return err
}

func (w *Wrapper) validate() error {
	if len(w.Run) == 0 {
		return errors.New("a wrapper needs run")
	}
	return nil
}

func (k *StandInKeys) widens() string {
	return firstSet(keyUse{"wrappers", len(k.Wrappers) > 0}, keyUse{"git-push", k.GitPush != nil && *k.GitPush})
}

func (k *StandInKeys) apply(r *resolver, from string) error {
	for _, name := range slices.Sorted(maps.Keys(k.Wrappers)) {
		w := k.Wrappers[name]
		if program, ok := r.expand(w.Run[0], from); ok {
			w.Name, w.Run = name, append([]string{program}, w.Run[1:]...)
			r.Wrappers = append(r.Wrappers, w)
		}
	}
	if k.GitPush != nil {
		r.GitPush = *k.GitPush
	}
	return nil
}
