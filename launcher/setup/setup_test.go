package setup

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"guard/internal/guardtest"
)

func TestManages(t *testing.T) {
	w := guardtest.New(t)
	for line, want := range map[string]bool{
		"": false, "update": true, "--version": true, "--version --resume": false, "auth login": true, "plugin install a@b": true,
		"mcp add a -- npx -p b c": true, "mcp add --transport http a https://example.com": true, "mcp login a": true,
		"mcp": false, "mcp list": false, "mcp get a": false, "mcp serve": false, "plugin eval": false, "plugin test": false, "doctor": false,
		"import": false, "agents": false, "--debug mcp add a b": false, "update -p": false, "purge -cp": false, "install -- --print": false,
	} {
		if got := Manages(strings.Fields(line), w.Project); got != want {
			t.Errorf("claude %s: got %v", line, got)
		}
	}
	if w.Write("../.mcp.json", "{}"); Manages([]string{"mcp", "login", "a"}, w.Project) {
		t.Error("a project's server is logged in to outside")
	}
}

func apply(t *testing.T, plan func(Options) (*Plan, error), w *guardtest.World) int {
	t.Helper()
	p, err := plan(Options{Env: w.Env, Hook: true})
	guardtest.Check(t, err)
	for _, step := range p.Steps {
		_, err := p.Apply(step)
		guardtest.Check(t, err)
	}
	return len(p.Steps)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const settings = "~/.claude/settings.json"
	for name, text := range map[string]string{
		"empty":    "",
		"braces":   "{}",
		"one line": `{"b":1,"hooks":{"Stop":[]},"a":[2]}`,
		"windows":  "\ufeff{\r\n    \"b\": 1\r\n}\r\n",
		"nulls":    `{"hooks": null, "permissions": {"deny": null}}`,
		"spaces":   `{ "permissions" : { "deny" : [ "x" ] } }`,
		"comments": "// top\n{\n  \"b\": 1, // why\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.New(t)
			w.Write(settings, text)
			w.Write("~/.bashrc", "no newline")
			apply(t, Install, w)
			after := w.Read(settings)
			plain := []byte(strings.TrimPrefix(after, "\ufeff"))
			if name == "comments" {
				plain, _ = hujson.Standardize(plain)
			}
			var got hookSettings
			if err := json.Unmarshal(plain, &got); err != nil || len(got.Hooks["PreToolUse"]) != 1 || len(got.Permissions.Deny) < 10 ||
				name == "windows" && (after[0] != text[0] || strings.Count(after, "\n") != strings.Count(after, "\r\n")) ||
				strings.Contains(text, "// why") != strings.Contains(after, "// why") {
				t.Errorf("%v in\n%s", err, after)
			}
			if apply(t, Install, w) != 0 {
				t.Error("a second setup changes something")
			}
			if apply(t, Remove, w); w.Read(settings) != text || w.Read("~/.bashrc") != "no newline" {
				t.Errorf("removal left %q and %q", w.Read(settings), w.Read("~/.bashrc"))
			}
		})
	}
}

func TestAFileThatChangedMeanwhileIsLeftAlone(t *testing.T) {
	w := guardtest.New(t)
	p, err := Install(Options{Env: w.Env})
	guardtest.Check(t, err)
	w.Write("~/.bashrc", "new\n")
	if _, err := p.Apply(p.Steps[0]); err == nil || w.Read("~/.bashrc") != "new\n" {
		t.Errorf("got %v and %q", err, w.Read("~/.bashrc"))
	}
}
