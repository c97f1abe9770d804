package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"guard/internal/guardtest"
	"guard/presets"
)

func allow(preset, path string) Change {
	c := Change{Preset: preset}
	c.Grants.Allow = []presets.Path{{Path: path}}
	return c
}

func TestAddOnlyInserts(t *testing.T) {
	const whole = "presets:\n  p:\n    allow:\n      - ~/new\n"
	for _, c := range []struct{ name, before, after string }{
		{"empty", "", whole},
		{"comment", "# mine\n", "# mine\n" + whole},
		{"document marker", "---\n# mine\n", "---\n# mine\n" + whole},
		{"no presets", "version: 1 # one\n", "version: 1 # one\n" + whole},
		{"null presets", "presets:\n# later\n", whole + "# later\n"},
		{"the word null", "presets: null\n", "presets: {p: {allow: [~/new]}}\n"},
		{"empty braces", "presets: {}\n", "presets: {p: {allow: [~/new]}}\n"},
		{"there already", "presets:\n  p: {allow: '~/new'}\n", "presets:\n  p: {allow: '~/new'}\n"},
		{"four spaces", "presets:\n    q:\n        env: [A]\n\n# on\nversion: 1\n", "presets:\n    q:\n        env: [A]\n    p:\n      allow:\n        - ~/new\n\n# on\nversion: 1\n"},
		{"comments below", "presets:\n  q:\n    # env: [A]\n# end\n", "presets:\n  q:\n    # env: [A]\n  p:\n    allow:\n      - ~/new\n# end\n"},
		{"block list", "presets:\n  p:\n    allow:\n    - a # why\n    env: [A]\n", "presets:\n  p:\n    allow:\n    - a # why\n    - ~/new\n    env: [A]\n"},
		{"cage's form", "presets:\n  p:\n    allow:\n      - path: a\n        eval-symlinks: true\n", "presets:\n  p:\n    allow:\n      - path: a\n        eval-symlinks: true\n      - ~/new\n"},
		{"flow list", "presets:\n  p:\n    allow: [\"é]\", b]  # [why]\n", "presets:\n  p:\n    allow: [\"é]\", b, ~/new]  # [why]\n"},
		{"empty list", "presets:\n  p:\n    allow: []\n", "presets:\n  p:\n    allow: [~/new]\n"},
		{"last comma", "presets:\n  p:\n    allow: [\n      a,\n    ]\n", "presets:\n  p:\n    allow: [\n      a, ~/new\n    ]\n"},
		{"comment in a list", "presets:\n  p:\n    allow: [\n      a, # why\n    ]\n", "presets:\n  p:\n    allow: [\n      a, # why\n     ~/new]\n"},
		{"one string", "presets:\n  p:\n    allow: a, b # why\n", "presets:\n  p:\n    allow: [\"a, b\", ~/new] # why\n"},
		{"long text", "presets:\n  p:\n    description: |\n      one\n      two\n", "presets:\n  p:\n    description: |\n      one\n      two\n    allow:\n      - ~/new\n"},
		{"alias of a list", "x-a: &a [a]\npresets:\n  p:\n    allow: *a\n", "x-a: &a [a]\npresets:\n  p:\n    allow: [*a, ~/new]\n"},
		{"alias of a preset", "x-a: &a {allow: [a]}\npresets:\n  p: *a\n", "x-a: &a {allow: [a]}\npresets:\n  p: {<<: *a, allow: [a, ~/new]}\n"},
		{"merge", "x-a: &a {allow: [a]}\npresets:\n  p:\n    <<: *a\n", "x-a: &a {allow: [a]}\npresets:\n  p:\n    <<: *a\n    allow:\n      - a\n      - ~/new\n"},
	} {
		for form, save := range map[string]func(string) string{
			"clean":   strings.Clone,
			"old mac": func(s string) string { return strings.ReplaceAll("# top\n"+s, "\n", "\r") },
			"windows": func(s string) string { return "\ufeff# top\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			if got, err := Add("f", []byte(save(c.before)), allow("p", "~/new")); err != nil || string(got) != save(c.after) {
				t.Errorf("%s, %s: got %q, %v; want %q", c.name, form, got, err, save(c.after))
			}
		}
		if _, err := Add("f", []byte(strings.TrimSuffix(c.before, "\n")), allow("p", "~/new")); err != nil && c.name != "long text" {
			t.Errorf("%s, with no last newline: %v", c.name, err)
		}
	}
}

