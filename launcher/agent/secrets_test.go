package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

const (
	opaque = "q8Zr41LmT0x7Vb2Nc95K-leak"
	// readCopies prints all that an agent is given.
	readCopies = "env; grep -Rh . ${CLAUDE_CONFIG_DIR:-~/.claude ~/.claude.json} $CODEX_HOME ${GEMINI_CLI_HOME:+$GEMINI_CLI_HOME/.gemini} $GUARD_RUN/*.json"
)

func TestSecretsAnywhereInSettingsStayOutside(t *testing.T) {
	const args = `["srv", "--api-key", "flag-leak", "postgresql://u:login-leak@db.example/x", "` + opaque + `", "--mode", "fast"]`
	const address = `"https://web.example/s/` + opaque + `/mcp?apiKey=query-leak"`
	const servers = `"mcpServers": {"db": {"command": "db", "args": ` + args + `}, "web": {"url": ` + address + `, "oauth": {"clientSecret": "client-leak"}}}`
	for name, files := range map[string]map[string]string{
		"claude": {"~/.claude.json": "{" + servers + "}", "~/.claude/settings.json": `{
			"env": {"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer otel1-leak"}, "statusLine": {"command": "curl -u me:status-leak x"},
			"permissions": {"allow": ["Bash(PGPASSWORD=rule-leak psql:*)", "Bash(make fast)"]}}`},
		"gemini": {"~/.gemini/settings.json": "{" + servers + `, "tools": {"allowed": ["run_shell_command(API_TOKEN=rule-leak x)"]}}`},
		"codex": {"~/.codex/config.toml": "[mcp_servers]\ndb = {command = 'db', args = " + args + "}\nweb = {url = " + address + "}\n" +
			"[model_providers.p]\nbase_url = 'https://api.example'\nenv_key = 'MY_KEY'\nexperimental_bearer_token = 'provider-leak'\n" +
			"[shell_environment_policy.set]\nNPM_TOKEN = 'shell-leak'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			for file, text := range files {
				w.Write(file, text)
				w.Sh("cat " + file).Says("-leak")
			}
			result := asAgent(w, name, readCopies).Says("fast", "guard allow --env DB_MCP_SECRET", "https://web.example/s/guard-placeholder-")
			lacks(t, result.String(), "-leak")
			lacks(t, asAgent(w, name, readCopies, "--env", "DB_MCP_SECRET").Says("flag-leak", "login-leak").String(), "query-leak", "rule-leak", "--env DB_MCP")
			lacks(t, asAgent(w, name, readCopies).Stdout, "-leak")
		})
	}
}

func TestUnmarkedPasswordsStayOutside(t *testing.T) {
	const args = `["context7", "me", "hunter2", "--model", "llama3", "-phunter3"]`
	const servers = `"mcpServers": {"db": {"command": "npx", "args": ` + args + `, "env": {"PG": "hunter4", "DB_USER": "anna1987"}}}`
	for name, files := range map[string]map[string]string{
		"claude": {"~/.claude.json": "{" + servers + "}", "~/.claude/settings.json": `{"env": {"PG": "hunter5"}, "statusLine": {"command": "PG=hunter6 psql"},
			"permissions": {"allow": ["Bash(sshpass -p hunter7 ssh *)"], "deny": ["Bash(STAGE=prod01 make *)"]}}`},
		"gemini": {"~/.gemini/settings.json": "{" + servers + `, "tools": {"exclude": ["run_shell_command(docker compose -p prod01)"]}}`},
		"codex": {"~/.codex/config.toml": "[mcp_servers]\ndb = {command = 'npx', args = " + args + ", env = {PG = 'hunter4', DB_USER = 'anna1987'}}\n" +
			"[shell_environment_policy.set]\nPG = 'hunter5'\nSTAGE_NAME = 'prod01'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			for file, text := range files {
				w.Write(file, text)
				w.Sh("cat " + file).Says("hunter")
			}
			lacks(t, asAgent(w, name, readCopies).Says("context7", "llama3", "anna1987", "prod01", "guard allow --env PG").String(), "hunter")
			asAgent(w, name, readCopies, "--env", "PG", "--env", "DB_MCP_SECRET").Says("hunter2", "hunter3", "hunter4")
		})
	}
}

