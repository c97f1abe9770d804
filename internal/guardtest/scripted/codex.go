package scripted

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	"guard/internal/guardtest"
)

// Codex is Claude for the real Codex.
func Codex(w *guardtest.World, calls ...Call) *API {
	w.T.Helper()
	install(w, "codex")
	api := New(w.T, calls...)
	w.Env["SCRIPTED_API_KEY"] = Key
	w.Write("~/.codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"

[projects.%q]
trust_level = "trusted"
`, api.URL, w.Project))
	return api
}

func (a *API) serveCodex(w http.ResponseWriter, body []byte) {
	var request struct{ Input, Tools []any }
	_ = json.Unmarshal(body, &request) // an odd request gets a last word
	item := object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": Done}}}
	if call, id := a.next(len(request.Tools) > 0, after(request.Input, "type", "function_call")); call != nil {
		item = object{"type": "function_call", "call_id": id, "name": call.Tool, "arguments": marshal(call.Input)}
	}
	response := object{"id": "resp_" + rand.Text()}
	stream(w,
		object{"type": "response.created", "response": response},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": response})
}
