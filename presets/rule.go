package presets

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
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
	// Paths narrow a change of a built-in rule to what lies in these folders.
	Paths   []Path  `yaml:"paths"`
	Verdict Verdict `yaml:"verdict"`
	Reason  string  `yaml:"reason"`
	At      Pos
	From    string
	// Tighten marks a project's rule, which may only raise a verdict.
	Tighten bool
}

func (r *Rule) validate() error {
	if words := strings.Fields(r.Command); len(words) > 0 { // "command: git push"
		r.Command, r.Args = filepath.Base(words[0]), append(words[1:], r.Args...)
	}
	switch {
	case r.Verdict == 0 || r.ID == "" && r.Command == "" && r.Tool == "":
		return errors.New("a rule needs a verdict, and an id, a command or a tool")
	case len(r.Args) > 0 && r.Command == "":
		return errors.New("a rule with args needs a command")
	case slices.Contains(r.Args, ""):
		return errors.New("a rule's args must not be empty")
	case len(r.Paths) > 0 && r.ID == "":
		return errors.New("a rule with paths needs the id of the built-in rule that it changes")
	case r.ID == "":
		return nil
	}
	ids := make([]string, len(BuiltinRules))
	for i, rule := range BuiltinRules {
		ids[i] = rule.ID
	}
	_, err := choose("rule", r.ID, ids...)
	return err
}

func (k *RuleKeys) widens() string {
	return firstSet(keyUse{"verdict: pass", slices.ContainsFunc(k.Rules, func(r Rule) bool { return r.Verdict == Pass })})
}

func (k *RuleKeys) apply(r *resolver, from string) error {
	r.Rules = slices.Grow(r.Rules, len(k.Rules))
	for _, rule := range k.Rules {
		rule.From, rule.Tighten = from, r.tighten
		paths := rule.Paths
		rule.Paths = nil
		for _, path := range paths {
			if f, ok := r.locate(path, from); ok {
				rule.Paths = append(rule.Paths, Path{Path: f.path})
			}
		}
		if len(paths) == 0 || len(rule.Paths) > 0 { // with its paths dropped, a narrow rule would be a wide one
			r.Rules = append(r.Rules, rule)
		}
	}
	return nil
}
