package presets

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "presets:\n  a:\n    hide: [~/x]\n"
	for name, c := range map[string]struct{ text, want string }{
		"clean":          {clean, ""},
		"windows":        {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), ""},
		"utf-16":         {"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00", ""},
		"one string":     {"presets:\n  a:\n    hide: ~/x", ""},
		"anchor":         {"x-a: &a {hide: [~/x]}\npresets:\n  a:\n    <<: *a\n", ""},
		"quoted reason":  {clean + "    description: “Mine”\n", ""},
		"tab":            {"presets:\n\ta:\n", "f:2: this line is indented with a tab"},
		"bare tilde":     {"presets:\n  a:\n    hide: [~]\n", "f:3: YAML reads a bare ~ as null"},
		"fence":          {"```yaml\n" + clean + "```\n", "f:1: this line is a Markdown code fence"},
		"no-break colon": {"presets:\n  a:\n    hide:\u00a0~/x\n    env: [A]\n", "f:3: a no-break space"},
		"no-break last":  {"presets:\n  a:\n    hide:\u00a0~/x\n", "no-break"},
		"no-break comma": {"presets:\n  a:\n    hide: [a,\u00a0~/x]\n", "no-break"},
		"curly quotes":   {"presets:\n  a:\n    hide: [“~/x”]\n", "f:3: hide: “~/x” is in typographic quotes"},
	} {
		file, err := Parse("f", []byte(c.text))
		if c.want == "" && (err != nil || len(file.Presets["a"].Hide) != 1 || file.Presets["a"].Hide[0].Path != "~/x") ||
			!strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, %v; want %q", name, file, err, c.want)
		}
	}
}
