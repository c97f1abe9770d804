package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// Each agent reaches its usual API and the user's MCP server through the proxy, with keys that it never holds.
func TestUsualHostsOverTLS(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	const server = `"mcpServers": {"web": {"type": "http", "url": "https://mcp.test/", "headers": {"Authorization": "Bearer server-key-0123456789"}}}`
	var reached atomic.Bool
	n.Site("mcp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.Header.Get("Authorization") == "Bearer server-key-0123456789" {
			reached.Store(true)
		}
		http.NotFound(w, r)
	}))
	for _, agent := range []struct {
		argv  []string
		host  string
		call  scripted.Call
		setUp func(*guardtest.World) *scripted.API
	}{
		{scripted.Headless(), "api.anthropic.com", scripted.Bash("make"), func(w *guardtest.World) *scripted.API {
			api := scripted.Claude(w)
			delete(w.Env, "ANTHROPIC_BASE_URL")
			delete(w.Env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
			addKeys(w, "~/.claude.json", server)
			return api
		}},
		{[]string{"codex", "exec", "go"}, "api.openai.com", scripted.Use("exec_command", "cmd", "make"), func(w *guardtest.World) *scripted.API {
			api := scripted.Codex(w)
			w.Write("~/.codex/auth.json", `{"OPENAI_API_KEY": "`+scripted.Key+`"}`)
			w.Write("~/.codex/config.toml", "model = 'scripted'\n[mcp_servers.web]\nurl = 'https://mcp.test/'\n"+
				"http_headers = {Authorization = 'Bearer server-key-0123456789'}\n")
			return api
		}},
		{[]string{"gemini", "--yolo", "-p", "go"}, "generativelanguage.googleapis.com", scripted.Use("run_shell_command", "command", "make"),
			func(w *guardtest.World) *scripted.API {
				api := scripted.Gemini(w)
				delete(w.Env, "GOOGLE_GEMINI_BASE_URL")
				w.Env["MINE"] = "server-key-0123456789"
				addKeys(w, "~/.gemini/settings.json", strings.Replace(server, w.Env["MINE"], "$MINE", 1))
				return api
			}},
	} {
		t.Run(agent.argv[0], func(t *testing.T) {
			w := n.World(t).Repo()
			w.Write("Makefile", "all:\n\t@env; test -z \"$$CODEX_HOME\" || cat $$CODEX_HOME/auth.json\n")
			api := agent.setUp(w)
			api.Script(agent.call)
			n.Site(agent.host, api)
			reached.Store(false)
			result := w.Guard(append([]string{"run"}, agent.argv...)...).Succeeds().Says(scripted.Done)
			if _, said, ok := strings.Cut("\n"+result.Stderr, "\nguard:"); ok {
				t.Errorf("an ordinary run ended with: %s", said)
			}
			lacks(t, api.Result(0, "IN_GUARD", w.Path("~/.local/bin")), scripted.Key, "server-key")
			for _, r := range api.Requests() {
				if key := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + r.Header.Get("Authorization"); strings.Contains(r.Body, "IN_GUARD") &&
					!strings.Contains(key, scripted.Key) {
					t.Errorf("%s got the key %q", r.Path, key)
				}
			}
			if !reached.Load() {
				t.Errorf("the MCP server did not get its key: %s", result)
			}
			upload := "curl -sS -d data -H 'Authorization: Bearer other-account' https://" + agent.host + "/files"
			w.Sh(upload).Says("404")
			asAgent(w, agent.argv[0], upload).Says("login.foreign")
		})
	}
}

func TestClaudeReachesBedrockAndVertex(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	for host, env := range map[string]string{
		"bedrock-runtime.eu-west-1.amazonaws.com": `"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "bedrock-key-0123456789"`,
		"bedrock-mantle.eu-west-1.api.aws":        `"CLAUDE_CODE_USE_MANTLE": "1", "AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "bedrock-key-0123456789"`,
		"aws-external-anthropic.eu-west-1.api.aws": `"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1", "AWS_REGION": "eu-west-1", ` +
			`"ANTHROPIC_AWS_WORKSPACE_ID": "w", "ANTHROPIC_AWS_API_KEY": "bedrock-key-0123456789"`,
		"europe-west1-aiplatform.googleapis.com": `"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1", ` +
			`"ANTHROPIC_VERTEX_PROJECT_ID": "p", "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1"`,
	} {
		n.Site(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			keyed := !strings.Contains(env, "bedrock-key") || strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("X-Api-Key"), "bedrock-key-0123456789")
			http.Error(w, fmt.Sprintf(`{"message": "%s arrived, keyed=%v"}`, r.Method, keyed), http.StatusBadRequest)
		}))
		w := n.World(t)
		scripted.Claude(w)
		delete(w.Env, "ANTHROPIC_BASE_URL")
		delete(w.Env, "ANTHROPIC_API_KEY")
		// With no credentials, the clouds' libraries would look for a metadata server.
		addKeys(w, "~/.claude/settings.json", `"env": {"METADATA_SERVER_DETECTION": "none", "AWS_EC2_METADATA_DISABLED": "true", `+env+`}`)
		lacks(t, w.Guard(scripted.Headless("run")...).Says("POST arrived, keyed=true").Stderr, "guard:")
	}
}
