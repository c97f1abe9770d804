package answer_test

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/launcher/agent/answer"
	"guard/presets"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

func payload(w *guardtest.World, event, tool, key, value string) string {
	data, err := json.Marshal(map[string]any{"hook_event_name": event, "cwd": w.Dir, "tool_name": tool, "tool_input": map[string]string{key: value}})
	guardtest.Check(w.T, err)
	return string(data)
}

func bash(w *guardtest.World, command string) string {
	return payload(w, "PreToolUse", "Bash", "command", command)
}

func ask(w *guardtest.World, payload string, args ...string) guardtest.Result {
	w.T.Helper()
	cmd := w.GuardCommand(args...)
	cmd.Stdin = strings.NewReader(payload)
	return w.Wait(cmd)
}

func TestAnswers(t *testing.T) {
	for _, place := range [][]string{{"hook"}, {"run", guardtest.Guard(t), "hook"}} {
		w := guardtest.New(t).Repo()
		if out := ask(w, bash(w, "ls"), place...).Succeeds(); out.Stdout+out.Stderr != "" {
			t.Errorf("a pass printed something: %s", out)
		}
		ask(w, bash(w, "git push"), place...).Succeeds().Says(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"guard:`)
		ask(w, bash(w, "npm publish"), place...).Succeeds().Says(`"permissionDecision":"ask"`)
		ask(w, bash(w, "npm publish"), append(place, "--agent", "codex")...).Succeeds().Says(`"permissionDecision":"deny"`)
		ask(w, payload(w, "BeforeTool", "run_shell_command", "command", "git push"), place...).Succeeds().Says(`{"decision":"deny","reason":"guard:`)
		if out := ask(w, bash(w, "rm main.txt"), place...).Succeeds().Says(`"additionalContext":"guard: snapshot `); strings.Contains(out.Stdout, "permissionDecision") {
			t.Errorf("a save made a decision: %s", out)
		}
		w.Guard("undo").Says("rm main.txt")
		w.Sh("cat ~/.local/state/guard/projects/*/journal.jsonl").Says(`"kind":"refused","source":"hook","rule":"git.push"`, `"kind":"asked"`)
	}
}

func TestPromptIsSaved(t *testing.T) {
	w := guardtest.New(t).Repo()
	if out := ask(w, `{"hook_event_name": "UserPromptSubmit", "prompt": "tidy up"}`, "hook").Succeeds(); out.Stdout != "" {
		t.Errorf("a prompt got an answer: %s", out)
	}
	w.Guard("undo").Says("tidy up")
}

func TestAloneItKnowsTheProjectAndTheAgentsNotes(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Write("sub/a", "")
	w.Dir, w.Env["CLAUDE_PROJECT_DIR"] = w.Path("sub"), w.Project
	for path, denied := range map[string]bool{"top.txt": false, "~/.claude/plans/a.md": false, "~/.claude/settings.json": true, "~/notes.txt": true,
		"~/.claude/projects/" + strings.ReplaceAll(w.Project, "/", "-") + "/memory/MEMORY.md": false} {
		if out := ask(w, payload(w, "PreToolUse", "Write", "file_path", w.Path(path)), "hook").Succeeds(); strings.Contains(out.Stdout, `"deny"`) != denied {
			t.Errorf("%s: %s", path, out)
		}
	}
}

func TestSaveIsRefusedIfTheSnapshotFails(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Write("~/.local/state/guard", "a file in the way")
	ask(w, bash(w, "rm main.txt"), "hook").Succeeds().Says(`"deny"`, "snapshot.failed", "not a directory")
}

func TestBadInputBlocks(t *testing.T) {
	w := guardtest.New(t)
	bad := []string{"", "{", "[]", `{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": 1}}`, bash(w, strings.Repeat("a", 33<<20))}
	for _, text := range bad {
		ask(w, text, "hook").Exits(2).Says("guard: the hook failed")
	}
	w.Presets("presets:\n  claude:\n    on-failure: pass\n")
	for _, text := range bad {
		ask(w, text, "hook").Succeeds().Says(`{"systemMessage":"guard: the hook failed`)
	}
	w.Presets("presets: [")
	ask(w, bash(w, "ls"), "hook").Exits(2).Says("presets.yaml")
	ask(w, `{"hook_event_name": "UserPromptSubmit"}`, "hook").Succeeds().Says("presets.yaml")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestCrashAndTimeoutBlockUnlessAPresetSaysPass(t *testing.T) {
	for want, fault := range map[string]readerFunc{
		"crashed: boom": func([]byte) (int, error) { panic("boom") },
		"no answer":     func([]byte) (int, error) { <-t.Context().Done(); return 0, io.EOF },
		"broken":        func([]byte) (int, error) { return 0, errors.New("broken") },
	} {
		for _, pass := range []bool{false, true} {
			h := answer.Hook{Patience: time.Minute, Policy: func(string) (*presets.Policy, error) {
				return &presets.Policy{AgentPolicy: presets.AgentPolicy{PassOnFailure: pass}}, nil
			}}
			if want == "no answer" {
				h.Patience = time.Millisecond
			}
			out, err := h.Answer(fault)
			if pass && (err != nil || !strings.Contains(string(out), want)) || !pass && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s, pass=%v: got %s, %v", want, pass, out, err)
			}
		}
	}
}
