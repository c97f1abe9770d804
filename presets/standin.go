package presets

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// StandInKeys are a preset's keys about what the supervisor does for the agent.
type StandInKeys struct {
	Wrappers   map[string]Wrapper `yaml:"wrappers"`
	GitPush    *bool              `yaml:"git-push"`
	GitRemotes []string           `yaml:"git-remotes"`
}

// StandInPolicy is the part of a Policy about what the supervisor does for the agent.
type StandInPolicy struct {
	Wrappers []Wrapper
	// GitPush is the key git-push. Ask Pushing, which minds the rules too.
	GitPush bool
	// GitRemotes are URLs that count as the user's own remotes, whoever added them to a repository.
	GitRemotes []string `json:"-"`
}

// Wrapper is a program of the user's that `guard call` runs outside the sandbox.
type Wrapper struct {
	Name         string
	Description  string   `yaml:"description"`
	Run          []string `yaml:"run"`
	Replaces     []string `yaml:"replaces"`
	DenyArgs     []string `yaml:"deny-args"`
	MaxPerHour   *int     `yaml:"max-per-hour"`
	MinInterval  Duration `yaml:"min-interval"`
	NoDuplicates bool     `yaml:"no-duplicates"`
	Approve      bool     `yaml:"approve"`
	RehearseArgs []string `yaml:"rehearse-args"`
}

// Duration is written as 30s or 5m.
type Duration time.Duration

func (d *Duration) parse(text string) error {
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time, such as 30s, 5m or 24h", text)
	}
	*d = Duration(parsed)
	return nil
}

func (w *Wrapper) validate() error {
	switch {
	case len(w.Run) == 0 || w.Run[0] == "":
		return errors.New("a wrapper needs run, with its program and any fixed arguments")
	case w.MaxPerHour != nil && *w.MaxPerHour < 0:
		return errors.New("max-per-hour cannot be negative")
	}
	return nil
}

func (k *StandInKeys) widens() string {
	return firstSet(keyUse{"wrappers", len(k.Wrappers) > 0}, keyUse{"git-push", is(k.GitPush, true)},
		keyUse{"git-remotes", len(k.GitRemotes) > 0})
}

func (k *StandInKeys) apply(r *resolver, from string) error {
	for _, name := range slices.Sorted(maps.Keys(k.Wrappers)) {
		odd := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
		}
		if name == "" || name[0] == '-' || strings.ContainsFunc(name, odd) {
			return fmt.Errorf("wrappers: %q is not a name of letters, digits, '.', '_' and '-'", name)
		}
		w := k.Wrappers[name]
		if err := w.validate(); err != nil { // an empty entry is never decoded
			return fmt.Errorf("wrappers: %s: %w", name, err)
		}
		r.Wrappers = slices.DeleteFunc(r.Wrappers, func(earlier Wrapper) bool { return earlier.Name == name })
		program, ok := r.expand(w.Run[0], from)
		if !ok {
			continue
		}
		argv := []string{program}
		for _, arg := range w.Run[1:] { // a $ in an argument may be the program's own
			argv = append(argv, r.expandHome(arg))
		}
		w.Name, w.Run = name, argv
		r.Wrappers = append(r.Wrappers, w)
	}
	set(&r.GitPush, k.GitPush)
	for _, url := range k.GitRemotes {
		r.GitRemotes = append(r.GitRemotes, r.expandHome(url))
	}
	return nil
}

// Pushing says what becomes of a `guard push` that neither forces nor deletes:
// with Pass it goes ahead, with Ask it is held, and with Deny the command is off.
func (p *Policy) Pushing() Verdict {
	byKey := Deny
	if p.GitPush {
		byKey = Pass
	}
	verdict := byKey
	for _, rule := range p.Rules {
		switch {
		case rule.ID != "git.push":
		case rule.Tighten:
			verdict = max(verdict, rule.Verdict)
		case rule.Verdict == Deny: // that is about `git push`, and is the default
			verdict = byKey
		default:
			verdict = rule.Verdict
		}
	}
	if verdict == Save {
		return Pass
	}
	return verdict
}
