package scripted

import (
	"cmp"
	"encoding/json"
	"net/http"

	"guard/internal/guardtest"
)

// Gemini is Claude for the real Gemini CLI.
func Gemini(w *guardtest.World, calls ...Call) *API {
	w.T.Helper()
	install(w, "gemini")
	api := New(w.T, calls...)
	w.Env["GOOGLE_GEMINI_BASE_URL"], w.Env["GEMINI_API_KEY"] = api.URL, Key
	w.Write("~/.gemini/settings.json", `{
  // Gemini CLI allows comments.
  "model": {"name": "gemini-2.5-flash"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false}
}`)
	w.Write("~/.gemini/trustedFolders.json", marshal(object{w.Project: "TRUST_FOLDER"}))
	return api
}

func (a *API) serveGemini(w http.ResponseWriter, body []byte) {
	type generation struct{ Contents, Tools []any }
	var outer struct {
		generation
		Request *generation // Code Assist wraps the request and the response
	}
	_ = json.Unmarshal(body, &outer) // an odd request gets a last word
	request := cmp.Or(outer.Request, &outer.generation)
	part := object{"text": Done}
	if call, _ := a.next(len(request.Tools) > 0, after(request.Contents, "role", "model")); call != nil {
		part = object{"functionCall": object{"name": call.Tool, "args": call.Input}}
	}
	response := object{"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}
	if outer.Request != nil {
		response = object{"response": response}
	}
	stream(w, response)
}
