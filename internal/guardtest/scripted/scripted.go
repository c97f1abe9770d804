// Package scripted stands in for a model's API on loopback, so that tests can drive a real agent
// with no account. The model makes a fixed list of tool calls, one a turn, and then says Done.
package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/tree"
)

// Key is the API key that an agent is given, and Done is the model's last word.
const (
	Key  = "sk-ant-api03-scripted-0123456789abcdef"
	Done = "ALL-DONE"
)

// Call is one tool call that the model makes.
type Call struct {
	Tool  string
	Input map[string]any
}

// Use is a call of any tool, with its input as pairs of key and value.
func Use(tool string, pairs ...string) Call {
	call := Call{tool, map[string]any{}}
	for pair := range slices.Chunk(pairs, 2) {
		call.Input[pair[0]] = pair[1]
	}
	return call
}

// Request is one that the API received.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// API is a scripted model. It is an http.Handler too, for a test that needs TLS or another host name.
type API struct {
	URL string
	// Pause is how long the model takes over each answer. Set it before the first request.
	Pause time.Duration
	t     testing.TB

	mu       sync.Mutex
	calls    []Call
	made     int
	results  []string
	requests []Request
}

// New starts an API that speaks each agent's protocol.
func New(t testing.TB, calls ...Call) *API {
	api := &API{t: t, calls: calls}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	api.URL = server.URL
	return api
}

// Script forgets all that was seen, and sets the calls for the next conversation.
func (a *API) Script(calls ...Call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls, a.made, a.results, a.requests = calls, 0, nil, nil
}

// Requests returns all that arrived.
func (a *API) Requests() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

// Saw reports whether any request's body holds text, as JSON spells it.
func (a *API) Saw(text string) bool {
	return slices.ContainsFunc(a.Requests(), func(r Request) bool { return strings.Contains(r.Body, text) })
}

// Results returns, for each call so far, all the text that the model was shown after it.
func (a *API) Results() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.results)
}

// Result returns what the model was shown after call i, and fails the test unless it holds each text.
func (a *API) Result(i int, texts ...string) string {
	a.t.Helper()
	results := a.Results()
	if i >= len(results) {
		a.t.Fatalf("call %d got no result; the results are %q", i, results)
	}
	for _, text := range texts {
		if !strings.Contains(results[i], text) {
			a.t.Errorf("want %q in the result of call %d, which is %q", text, i, results[i])
		}
	}
	return results[i]
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut body gets a last word
	a.mu.Lock()
	a.requests = append(a.requests, Request{r.URL.Path, r.Header, string(body)})
	a.mu.Unlock()
	time.Sleep(a.Pause)
	switch {
	case r.Header.Get("Upgrade") != "": // Codex then falls back to HTTP at once
		w.WriteHeader(http.StatusUpgradeRequired)
	case r.Method != http.MethodPost:
		http.NotFound(w, r)
	case strings.HasSuffix(r.URL.Path, "/messages"):
		a.serveClaude(w, body)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		a.serveCodex(w, body)
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		a.serveGemini(w, body)
	default:
		http.NotFound(w, r)
	}
}

// next notes what the model was shown since its last turn, and returns its call, or nil at the end.
// A request that offers no tools is a side request, such as for a title.
func (a *API) next(offersTools bool, shown []any) (call *Call, id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !offersTools {
		return nil, ""
	}
	if len(a.results) < a.made {
		a.results = append(a.results, strings.Join(tree.Texts(shown, "type", "role", "id", "call_id", "tool_use_id", "cache_control"), "\n"))
	}
	if a.made == len(a.calls) {
		return nil, ""
	}
	a.made++
	return &a.calls[a.made-1], "toolu_" + rand.Text()
}

// after returns the items that follow the last one whose key has the value.
func after(items []any, key, value string) []any {
	for i, item := range slices.Backward(items) {
		if fields, _ := item.(map[string]any); fields[key] == value {
			return items[i+1:]
		}
	}
	return nil
}

type object = map[string]any

func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", marshal(event))
	}
}

func marshal(value object) string {
	data, _ := json.Marshal(value) // plain data
	return string(data)
}

// install puts a real program in the World's ~/.local/bin, and that on its PATH.
func install(w *guardtest.World, name string) {
	w.T.Helper()
	link := w.Path("~/.local/bin/" + name)
	guardtest.Check(w.T, os.MkdirAll(filepath.Dir(link), 0o755))
	guardtest.Check(w.T, os.Symlink(guardtest.Tool(w.T, name), link))
	w.Env["PATH"] = filepath.Dir(link) + ":" + w.Env["PATH"]
}
