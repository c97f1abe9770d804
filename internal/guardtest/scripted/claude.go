package scripted

import (
	"crypto/rand"
	"encoding/json"
	"net/http"

	"guard/internal/guardtest"
)

// Bash is a call of Claude Code's shell tool.
func Bash(command string) Call { return Use("Bash", "command", command) }

// Headless is the command line of a headless Claude Code, after the given words such as "run".
func Headless(before ...string) []string {
	return append(before, "claude", "-p", "go", "--permission-mode", "bypassPermissions")
}

// Claude starts an API, and sets the World up so that `claude` is the real Claude Code talking to it.
func Claude(w *guardtest.World, calls ...Call) *API {
	w.T.Helper()
	install(w, "claude")
	api := New(w.T, calls...)
	w.Env["ANTHROPIC_BASE_URL"], w.Env["ANTHROPIC_API_KEY"] = api.URL, Key
	w.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	w.Env["IS_SANDBOX"] = "1" // or root is refused bypassPermissions
	w.Write("~/.claude/settings.json", `{"skipWebFetchPreflight": true, "skipDangerousModePermissionPrompt": true}`)
	w.Write("~/.claude.json", marshal(object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{Key[len(Key)-20:]}},
		"projects":               object{w.Project: object{"hasTrustDialogAccepted": true}},
	}))
	return api
}

func (a *API) serveClaude(w http.ResponseWriter, body []byte) {
	var request struct {
		Model    string
		Messages []any
		Tools    []struct{ Name string }
	}
	_ = json.Unmarshal(body, &request) // an odd request gets a last word
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": Done}, "end_turn"
	if call, id := a.next(len(request.Tools) > 1, after(request.Messages, "role", "assistant")); call != nil {
		block = object{"type": "tool_use", "id": id, "name": call.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": marshal(call.Input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Model, "content": []any{}, "usage": usage}
	stream(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}
