package answer

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// reply is an answer before it is put in an agent's words.
type reply struct {
	event string
	// decision is "deny", "ask" or "". It is never "allow", which would skip the user's own prompts.
	decision, reason string
	// context is shown to the model.
	context []string
	// message is shown to the user.
	message string
}

// takesContext reports whether the agent passes context on from this event.
func (r reply) takesContext() bool {
	return slices.Contains([]string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "AfterTool", "BeforeAgent"}, r.event)
}

func (r reply) encode() ([]byte, error) {
	if r.decision == "" && len(r.context) == 0 && r.message == "" {
		return nil, nil
	}
	var out struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
		Message  string `json:"systemMessage,omitempty"`
		Specific struct {
			Event    string `json:"hookEventName"`
			Decision string `json:"permissionDecision,omitempty"`
			Reason   string `json:"permissionDecisionReason,omitempty"`
			Context  string `json:"additionalContext,omitempty"`
		} `json:"hookSpecificOutput,omitzero"`
	}
	if out.Message = r.message; r.decision != "" || len(r.context) > 0 {
		out.Specific.Event, out.Specific.Context = cmp.Or(r.event, "PreToolUse"), strings.Join(r.context, "\n")
	}
	if r.event == "BeforeTool" {
		out.Decision, out.Reason = r.decision, r.reason
	} else {
		out.Specific.Decision, out.Specific.Reason = r.decision, r.reason
	}
	return json.Marshal(out)
}