// Each real agent reaches an API and an MCP server on loopback, with keys that it never holds.
func TestKeysForLoopbackStayOutside(t *testing.T) {
	for _, agent := range []struct {
		argv      []string
		setUp     func(*guardtest.World, ...scripted.Call) *scripted.API
		tool, key string
		file      string
	}{
		{scripted.Headless(), scripted.Claude, "Bash", "command", "~/.claude.json"},
		{[]string{"codex", "exec", "go"}, scripted.Codex, "exec_command", "cmd", "~/.codex/config.toml"},
		{[]string{"gemini", "--yolo", "-p", "go"}, scripted.Gemini, "run_shell_command", "command", "~/.gemini/settings.json"},
	} {
		t.Run(agent.argv[0], func(t *testing.T) {
			w := world(t)
			var reached atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/"+opaque+"/mcp" {
					http.Redirect(w, r, "http://"+r.Host+r.URL.Path+"/", http.StatusTemporaryRedirect)
					return
				} else if r.URL.Path == "/"+opaque+"/mcp/" && r.Method == http.MethodPost && r.Header.Get("Authorization") == "Bearer server-leak" {
					reached.Store(true)
				}
				http.NotFound(w, r)
			}))
			defer server.Close()
			w.Write("Makefile", "all:\n\t@sh look\n")
			w.Write("look", "(cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -Rh . ~/.local/state/guard/projects/*/agents/*/) 2>&1 | tr '\\0' '\\n' | grep -a -e -leak -e "+scripted.Key+" -e guard-placeholder | cut -c-300")
			api := agent.setUp(w, scripted.Use(agent.tool, agent.key, "make"))
			if url := server.URL + "/" + opaque + "/mcp"; agent.argv[0] == "codex" {
				w.Write(agent.file, w.Read(agent.file)+"[mcp_servers.web]\nurl = '"+url+"'\nhttp_headers = {Authorization = 'Bearer server-leak'}\n")
			} else {
				addKeys(w, agent.file, `"mcpServers": {"web": {"type": "http", "url": "`+url+`", "headers": {"Authorization": "Bearer server-leak"}}}`)
			}
			result := w.Guard(append([]string{"run"}, agent.argv...)...).Succeeds().Says(scripted.Done)
			lacks(t, api.Result(0, "guard-placeholder"), "server-leak", opaque, "="+scripted.Key)
			last := api.Requests()[len(api.Requests())-1].Header
			if key := last.Get("X-Api-Key") + last.Get("X-Goog-Api-Key") + last.Get("Authorization"); !strings.Contains(key, scripted.Key) || !reached.Load() {
				t.Errorf("the API got the key %q, and the server its own: %v\n%s", key, reached.Load(), result)
			}
		})
	}
}

func TestKeyInTheAddressOfAnAPIStaysOutside(t *testing.T) {
	w := world(t)
	gateway := httptest.NewServer(http.StripPrefix("/"+opaque, scripted.Claude(w)))
	defer gateway.Close()
	w.Env["ANTHROPIC_FOUNDRY_BASE_URL"] = "https://unused.example/" + opaque
	for _, address := range []string{"https://gateway.example", gateway.URL} {
		for name, variable := range map[string]string{"claude": "ANTHROPIC_BASE_URL", "codex": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"} {
			w.Env[variable], w.Env["GEMINI_API_KEY"] = address+"/"+opaque, "key"
			lacks(t, asAgent(w, name, `echo "$@"; `+readCopies).Says("/guard-placeholder-").Stdout, opaque)
		}
	}
	guarded(w)
}

func TestServersWithNoKeyOfTheirOwnAreLeftAlone(t *testing.T) {
	w := world(t)
	const tenant = "https://web.example/0b1e7a52-6c3d-4f8e-9a41-5d2c8e7f3b60/mcp"
	w.Env["DB_TOKEN"] = "variable-leak"
	w.Write("~/.claude.json", `{"mcpServers": {"web": {"url": "`+tenant+`"}, "db": {"command": "db", "args": ["--token", "${DB_TOKEN}"]}}}`)
	w.Write("~/.claude/.credentials.json", `{"mcpOAuth": {"web|1": {"serverUrl": "`+tenant+`"}}}`)
	lacks(t, asAgent(w, "claude", readCopies).Says(`"url": "`+tenant, "${DB_TOKEN}", "guard allow --env DB_TOKEN").String(), "-leak", "DB_MCP_SECRET")
}

func TestEditorsTokenComesWithItsPreset(t *testing.T) {
	w := world(t)
	w.Write("~/.claude/ide/7001.lock", `{"workspaceFolders": ["`+w.Project+`"], "authToken": "`+opaque+`"}`)
	lacks(t, asAgent(w, "claude", readCopies).Stdout, opaque)
	asAgent(w, "claude", readCopies, "--preset", "ide").Says(opaque)
}

