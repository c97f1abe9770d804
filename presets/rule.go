package presets

import (
	"errors"
	"slices"
)

// Verdict is the hook's answer. A greater one is stricter, and the zero one lets nothing run.
type Verdict uint8

// The verdicts.
const (
	Pass Verdict = iota + 1
	Save
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"deny", "pass", "save", "ask", "deny"}[v] }

// Runs reports whether a call with this verdict goes ahead with no question.
func (v Verdict) Runs() bool { return v == Pass || v == Save }

func (v *Verdict) parse(text string) error {
	i, err := choose("verdict", text, "pass", "save", "ask", "deny")
	*v = Verdict(i + 1)
	return err
}

// RuleKeys are a preset's keys about the hook's rules.
type RuleKeys struct {
	Rules []Rule `yaml:"rules"`
}

// RulePolicy is the part of a Policy about the hook's rules.
type RulePolicy struct {
	Rules []Rule
}

// Rule is one of the user's rules, or a change to a built-in one.
type Rule struct {
	ID      string   `yaml:"id"`
	Command string   `yaml:"command"`
	Args    []string `yaml:"args"`
	Tool    string   `yaml:"tool"`
	Verdict Verdict  `yaml:"verdict"`
	Reason  string   `yaml:"reason"`
	At      Pos      `yaml:"-"`
	From    string   `yaml:"-"`
	// Tighten marks a project's rule, which may only raise a verdict.
	Tighten bool `yaml:"-"`
}

func (r *Rule) validate() error {
	if r.Verdict == 0 || r.ID == "" && r.Command == "" && r.Tool == "" {
		return errors.New("a rule needs a verdict, and an id, a command or a tool")
	}
	return nil
}

func (k *RuleKeys) widens() string {
	return firstSet(keyUse{"verdict: pass", slices.ContainsFunc(k.Rules, func(r Rule) bool { return r.Verdict == Pass })})
}

func (k *RuleKeys) apply(r *resolver, from string) error {
	for _, rule := range k.Rules {
		rule.From, rule.Tighten = from, r.tighten
		r.Rules = append(r.Rules, rule)
	}
	return nil
}
