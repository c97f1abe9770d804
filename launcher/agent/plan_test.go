package agent_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/launcher/agent"
	"guard/presets"
)

func plan(w *guardtest.World, argv []string, names ...string) (*presets.Policy, error) {
	policy, err := presets.Resolve(presets.Request{Dir: w.Dir, Env: w.Env, Command: argv[0], Presets: names})
	guardtest.Check(w.T, err)
	_, err = agent.Plan(policy, w.Env, "", argv)
	return policy, err
}

func TestWhatIsOpened(t *testing.T) {
	const anthropic = "api.anthropic.com:443 platform.claude.com:443"
	const gateway = `{"env": {"ANTHROPIC_BASE_URL": "https://gw.example/v1", "ANTHROPIC_AUTH_TOKEN": "t"}}`
	type files = map[string]string
	for name, c := range map[string]struct {
		argv    []string
		env     presets.Env
		files   files
		presets []string
		want    string
	}{
		"default":            {want: anthropic},
		"loopback":           {env: presets.Env{"ANTHROPIC_BASE_URL": "http://localhost:4000", "ANTHROPIC_API_KEY": "k"}, want: "4000"},
		"subscription":       {env: presets.Env{"ANTHROPIC_BASE_URL": "http://[::1]:4000"}, want: "platform.claude.com:443 4000"},
		"user's settings":    {files: files{"~/.claude/settings.json": gateway}, want: "gw.example:443"},
		"BOM and CRLF":       {files: files{"~/.claude/settings.json": "\ufeff" + gateway + "\r\n", "~/.claude.json": ""}, want: "gw.example:443"},
		"inline settings":    {argv: []string{"claude", "--settings", gateway}, want: "gw.example:443"},
		"project's settings": {files: files{".claude/settings.json": gateway, ".claude/settings.local.json": gateway}, want: anthropic},
		"project's by flag":  {argv: []string{"claude", "--settings=s.json"}, files: files{"s.json": gateway}, want: anthropic},
		"config in project":  {env: presets.Env{"CLAUDE_CONFIG_DIR": "cc"}, files: files{"cc/settings.json": gateway}, want: anthropic},
		"bedrock": {env: presets.Env{"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"},
			want: "bedrock-runtime.eu-west-1.amazonaws.com:443 bedrock.eu-west-1.amazonaws.com:443"},
		"vertex": {env: presets.Env{"CLAUDE_CODE_USE_VERTEX": "true", "CLOUD_ML_REGION": "global", "VERTEX_REGION_CLAUDE_HAIKU": "us-east5"},
			want: "aiplatform.googleapis.com:443 oauth2.googleapis.com:443 us-east5-aiplatform.googleapis.com:443"},
		"MCP servers": {env: presets.Env{"ZONE": "eu"}, files: files{
			"~/.claude.json": `{"mcpServers": {"a": {"url": "https://${ZONE}.a.example/mcp"}, "wild": {"url": "https://*.example"}}, "projects": {
				"PROJECT": {"mcpServers": {"b": {"url": "http://127.0.0.1:7000"}}}, "/other": {"mcpServers": {"c": {"url": "https://c.example"}}}}}`,
			"~/.claude/settings.json":                  `{"enabledPlugins": {"on@m": true, "off@m": false}}`,
			"~/.claude/plugins/installed_plugins.json": `{"plugins": {"on@m": [{"installPath": "HOME/on"}], "off@m": [{"installPath": "HOME/off"}]}}`,
			"~/on/.mcp.json":                           `{"d": {"url": "https://d.example:8443"}}`,
			"~/off/.mcp.json":                          `{"e": {"url": "https://e.example"}}`,
			".mcp.json":                                `{"mcpServers": {"f": {"url": "https://f.example"}}}`,
		}, want: anthropic + " eu.a.example:443 d.example:8443 7000"},
		"editor": {presets: []string{"ide"}, files: files{"~/.claude/ide/7001.lock": `{"workspaceFolders": ["PROJECT"]}`,
			"~/.claude/ide/7002.lock": `{"workspaceFolders": ["/other"]}`}, want: anthropic + " 7001"},
		"editor with no preset": {files: files{"~/.claude/ide/7001.lock": `{"workspaceFolders": ["PROJECT"]}`}, want: anthropic},
		"codex": {argv: []string{"codex"}, files: files{"~/.codex/config.toml": "[mcp_servers.a]\nurl = 'https://a.example'",
			".codex/config.toml": "openai_base_url = 'https://b.example'\n[mcp_servers.c]\nurl = 'https://c.example'"},
			want: "api.openai.com:443 auth.openai.com:443 chatgpt.com:443 a.example:443"},
		"gemini": {argv: []string{"gemini"},
			files: files{"~/.gemini/.env": "GEMINI_API_KEY=k\n", ".env": "GOOGLE_GEMINI_BASE_URL=https://b.example",
				"~/.gemini/settings.json": `{"mcpServers": {"a": {"httpUrl": "https://a.example"}}} // mine`},
			want: "generativelanguage.googleapis.com:443 a.example:443"},
		"any other command": {argv: []string{"aider"}, env: presets.Env{"ANTHROPIC_BASE_URL": "https://gw.example"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.New(t)
			maps.Copy(w.Env, c.env)
			for name, text := range c.files {
				w.Write(name, strings.NewReplacer("PROJECT", w.Project, "HOME", w.Home).Replace(text))
			}
			if c.argv == nil {
				c.argv = []string{"claude"}
			}
			policy, err := plan(w, c.argv, c.presets...)
			guardtest.Check(t, err)
			var got []string
			for _, host := range policy.Hosts {
				got = append(got, host.Value)
			}
			for _, port := range policy.Ports {
				got = append(got, fmt.Sprint(port.Value))
			}
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("opened %q, want %q", got, c.want)
			}
		})
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for want, c := range map[string]struct {
		script string
		args   []string
	}{
		"settings.json: hujson: line 2": {script: `printf '{\n"a" 1}' > ~/.claude/settings.json`},
		"not a regular file":            {script: "mkfifo ~/.claude.json"},
		"is not a URL":                  {script: `echo '{"env": {"ANTHROPIC_BASE_URL": "gw.example"}}' > ~/.claude/settings.json`},
		"needs a value":                 {args: []string{"--settings"}},
		"no such file":                  {args: []string{"--settings", "none.json"}},
		"through a symlink":             {script: "echo key > ~/key && ln -s ~/key prompt", args: []string{"--append-system-prompt-file", "prompt"}},
	} {
		w := guardtest.New(t)
		w.Sh("mkdir ~/.claude\n" + c.script).Succeeds()
		if _, err := plan(w, append([]string{"claude"}, c.args...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestLinksDoNotWidenTheGrants(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Write("~/.ssh/id", "key")
	w.Write("~/private/notes", "notes")
	w.Write("~/.claude/.credentials.json", "{}")
	history := "~/.claude/projects/" + strings.ReplaceAll(w.Project, "/", "-")
	w.Sh("mkdir -p sub ~/.claude/skills " + history + " && ln -s ~/private " + history + "/memory && ln -s ~/private/notes CLAUDE.md && " +
		"ln -s ~/private/notes ~/code/CLAUDE.md && ln -s ~/.ssh ~/.claude/skills/a && ln -s ~ ~/.claude/skills/b").Succeeds()
	w.Dir = w.Path("sub")
	policy, err := plan(w, []string{"claude"})
	guardtest.Check(t, err)
	for path, want := range map[string]presets.Access{"~/.ssh/id": presets.None, "~/private/notes": presets.None, "~/.claude.json": presets.None,
		"~/.claude/.credentials.json": presets.None, "~/.claude/skills": presets.Read, history: presets.None, history + "-sub": presets.Write} {
		if got := policy.Access(w.Path(path)); got != want {
			t.Errorf("%s: %v, want %v", path, got, want)
		}
	}
}