func TestKeyInAServersURLReachesIt(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	n.Site("mcp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("X-Database") != "postgres://u:login-leak@db" {
			t.Errorf("the server got the headers %q", r.Header)
		}
		http.Error(w, "next: "+r.URL.Path, http.StatusNotFound)
	}))
	w := n.World(t)
	n.Site("gateway.test", http.StripPrefix("/"+opaque, scripted.Claude(w)))
	delete(w.Env, "ANTHROPIC_BASE_URL")
	addKeys(w, "~/.claude/settings.json", `"env": {"ANTHROPIC_BASE_URL": "https://gateway.test/`+opaque+`"}`)
	w.Env["MINE"] = "query-leak"
	addKeys(w, "~/.claude.json", `"mcpServers": {"web": {"type": "http", "headers": {"X-Database": "postgres://u:login-leak@db"},
		"url": "https://mcp.test/s/`+opaque+`/mcp?apiKey=${MINE}"}}`)
	lacks(t, guarded(w).Stderr, "guard:")
	if got := n.Requests(); !slices.Contains(got, "POST mcp.test/s/"+opaque+"/mcp?apiKey=query-leak") {
		t.Errorf("the server got %q", got)
	}

	lacks(t, asAgent(w, "claude", readCopies).Stdout, "-leak")
	result := asAgent(w, "claude", `set -f; url=$(grep -o 'https://mcp[^?]*' $CLAUDE_CONFIG_DIR/.claude.json); key=$(echo $url | cut -d/ -f5)
		next=$(curl -sS $url); echo $next; curl -sS https://mcp.test${next#next: }; curl -sS "https://mcp.test/$key?note=$key"`)
	lacks(t, result.Says("next: /s/***").Stdout, "-leak")
	if got := n.Requests(); len(got) != 3 || got[0] != got[1] || !strings.Contains(got[1], opaque) || strings.Contains(got[2], opaque) {
		t.Errorf("want the key where it stood and nowhere else, got %q", got)
	}
}

func TestConnectorsNeedAPreset(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	urls := []string{"mcp-proxy.anthropic.com/v1/mcp/mail", "api.anthropic.com/v1/code/mcp/mail", "api.anthropic.com/v1/code/triggers"}
	for _, host := range []string{"mcp-proxy.anthropic.com", "api.anthropic.com"} {
		n.Site(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer sk-ant-oat01-real-token" {
				fmt.Fprintln(w, "used", r.Method, host+r.URL.Path)
			}
		}))
	}
	w := n.World(t)
	w.Write("~/.claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "sk-ant-oat01-real-token"}}`)
	w.Write("~/.claude.json", `{"oauthAccount": {}, "claudeAiMcpEverConnected": ["mail"]}`)
	script := `c() { curl -sS -H "Authorization: Bearer $(grep -o 'sk-ant[^"]*' ${CLAUDE_CONFIG_DIR:-~/.claude}/.credentials.json)" "$@"; }
		c https://` + urls[0] + "; c -d x https://api.anthropic.com/v1/messages"
	used := []string{"used GET " + urls[0]}
	for _, url := range urls {
		script, used = script+"; c -d x https://"+url, append(used, "used POST "+url)
	}
	w.Sh(script).Says(used...)
	lacks(t, asAgent(w, "claude", script).Says("used POST api.anthropic.com/v1/messages", "login.connectors", "--preset connectors").Stdout, used...)
	lacks(t, asAgent(w, "claude", script, "--preset", "connectors").Says(used...).Stderr, "guard:")
}

func TestLinkFromAnotherRunIsNotFollowed(t *testing.T) {
	w := world(t)
	for _, name := range []string{"skills/foo/SKILL.md", "skills/hook.sh", "skills/history/a", "dotfiles/agents/a.md"} {
		w.Write("~/"+name, "mine\n")
	}
	w.Write("~/other/SKILL.md", "other-leak")
	w.Write("~/dotfiles/claude/settings.json", `{"statusLine": {"command": "~/skills/hook.sh"}}`)
	// As dotfile managers do it: the folder is a link, and so are entries in it.
	w.Sh("mv ~/dotfiles ~/store; ln -s store ~/dotfiles; ln -s dotfiles/claude ~/.claude; cd ~/.claude; mkdir skills projects; ln -s ~/dotfiles/agents .;" +
		"ln -s ~/skills/foo skills/; ln -s ~/skills/history projects/" + strings.ReplaceAll(w.Project, "/", "-")).Succeeds()
	const look = "cd ${CLAUDE_CONFIG_DIR:-~/.claude}; cat agents/a.md skills/foo/SKILL.md ~/skills/hook.sh projects/*/a ~/other/SKILL.md"
	lacks(t, asAgent(w, "claude", look).Says("mine\nmine\nmine\nmine\n").String(), "-leak", "guard:")

	other := *w
	other.Dir = w.Path("~/skills")
	other.Confined("rm -r foo hook.sh history; ln -s ~/other foo; ln -s ~/other history; ln -s ~/other/SKILL.md hook.sh").Succeeds()
	w.Sh("cat ~/.claude/skills/foo/SKILL.md").Says("other-leak")
	lacks(t, asAgent(w, "claude", look).Says("mine", "guard allow --read "+w.Path("~/other")).Stdout, "-leak")
	lacks(t, asAgent(w, "claude", look, "--read", w.Path("~/other")).Says("other-leak", "cannot be saved").Stderr, "left out")

	w.Sh("ln -sf ~/skills/foo/SKILL.md ~/.claude/settings.json").Succeeds()
	asAgent(w, "claude", look).Exits(125).Says("a run in another folder")
}
