// Package answer is `guard hook`: it reads an agent's payload, acts on the verdict, and words the
// answer as that agent expects. It runs inside the sandbox, or with no run around it.
//
// It trusts nothing in the payload. A tool call that cannot be judged is blocked.
package answer

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"guard/hook"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/agent"
	"guard/launcher/snapshot"
	"guard/presets"
)

// maxPayload is in bytes.
const maxPayload = 32 << 20

// Patience is how long a hook call may take. Most of it is for a snapshot.
const Patience = snapshot.Timeout + 10*time.Second

// Hook answers one payload.
type Hook struct {
	// Agent is the name of the agent that asks.
	Agent string
	// Run is the folder of the run around it, or "".
	Run string
	Env presets.Env
	// Policy returns the policy, given the payload's working directory.
	Policy   func(dir string) (*presets.Policy, error)
	Patience time.Duration

	// harmless is set once the event is known to be no tool call. Its failure must not block a prompt.
	harmless atomic.Bool
	policy   atomic.Pointer[presets.Policy]
}

// Answer returns what to print, which is nothing for a pass. An error must block the call.
func (h *Hook) Answer(in io.Reader) ([]byte, error) {
	type outcome struct {
		reply reply
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if crash := recover(); crash != nil {
				done <- outcome{err: fmt.Errorf("it crashed: %v", crash)}
			}
		}()
		reply, err := h.handle(in)
		done <- outcome{reply, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-time.After(h.Patience):
		o.err = fmt.Errorf("it gave no answer within %v", h.Patience)
	}
	if o.err == nil {
		return o.reply.encode()
	} else if h.harmless.Load() || h.passesOnFailure() {
		return reply{message: "guard: the hook failed: " + o.err.Error()}.encode()
	}
	next := hint.Next(o.err)
	if next == "" {
		next = "Show this to the user. With `on-failure: pass` in a preset, such a call would run."
	}
	return nil, hint.Errorf(next, "the hook failed, so the call is blocked (hook.failure): %w", o.err)
}

func (h *Hook) passesOnFailure() bool {
	policy := h.policy.Load()
	if policy == nil {
		policy, _ = h.Policy("") // with no policy, it blocks
	}
	return policy != nil && policy.PassOnFailure
}

func (h *Hook) handle(in io.Reader) (r reply, err error) {
	payload, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
	if err != nil {
		return r, err
	} else if len(payload) > maxPayload {
		return r, hint.Errorf("Split it into smaller calls.", "the call is larger than %d MB", maxPayload>>20)
	}
	// The usual event first, so that it is parsed once.
	call, err := hook.Parse(payload)
	if err == nil && isToolCall(call.Event) {
		r, err = h.judge(call)
	} else if e, ok := parseEvent(payload); ok && !isToolCall(e.Name) {
		h.harmless.Store(true)
		r, err = h.notice(e)
	}
	if err == nil && h.Run != "" && r.takesContext() {
		notices, _ := wire.Notices(h.Run) // they wait for the next call
		r.context = append(r.context, notices...)
	} else if r.event == "BeforeTool" && h.Run != "" && len(r.context) > 0 {
		_, _ = wire.TellLater.Call(h.Run, strings.Join(r.context, "\n")) // the user still sees it at exit
	}
	return r, err
}

func isToolCall(event string) bool {
	return slices.Contains([]string{"", "PreToolUse", "PreSkillShellCommand", "BeforeTool"}, event)
}

func (h *Hook) judge(call hook.Call) (reply, error) {
	policy, err := h.Policy(call.Dir)
	if err != nil {
		return reply{}, err
	}
	h.policy.Store(policy)
	judge := hook.New(policy)
	result := judge.Judge(call)
	if h.Run == "" && !result.Verdict.Runs() && result.Outside { // only now, since it costs more than most calls do
		agent.GrantNotes(policy, h.Env)
		result = judge.Judge(call)
	}
	r := reply{event: call.Event}
	if result.Verdict == presets.Ask && h.Agent != "claude" {
		result.Verdict = presets.Deny
		result.Message += " This agent cannot put the question to the user, so show them the whole command and ask them to run it in another terminal."
	}
	if result.Verdict == presets.Save || result.Verdict == presets.Ask && !result.Loss.Empty() {
		saved, err := snapshot.Save(policy, wire.Save{Cause: call.Subject, Scope: result.Loss}, judge.Redact)
		if err != nil {
			result.Verdict, result.Rule = presets.Deny, "snapshot.failed"
			result.Message = fmt.Sprintf("guard: this would destroy work, and no snapshot of it could be made (snapshot.failed): %v. %s", err,
				cmp.Or(hint.Next(err), "Show the user the whole command and ask them to run it in another terminal."))
		} else if saved.ID != "" {
			r.context = append(r.context, strings.TrimSpace(fmt.Sprintf(
				"guard: snapshot %s was taken before this call. The user can bring back what it removes with `guard undo %[1]s`. %s", saved.ID, saved.Note)))
		}
	}
	if !result.Verdict.Runs() {
		r.decision, r.reason = result.Verdict.String(), result.Message
		_ = h.record(policy, judge, call, result) // the refusal stands without its record
	}
	return r, nil
}

func (h *Hook) record(policy *presets.Policy, judge *hook.Judge, call hook.Call, result hook.Result) error {
	const most = 8 << 10 // the journal keeps less, but must see a secret whole to take it out
	entry := journal.Entry{Kind: journal.Refused, Source: "hook", Rule: result.Rule,
		Subject: call.Subject[:min(len(call.Subject), most)], Reason: strings.TrimPrefix(result.Message, "guard: ")}
	if result.Verdict == presets.Ask {
		entry.Kind = journal.Asked
	}
	if h.Run == "" {
		return journal.Append(policy.Dirs.ProjectState, entry, judge.Redact)
	}
	_, err := wire.Record.Call(h.Run, entry)
	return err
}
