package hook_test

import (
	"slices"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/effect"
)

// listed reports whether an entry stops a command, as Claude Code matches them.
func listed(entries []string, command string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		pattern, ok := strings.CutPrefix(strings.TrimSuffix(entry, ")"), "Bash(")
		return ok && (effect.Wildcard(pattern, command) || pattern == command+" *")
	})
}

func TestDenyList(t *testing.T) {
	p := newProject(t)
	commands := []string{"docker ps", "git push --dry-run", "git push --force origin main --dry-run", "git push", "rm -rf /tmp/x", "git reset --hard"}
	for _, c := range readCases(t) {
		commands = append(commands, c.command)
	}
	for _, c := range []struct {
		rules   string
		presets []string
		stops   []string
	}{
		{"", nil, []string{"git push --force", "git push -f origin topic", "git push origin +main"}},
		{"", []string{"strict"}, []string{"sed -i x y", "awk 1", "rm -rf src", "git reset --hard", "git add -A", "eval x"}},
		{"{command: docker, verdict: deny}", nil, []string{"docker ps", "docker"}},
		{"{command: docker, verdict: deny}, {command: docker, args: [ps], verdict: pass}", nil, nil},
		{"{id: git.push, verdict: ask}", nil, nil},
		{"{command: git, args: [push], verdict: pass}", nil, nil},
		{"{command: git, args: [status], verdict: pass}", nil, []string{"git push --force"}},
		{"{id: delete.temp, verdict: pass}, {command: sed, args: [-n], verdict: pass}", []string{"strict"}, []string{"awk 1"}},
	} {
		keys := "rules: [" + c.rules + "]"
		entries, judge := hook.DenyList(p.policy(keys, c.presets...)), p.judge(keys, c.presets...)
		for _, command := range c.stops {
			if !listed(entries, command) {
				t.Errorf("%v %s: nothing stops %s", c.presets, c.rules, command)
			}
		}
		for _, command := range commands {
			if got := judge(command).Verdict; listed(entries, command) && got.String() != "deny" {
				t.Errorf("%v %s: the list stops %s, whose verdict is %s", c.presets, c.rules, command, got)
			}
		}
	}
	entries := hook.DenyList(p.policy("rules: [{tool: WebSearch, verdict: deny}]"))
	for _, want := range []string{"WebSearch", "Edit(/" + p.Project + "/.claude/settings.json)", "Edit(/" + p.Home + "/.config/guard/**)"} {
		if !slices.Contains(entries, want) {
			t.Errorf("%s is not in %q", want, entries)
		}
	}
}

// These forms were tried on the real Claude Code.
func TestDenyListEscapesPaths(t *testing.T) {
	policy := newProject(t).policy("")
	policy.Project = `/a\b?c*(d) [e]`
	if want := `Edit(//a?b?c\*(d) \[e\]/.mcp.json)`; !slices.Contains(hook.DenyList(policy), want) {
		t.Errorf("%s is not in %q", want, hook.DenyList(policy))
	}
}
