package answer

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"guard/hook"
	"guard/internal/wire"
	"guard/launcher/agent/explain"
	"guard/launcher/snapshot"
)

// event is a payload that asks for no verdict.
type event struct {
	Name   string `json:"hook_event_name"`
	Dir    string `json:"cwd"`
	Prompt string
	Source string
	Input  struct {
		Command, URL string
		File         string `json:"file_path"`
	} `json:"tool_input"`
	Error        string
	Milliseconds int64  `json:"duration_ms"`
	Response     output `json:"tool_response"`
}

// output is what a command printed, or why a tool failed, as any of the agents reports it.
type output struct {
	text   string
	failed bool
}

func (o *output) UnmarshalJSON(data []byte) error {
	var fields struct {
		Stdout, Stderr, LLMContent, Result string
		Error                              struct{ Message string }
	}
	if json.Unmarshal(data, &o.text) != nil {
		_ = json.Unmarshal(data, &fields) // what has another shape says nothing
		o.text = cmp.Or(fields.Error.Message, fields.LLMContent, fields.Result, fields.Stdout+"\n"+fields.Stderr)
		o.failed = fields.Error.Message != "" || strings.Contains(fields.LLMContent, "\nExit Code: ")
	}
	return nil
}

func parseEvent(payload []byte) (e event, ok bool) {
	_ = json.Unmarshal(payload, &e) // a tool's input can have any shape, and the rest is still filled in
	return e, e.Name != ""
}

func (h *Hook) notice(e event) (r reply, err error) {
	r.event = e.Name
	switch e.Name {
	case "UserPromptSubmit", "BeforeAgent":
		policy, err := h.Policy(e.Dir)
		if err != nil {
			return r, err
		}
		const most = 4 << 10
		// The supervisor reports a failure, and nothing is about to be lost.
		_, _ = snapshot.Save(policy, wire.Save{Cause: e.Prompt[:min(len(e.Prompt), most)], Prompt: true}, hook.New(policy).Redact)
	case "SessionStart":
		if h.Run != "" {
			var briefing string
			if briefing, _ = wire.HookStarted.Call(h.Run, wire.Session{Resumed: e.Source == "resume"}); briefing != "" { // a run of another command has none
				r.context = []string{briefing}
			}
		}
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		if failure := e.failure(); h.Run != "" && len(failure.Lines) > 0 {
			r.context, _ = wire.Explain.Call(h.Run, failure) // the tool's own error remains
		}
	}
	return r, nil
}

func (e event) failure() wire.Failure {
	failed := e.Error != "" || e.Response.failed
	text := cmp.Or(e.Error, e.Response.text)
	if !failed && e.Input.Command == "" && e.Input.URL == "" {
		return wire.Failure{} // a file's content, say
	} else if file := e.Input.File; file != "" { // the error of a file tool may leave the path out
		if !filepath.IsAbs(file) {
			file = filepath.Join(e.Dir, file)
		}
		text = "'" + file + "': " + strings.SplitN(text, ". ", 2)[0]
	}
	const most = 16 << 10
	return wire.Failure{Dir: e.Dir, Command: e.Input.Command[:min(len(e.Input.Command), most)],
		Lines: explain.Clues(text, failed), Took: time.Duration(e.Milliseconds) * time.Millisecond}
}
