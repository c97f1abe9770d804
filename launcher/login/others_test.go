package login_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// provider stands in for OpenAI's or Google's API and login server. A refresh token works once.
type provider struct {
	*scripted.API
	mu         sync.Mutex
	generation int // of the tokens; those of generation 0 have expired
	account    string
}

// jwt is a token whose signature is the secret.
func (p *provider) jwt(kind string) string {
	claims := fmt.Sprintf(`{"sub": %q, "exp": %d, "https://api.openai.com/auth": {"chatgpt_account_id": "team", "chatgpt_plan_type": "pro"}}`,
		p.account, 1e9+int64(min(p.generation, 1))*3e9)
	return fmt.Sprintf("eyJhbGciOiJSUzI1NiJ9.%s.%s-%s-%d", base64.RawURLEncoding.EncodeToString([]byte(claims)), mark, kind, p.generation)
}

func (p *provider) refreshToken() string { return fmt.Sprint(mark, "-refresh-", p.generation) }

func (p *provider) tokens() string {
	return fmt.Sprintf(`"access_token": %q, "id_token": %q, "refresh_token": %q`, p.jwt("access"), p.jwt("id"), p.refreshToken())
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/token"):
		asked := map[string]string{"refresh_token": r.PostFormValue("refresh_token"), "code": r.PostFormValue("code")}
		if _ = json.NewDecoder(r.Body).Decode(&asked); asked["refresh_token"] != p.refreshToken() && asked["code"] == "" {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		p.generation++
		fmt.Fprintf(w, `{%s, "expires_in": 3600, "scope": "openid", "token_type": "Bearer"}`, p.tokens())
	case p.generation == 0 || r.Header.Get("Authorization") != "Bearer "+p.jwt("access"):
		http.Error(w, "{}", http.StatusUnauthorized)
	case path == "/tokeninfo" || strings.HasSuffix(path, "/userinfo"):
		fmt.Fprint(w, `{"expires_in": 3600, "scope": "openid", "email": "a@example.com"}`)
	case strings.HasSuffix(path, "/accounts/check"):
		fmt.Fprint(w, `{"accounts": [{"id": "team", "workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "NO_CONSTRAINT"}]}`)
	case strings.HasSuffix(path, ":loadCodeAssist"):
		fmt.Fprint(w, `{"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "p"}`)
	case strings.HasSuffix(path, "/responses") || strings.HasSuffix(path, ":streamGenerateContent"):
		p.API.ServeHTTP(w, r)
	default:
		fmt.Fprint(w, "{}")
	}
}

func TestCodexAndGeminiLogins(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	for _, agent := range []struct {
		argv, hosts         []string
		call                scripted.Call
		file, stored, token string
		setUp               func(*guardtest.World) *scripted.API
	}{
		{
			[]string{"codex", "exec", "go"}, []string{"chatgpt.com", "auth.openai.com"}, scripted.Use("exec_command", "cmd", "make"),
			"~/.codex/auth.json", `{"kept": 1, "last_refresh": "2020-01-01T00:00:00Z", "tokens": {%s, "account_id": "team"}}`, "https://auth.openai.com/oauth/token",
			func(w *guardtest.World) *scripted.API {
				api := scripted.Codex(w)
				w.Write("~/.codex/config.toml", "model = 'scripted'\nsandbox_mode = 'danger-full-access'\nanalytics.enabled = false\n"+
					"[features]\nplugins = false\nenable_request_compression = false\n")
				return api
			},
		},
		{
			[]string{"gemini", "--yolo", "-p", "go"}, []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
			scripted.Use("run_shell_command", "command", "make"),
			"~/.gemini/oauth_creds.json", `{"kept": 1, "expiry_date": 1000, %s}`, "https://oauth2.googleapis.com/token",
			func(w *guardtest.World) *scripted.API {
				api := scripted.Gemini(w)
				delete(w.Env, "GEMINI_API_KEY")
				delete(w.Env, "GOOGLE_GEMINI_BASE_URL")
				w.Write("~/.gemini/settings.json", strings.Replace(w.Read("~/.gemini/settings.json"), "gemini-api-key", "oauth-personal", 1))
				// Or Google's library could look for a metadata server.
				w.Env["METADATA_SERVER_DETECTION"] = "none"
				w.Presets("presets: {gemini: {env: [METADATA_SERVER_DETECTION]}}")
				return api
			},
		},
	} {
		t.Run(agent.argv[0], func(t *testing.T) {
			w := n.World(t).Repo()
			p := &provider{API: agent.setUp(w), account: "user"}
			for _, host := range agent.hosts {
				n.Site(host, p)
			}
			w.Write(agent.file, fmt.Sprintf(agent.stored, p.tokens()))
			w.Write("Makefile", "all:\n\t@cat "+agent.file+" $$CODEX_HOME/auth.json $$GEMINI_CLI_HOME/.gemini/oauth_creds.json 2>/dev/null; true\n")
			run := append([]string{"run"}, agent.argv...)

			p.Script(agent.call)
			if result := w.Guard(run...).Succeeds().Says(scripted.Done); strings.Contains("\n"+result.Stderr, "\nguard:") {
				t.Errorf("want no refusal, but %s", result)
			}
			if p.Result(0, "guard-placeholder"); p.Saw(mark) {
				t.Error("a command read the real login")
			}
			w.Sh("cat "+agent.file).Says(mark+"-refresh-1", mark+"-id-1", `"kept":1`)
			if found := w.Sh("grep -rl " + mark + "- ~/.local/state ~/.cache ~/code").Stdout; found != "" {
				t.Errorf("a real token is in %s", found)
			}

			// The plain agent goes on with the renewed login, and its commands can read it.
			p.Script(agent.call)
			w.Wait(w.Command(agent.argv...)).Succeeds().Says(scripted.Done)
			p.Result(0, mark+"-refresh-1")

			program := w.Write("~/bin/"+agent.argv[0], "#!/bin/sh\ncurl -sS -d grant_type=authorization_code -d code=x "+agent.token)
			if result := w.Guard("run", program).Says("guard-placeholder"); strings.Contains(result.Stdout, mark) {
				t.Errorf("a new login gave away %s", result.Stdout)
			}
			p.mu.Lock()
			p.account = "stranger"
			p.mu.Unlock()
			w.Guard("run", program).Says("login.foreign")
			w.Sh("cat " + agent.file).Says(mark + "-refresh-2")
		})
	}
}

func TestCodexLoginThroughAGatewayOnLoopback(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	w := n.World(t).Repo()
	p := &provider{API: scripted.Codex(w), generation: 1}
	n.Site("chatgpt.com", p)
	w.Write("~/.codex/config.toml", strings.Replace(w.Read("~/.codex/config.toml"), `env_key = "SCRIPTED_API_KEY"`, "requires_openai_auth = true", 1))
	w.Write("~/.codex/auth.json", fmt.Sprintf(`{"last_refresh": %q, "tokens": {%s}}`, time.Now().Format(time.RFC3339), p.tokens()))
	w.Guard("run", "codex", "exec", "go").Succeeds().Says(scripted.Done)
	if got := p.Requests()[len(p.Requests())-1].Header.Get("Authorization"); got != "Bearer "+p.jwt("access") {
		t.Errorf("the gateway got %q", got)
	}
}