func TestAddRefuses(t *testing.T) {
	host := Change{Preset: "p"}
	host.Grants.Hosts = []string{"https://a.test/x"}
	for _, c := range []struct {
		text   string
		change Change
		want   string
	}{
		{"presets:\n  p:\n    allow: &a [a]\n  q:\n    allow: *a\n", allow("p", "b"), "anchor"},
		{"presets:\n\tp:\n", allow("p", "b"), "tab"},
		{"\xff\xfe#\x00\n\x00", allow("p", "b"), "UTF-8"},
		{"", allow("p", "\xff"), "cannot be written"},
		{"", host, "this is a URL"},
		{"", Change{Preset: "serna", On: []presets.AutoPreset{{Command: "a"}}}, "unknown preset"},
	} {
		if _, err := Add("f", []byte(c.text), c.change); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	guardtest.Seed(t)
	word := rapid.OneOf(rapid.StringMatching(`[a~/*&!|>%@#:,\[\]{}"'\\<=?. \n-]{1,6}`), rapid.StringN(1, 8, -1),
		rapid.SampledFrom([]string{"~", "null", "true", "1", "0x1", "<<", "2001-01-01", "-", "---"}))
	rapid.Check(t, func(t *rapid.T) {
		name, path := word.Draw(t, "name"), word.Draw(t, "path")
		if strings.TrimSpace(path) == "" || strings.Contains(path, "\x00") {
			return
		}
		change := allow(name, path)
		change.On = []presets.AutoPreset{{Project: path}}
		text, err := Add("f", []byte(rapid.SampledFrom([]string{"", "{presets: {}, auto-presets: []}"}).Draw(t, "file")), change, change)
		if err != nil {
			t.Fatal(err)
		}
		file, _ := presets.Parse("f", text)
		if got := file.Presets[name].Allow; len(got) != 1 || got[0].Path != path || len(file.AutoPresets) != 1 || file.AutoPresets[0].Project != path {
			t.Fatalf("got %s", text)
		}
	})
}

func TestSavesTakeTurnsAndKeepTheFile(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "presets.yaml"), filepath.Join(dir, "dotfile")
	guardtest.Check(t, os.WriteFile(target, []byte("# mine\n"), 0o640))
	guardtest.Check(t, os.Symlink("dotfile", link))
	var edits sync.WaitGroup
	for i := range 12 {
		edits.Go(func() {
			if changed, err := Save(link, allow("p", fmt.Sprint("/a", i))); err != nil || !changed {
				t.Error(changed, err)
			}
		})
	}
	edits.Wait()
	text, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	names, _ := filepath.Glob(dir + "/*")
	if _, err := os.Readlink(link); err != nil || info.Mode() != 0o640 || strings.Count(string(text), "- /a") != 12 || !slices.Equal(names, []string{target, link}) {
		t.Errorf("got %v, %v, %v and\n%s", err, info.Mode(), names, text)
	}
}

func TestPathRisk(t *testing.T) {
	w := guardtest.New(t)
	w.Env["PATH"] += ":" + w.Path("~/tools/bin")
	w.Sh("ln -s ~/.ssh ~/innocent").Succeeds()
	policy := w.Policy()
	for path, from := range map[string]presets.Access{ // the least access that is risky
		"/": presets.Read, "~/": presets.Read, "~/.ssh": presets.Read, "~/.aws/config": presets.Read, "~/innocent": presets.Read,
		"~/.config": presets.Read, "~/.local": presets.Read, "~/other/.env": presets.Read, "~/.mozilla/firefox": presets.Read,
		"~/tools": presets.Write, "~/tools/bin/x": presets.Write, "/etc": presets.Write, "~/.config/fish": presets.Write,
		"~/notes": presets.None, "~/.config/tool": presets.None, "~/.local/share/tool": presets.None, "~/code/lib": presets.None,
	} {
		for _, access := range []presets.Access{presets.Read, presets.Write} {
			if risk := PathRisk(policy, w.Env, w.Path(path), access); (risk != "") != (from != presets.None && access >= from) {
				t.Errorf("%s %s: got %q", access, path, risk)
			}
		}
	}
}
