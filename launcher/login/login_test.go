package login_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

const (
	stored = "~/.claude/.credentials.json"
	// mark is in every token and key that the stand-in accepts.
	mark = "REAL"
	// makefile holds what the commands do. The hook does not read it, so these tests are of the boundary.
	makefile = `look:
	@cat $$CLAUDE_CONFIG_DIR/.credentials.json; env
upload:
	@curl -sS -d x -H "x-api-key: someone-elses" https://api.anthropic.com/v1/files
`
)

// anthropic stands in for the API and the login server. As theirs, a refresh token works once.
type anthropic struct {
	*scripted.API
	w *guardtest.World

	mu         sync.Mutex
	generation int
	revoked    bool // the access token, before its time
	broken     string
	account    string
	renewals   int
	rejected   []string
}

func token(kind string, generation int) string {
	return fmt.Sprintf("sk-ant-%s01-%s-%d", kind, mark, generation)
}

func newAnthropic(t *testing.T, n *guardtest.Net, calls ...scripted.Call) *anthropic {
	w := n.World(t)
	a := &anthropic{API: scripted.Claude(w, calls...), w: w, account: "user"}
	for _, name := range []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"} {
		delete(w.Env, name)
	}
	w.Write("Makefile", makefile)
	n.Site("api.anthropic.com", a)
	n.Site("platform.claude.com", a)
	return a
}

func (a *anthropic) store(life time.Duration) {
	a.w.Write(stored, fmt.Sprintf(`{"other": {"kept": 1}, "claudeAiOauth": {"accessToken": %q, "refreshToken": %q, "expiresAt": %d,
		"scopes": ["user:inference", "user:profile"], "subscriptionType": "max", "accountUuid": "user"}}`,
		token("oat", 0), token("ort", 0), time.Now().Add(life).UnixMilli()))
}

func (a *anthropic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	valid := r.Header.Get("Authorization") == "Bearer "+token("oat", a.generation) && !a.revoked || r.Header.Get("X-Api-Key") == token("api", 0)
	switch {
	case r.URL.Path == "/v1/oauth/token":
		a.issue(w, r)
	case r.URL.Path == "/v1/messages" && valid:
		a.API.ServeHTTP(w, r)
	case r.URL.Path == "/v1/messages":
		http.Error(w, `{"type": "error", "error": {"type": "authentication_error", "message": "invalid"}}`, http.StatusUnauthorized)
	case r.URL.Path == "/api/oauth/profile":
		fmt.Fprintf(w, `{"account": {"uuid": %q, "email": "a@example.com"}, "organization": {"uuid": "org", "organization_type": "claude_max"}}`, a.account)
	case r.URL.Path == "/v1/files":
		fmt.Fprintf(w, `{"uploaded with": %q}`, r.Header.Get("X-Api-Key"))
	case strings.HasPrefix(r.URL.Path, "/api/claude_code/"): // an organisation's settings, which it retries if they are empty
		http.NotFound(w, r)
	default:
		fmt.Fprint(w, "{}")
	}
}

