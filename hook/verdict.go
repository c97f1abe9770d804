package hook

import (
	"cmp"
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/presets"
)

// A finding is a rule that applies to a part of the call.
type finding struct {
	rule    string
	verdict presets.Verdict
	command *shell.Command // nil for a tool other than the shell
	outer   *shell.Command // the command in the call that leads to it, if that is another
	would   string         // completes "it would …"
	path    string         // the path that it is about, with symlinks resolved
	reason  string
	next    string
	// refused names the grant without which the sandbox refuses it, whatever the user answers.
	refused string
	// weight picks among equal verdicts: the agent should hear first of what no rewording gets past.
	weight int
	by     *presets.Rule // the user's rule that gave the verdict
}

// needs words the way forward where a command of the user's would open the sandbox.
func (f *finding) needs(allow string) {
	f.refused = "unless they run `" + allow + "`"
	f.next = strings.TrimSuffix(presets.HandOver, ".") + ", or to run `" + allow + "` there."
}

func builtin(id string) *presets.BuiltinRule {
	return &presets.BuiltinRules[slices.IndexFunc(presets.BuiltinRules[:], func(r presets.BuiltinRule) bool { return r.ID == id })]
}

// find applies a built-in rule with its usual wording.
func (h *hearing) find(e effect.Effect, id, would string) {
	h.apply(e, finding{rule: id, would: would})
}

// apply gives a finding the verdict of its built-in rule, as the user's rules change it.
func (h *hearing) apply(e effect.Effect, f finding) presets.Verdict {
	rule := builtin(f.rule)
	f.verdict = rule.Verdict
	f.reason, f.next = cmp.Or(f.reason, rule.Reason), cmp.Or(f.next, rule.Next)
	decide(h.policy, &f, func(r *presets.Rule) bool {
		if r.ID != "" {
			return r.ID == f.rule && h.covers(r, e, f.path)
		}
		// An exception for a command or a tool lifts what the built-in rules find in it.
		excepts := r.Verdict == presets.Pass || len(r.Args) > 0 && r.Verdict < rule.Verdict
		return excepts && !r.Tighten && !rule.Firm && (r.Command != "" || f.rule == "send.tool") && h.covers(r, e, f.path)
	})
	if f.by == nil {
		if f.weight++; rule.Firm {
			f.weight++
		}
	}
	h.keep(e, f)
	return f.verdict
}

// decide lets the narrowest of the user's rules that apply give the verdict, or
// the last of equally narrow ones. A project's rules can then only raise it.
func decide(policy *presets.Policy, f *finding, applies func(*presets.Rule) bool) {
	narrowest := -1
	for _, tighten := range []bool{false, true} {
		for i := range policy.Rules {
			r := &policy.Rules[i]
			if r.Tighten != tighten || !applies(r) {
				continue
			}
			if tighten && r.Verdict > f.verdict || !tighten && narrowness(r) >= narrowest {
				f.verdict, f.by, narrowest = r.Verdict, r, narrowness(r)
			}
		}
	}
}

// usually returns the verdict of a built-in rule where no exception applies.
func usually(policy *presets.Policy, id string) finding {
	f := finding{verdict: builtin(id).Verdict}
	decide(policy, &f, func(r *presets.Rule) bool { return r.ID == id && !isNarrow(r) })
	return f
}

func isNarrow(r *presets.Rule) bool { return r.Command != "" || r.Tool != "" || len(r.Paths) > 0 }

func narrowness(r *presets.Rule) int {
	n := len(r.Args) + min(1, len(r.Paths))
	for _, name := range []string{r.Command, r.Tool} {
		if name != "" && !strings.Contains(name, "*") {
			n++
		}
	}
	return n
}

// covers reports whether an effect lies within what a rule names.
func (h *hearing) covers(r *presets.Rule, e effect.Effect, path string) bool {
	if !h.usesTool(r) || len(r.Paths) > 0 && !slices.ContainsFunc(r.Paths, func(dir presets.Path) bool { return path != "" && h.policy.Within(path, dir.Path) }) {
		return false
	}
	if r.Command == "" {
		return true
	}
	// An exception for one path is none for another path in the same command.
	if isPath := func(arg string) bool { return strings.HasPrefix(arg, "/") }; path != "" && slices.ContainsFunc(r.Args, isPath) &&
		!slices.ContainsFunc(r.Args, func(arg string) bool {
			return effect.Wildcard(arg, path) || isPath(arg) && h.policy.Within(path, presets.Real(arg))
		}) {
		return false
	}
	names := func(c *shell.Command) bool { return isCommand(c, r.Command, r.Args) }
	return e.Command != nil && names(e.Command) || slices.ContainsFunc(e.Within, names)
}

func (h *hearing) usesTool(r *presets.Rule) bool {
	return r.Tool == "" || effect.Wildcard(r.Tool, h.call.Tool) || r.Tool == claudeName(h.call.Tool) || strings.HasPrefix(h.call.Tool, r.Tool+"__")
}

func isCommand(c *shell.Command, name string, args []string) bool {
	return len(c.Args) > 0 && (effect.Wildcard(name, c.Name()) || name == effect.Program(c)) &&
		(effect.Matches(c.Args[1:], args) || effect.Matches(effect.SpelledOut(c), args))
}

// commandRules applies the user's rules and wrappers to a command that starts.
func (h *hearing) commandRules(e effect.Effect) {
	h.userRule(e, "command.", func(r *presets.Rule) bool {
		return r.ID == "" && r.Command != "" && h.usesTool(r) && isCommand(e.Command, r.Command, r.Args)
	})
	for _, w := range h.policy.Wrappers {
		for _, replaced := range w.Replaces {
			if words := strings.Fields(replaced); len(words) > 0 && isCommand(e.Command, words[0][strings.LastIndexByte(words[0], '/')+1:], words[1:]) {
				h.apply(e, finding{rule: "run.wrapped", would: "run " + replaced + " directly", next: "Use `guard call " + w.Name + "` with the same arguments."})
			}
		}
	}
}

func (h *hearing) toolRules() {
	h.userRule(effect.Effect{}, "tool.", func(r *presets.Rule) bool { return r.ID == "" && r.Command == "" && h.usesTool(r) })
}

// userRule applies a rule that the user wrote from scratch. Its id is made of what it names.
func (h *hearing) userRule(e effect.Effect, family string, applies func(*presets.Rule) bool) {
	f := finding{verdict: presets.Pass, next: presets.HandOver}
	if decide(h.policy, &f, applies); f.verdict == presets.Pass {
		return
	}
	name := cmp.Or(f.by.Command, f.by.Tool)
	f.rule, f.would = family+name, "break a rule about "+strings.Join(append([]string{name}, f.by.Args...), " ")
	h.loss.Unknown = h.loss.Unknown || f.verdict == presets.Save
	h.keep(e, f)
}

// keep remembers a finding if it is the strictest so far.
func (h *hearing) keep(e effect.Effect, f finding) {
	const maxQuotes = 5
	if f.verdict > h.worst.verdict || f.verdict == h.worst.verdict && f.weight > h.worst.weight {
		if f.command = e.Command; len(e.Within) > 0 {
			f.outer = e.Within[0]
		}
		h.worst, h.quotes = f, nil
	}
	if e.Quote.Line > 0 && f.rule == h.worst.rule && f.verdict == h.worst.verdict && len(h.quotes) < maxQuotes && !slices.Contains(h.quotes, e.Quote) {
		h.quotes = append(h.quotes, e.Quote)
	}
}
