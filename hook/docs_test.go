package hook_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"guard/hook"
	"guard/internal/guardtest"
	"guard/presets"
)

func TestDocsListEveryRule(t *testing.T) {
	t.Setenv("LONG", strings.Repeat("a", presets.MaxPath))
	data, err := os.ReadFile("../docs/rules.md")
	guardtest.Check(t, err)
	_, table, _ := strings.Cut(string(data), "## Built-in rules")
	table, _, _ = strings.Cut(table, "\n## ")
	if rows := strings.Count(table, "\n| `"); rows != len(presets.BuiltinRules) {
		t.Errorf("the table has %d rows for %d rules", rows, len(presets.BuiltinRules))
	}
	p := newProject(t)
	const keys = "wrappers: {announce: {run: [/bin/post-update], replaces: [post-update]}}"
	judges := []*hook.Judge{hook.New(p.policy(keys)), hook.New(p.policy(keys, "strict"))}
	for _, rule := range presets.BuiltinRules {
		_, row, found := strings.Cut(table, "\n| `"+rule.ID+"` | ")
		row, _, _ = strings.Cut(row, " |\n")
		cells := strings.Split(row, " | ")
		if !found || len(cells) != 4 {
			t.Errorf("%s has no row", rule.ID)
			continue
		}
		call := hook.Command(p.Project, strings.Trim(cells[3], "`"))
		if tool, ok := strings.CutPrefix(cells[3], "the tool "); ok {
			call, err = hook.Parse(fmt.Appendf(nil, `{"tool_name": %q}`, strings.Trim(tool, "`")))
			guardtest.Check(t, err)
		}
		usual, strict := judges[0].Judge(call), judges[1].Judge(call)
		if usual.Verdict.String() != cells[0] || strict.Verdict.String() != cells[1] || usual.Rule != rule.ID && strict.Rule != rule.ID {
			t.Errorf("the example of %s gets %s %s, and under strict %s %s", rule.ID, usual.Verdict, usual.Rule, strict.Verdict, strict.Rule)
		}
	}
}

func TestDocsExampleLoads(t *testing.T) {
	data, err := os.ReadFile("../docs/rules.md")
	guardtest.Check(t, err)
	_, example, _ := strings.Cut(string(data), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	p := newProject(t)
	p.Presets(example)
	judge := hook.New(p.Policy("house-rules"))
	for command, want := range map[string]presets.Verdict{"sudo docker run x": presets.Deny, "docker ps": presets.Pass, "git push": presets.Ask, "rm ~/scratch/a": presets.Pass} {
		if got := judge.Judge(hook.Command(p.Project, command)); got.Verdict != want {
			t.Errorf("%s: got %s, want %s", command, got.Verdict, want)
		}
	}
}