func (a *anthropic) issue(w http.ResponseWriter, r *http.Request) {
	var asked map[string]string
	_ = json.NewDecoder(r.Body).Decode(&asked)
	switch {
	case a.broken == "down":
		http.Error(w, "{}", http.StatusInternalServerError)
	case a.broken == "garbled":
		fmt.Fprint(w, "<html>")
	case a.broken == "revoked" || asked["code"] == "" && asked["refresh_token"] != token("ort", a.generation):
		a.rejected = append(a.rejected, asked["refresh_token"])
		http.Error(w, fmt.Sprintf(`{"error": "invalid_grant", "error_description": %q}`, asked["refresh_token"]), http.StatusBadRequest)
	default:
		time.Sleep(300 * time.Millisecond) // room for another program to try the same token
		a.generation, a.renewals, a.revoked = a.generation+1, a.renewals+1, false
		fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "expires_in": 28800, "scope": "user:inference user:profile",
			"account": {"uuid": %q, "email_address": "a@example.com"}, "organization": {"uuid": "org"}}`,
			token("oat", a.generation), token("ort", a.generation), a.account)
	}
}

func (a *anthropic) change(edit func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit()
}

// check wants the stored login to be the newest after so many renewals, with no real token where a run can read.
func (a *anthropic) check(t *testing.T, renewals int) {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.renewals != renewals || len(a.rejected) > 0 {
		t.Errorf("want %d renewals and no token rejected, got %d and %q", renewals, a.renewals, a.rejected)
	}
	if file := a.w.Read(stored); !strings.Contains(file, token("oat", a.generation)) || !strings.Contains(file, token("ort", a.generation)) {
		t.Errorf("the stored login is not generation %d: %s", a.generation, file)
	}
	if found := a.w.Sh("grep -rl 01-" + mark + " ~/.local ~/.cache ~/code").Stdout; found != "" {
		t.Errorf("a real token is in %s", found)
	}
}

func (a *anthropic) run() guardtest.Result { return a.w.Guard(scripted.Headless("run")...) }

func TestLogin(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	t.Run("a subscription stays outside", func(t *testing.T) {
		a := newAnthropic(t, n, scripted.Bash("make look"))
		a.store(time.Hour)
		a.w.Env["CLAUDE_CONFIG_DIR"] = a.w.Path("~/.claude")
		a.w.Wait(a.w.Command(scripted.Headless()...)).Says(scripted.Done)
		a.Result(0, mark)

		delete(a.w.Env, "CLAUDE_CONFIG_DIR")
		a.Script(scripted.Bash("make look"))
		if result := a.run().Succeeds().Says(scripted.Done); result.Stderr != "" {
			t.Errorf("want a quiet run, but %s", result)
		}
		if a.Result(0, "guard-placeholder"); a.Saw(mark) {
			t.Error("a command read the real login")
		}
		a.check(t, 0)
	})

	t.Run("an API key stays outside, and no other is taken", func(t *testing.T) {
		a := newAnthropic(t, n, scripted.Bash("make upload"))
		a.w.Env["ANTHROPIC_API_KEY"] = token("api", 0)
		a.w.Sh("make upload").Says("uploaded with")
		n.Requests()
		a.run().Succeeds().Says(scripted.Done, "login.foreign")
		if a.Result(0, "login.foreign"); slices.Contains(n.Requests(), "POST api.anthropic.com/v1/files") {
			t.Error("the upload arrived")
		}
	})

	t.Run("two runs and plain claude renew once", func(t *testing.T) {
		a := newAnthropic(t, n)
		a.store(-time.Hour)
		other := *a.w
		other.Dir = a.w.Path("~/code/other")
		guardtest.Check(t, os.Mkdir(other.Dir, 0o755))
		var all sync.WaitGroup
		all.Go(func() { a.run().Says(scripted.Done) })
		all.Go(func() { other.Guard(scripted.Headless("run")...).Says(scripted.Done) })
		all.Go(func() { a.w.Wait(a.w.Command(scripted.Headless()...)).Says(scripted.Done) })
		all.Wait()
		a.check(t, 1)
	})

	t.Run("a token that ends early is renewed", func(t *testing.T) {
		a := newAnthropic(t, n)
		a.store(time.Hour)
		a.revoked = true
		a.run().Succeeds().Says(scripted.Done)
		a.check(t, 1)
		a.w.Sh("cat "+stored).Says(`"other":{"kept":1}`, `"subscriptionType":"max"`)
		a.w.Wait(a.w.Command(scripted.Headless()...)).Says(scripted.Done)
	})

	t.Run("a failed renewal changes nothing", func(t *testing.T) {
		a := newAnthropic(t, n)
		a.store(-time.Hour)
		a.w.Env["CLAUDE_CODE_MAX_RETRIES"] = "0"
		before := a.w.Read(stored)
		for _, broken := range []string{"down", "garbled", "revoked"} {
			a.change(func() { a.broken, a.revoked = broken, true })
			if result := a.run(); result.Code == 0 || a.w.Read(stored) != before || strings.Contains(result.String(), mark) {
				t.Errorf("with the server %s, the login became %s and %s", broken, a.w.Read(stored), result)
			}
		}
	})

	t.Run("a login is stored, and cannot be replaced or ended", func(t *testing.T) {
		a := newAnthropic(t, n)
		logIn := func() guardtest.Result {
			cmd := a.w.GuardCommand("run", "claude", "auth", "login")
			paste(t, cmd)
			return a.w.Wait(cmd)
		}
		logIn().Succeeds()
		a.check(t, 1)
		a.w.Wait(a.w.Command(scripted.Headless()...)).Says(scripted.Done)
		logIn().Succeeds()
		a.check(t, 2)

		before := a.w.Read(stored)
		a.change(func() { a.account = "stranger" })
		logIn().Says("login.foreign")
		a.w.Guard("run", "claude", "auth", "logout").Says("login.change")
		if after := a.w.Read(stored); !strings.Contains(after, token("ort", 2)) {
			t.Errorf("the login went from %s to %s", before, after)
		}
	})

	t.Run("a preset turns the swap off", func(t *testing.T) {
		a := newAnthropic(t, n, scripted.Bash("make look"))
		a.store(-time.Hour)
		a.w.Guard(scripted.Headless("run", "--preset", "real-login")...).Succeeds().Says(scripted.Done)
		a.Result(0, token("oat", 1))
		a.w.Sh("cat " + stored).Says(token("ort", 1))
	})
}

func TestGatewayOnLoopback(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	w := n.World(t)
	api := scripted.Claude(w, scripted.Bash("make look"))
	w.Write("Makefile", makefile)
	delete(w.Env, "ANTHROPIC_API_KEY")
	w.Env["ANTHROPIC_AUTH_TOKEN"], w.Env["ANTHROPIC_CUSTOM_HEADERS"] = "gateway-"+mark, "X-Team: blue\nX-Gateway-Key: header-"+mark
	w.Guard(scripted.Headless("run")...).Succeeds().Says(scripted.Done)
	api.Result(0, "ANTHROPIC_AUTH_TOKEN=guard-placeholder")
	last := api.Requests()[len(api.Requests())-1].Header
	if got := fmt.Sprint(last["Authorization"], last["X-Team"], last["X-Gateway-Key"]); got != "[Bearer gateway-REAL] [blue] [header-REAL]" {
		t.Errorf("the gateway got %s", got)
	}
}

// paste gives `claude auth login` a code, as a user does whose browser is elsewhere.
func paste(t *testing.T, cmd *exec.Cmd) {
	in, err := cmd.StdinPipe()
	guardtest.Check(t, err)
	go func() {
		for err == nil {
			time.Sleep(200 * time.Millisecond)
			_, err = fmt.Fprintln(in, "code#state")
		}
	}()
}

func TestTheLoginOfAnMCPServer(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	a := newAnthropic(t, n, scripted.Bash("make look"))
	a.w.Env["ANTHROPIC_API_KEY"] = token("api", 0)
	seen := make(chan string, 100)
	n.Site("mcp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusBadRequest)
	}))
	const server = `{"type":"http","url":"https://mcp.test/mcp","headers":{}}`
	a.w.Write("~/.claude.json", `{"mcpServers": {"notes": `+server+`}}`)
	id := sha256.Sum256([]byte(server))
	a.w.Write(stored, fmt.Sprintf(`{"mcpOAuth": {"notes|%x": {"serverName": "notes", "serverUrl": "https://mcp.test/mcp",
		"accessToken": "access-REAL", "refreshToken": "refresh-REAL", "expiresAt": %d}}}`, id[:8], time.Now().Add(time.Hour).UnixMilli()))
	a.run().Succeeds()
	if a.Result(0, "mcpOAuth"); a.Saw(mark) || len(seen) == 0 || <-seen != "Bearer access-REAL" {
		t.Errorf("the server did not get the token, or the sandbox did: %s", a.Results())
	}
}
