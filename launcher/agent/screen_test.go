package agent_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

// screen is a shell in a tmux of its own.
type screen struct {
	w    *guardtest.World
	tmux string
}

func openScreen(t *testing.T, w *guardtest.World) screen {
	s := screen{w, guardtest.Tool(t, "tmux")}
	s.do("new-session", "-d", "-x", "120", "-y", "50", "HISTFILE= bash --norc")
	t.Cleanup(func() { s.do("kill-server") })
	return s
}

func (s screen) do(args ...string) string {
	s.w.T.Helper()
	return s.w.Wait(s.w.Command(append([]string{s.tmux, "-u", "-S", s.w.Root + "/tmux"}, args...)...)).Succeeds().Stdout
}

// await returns the screen once it shows the text.
func (s screen) await(text string) (shown string) {
	s.w.T.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		if shown = s.do("capture-pane", "-p", "-J"); strings.Contains(shown, text) {
			return shown
		} else if time.Now().After(deadline) {
			s.w.T.Fatalf("the screen never showed %q:\n%s", text, shown)
		}
	}
}

func (s screen) enter(line string) {
	s.w.T.Helper()
	s.do("send-keys", "-l", line)
	s.await(line)
	s.do("send-keys", "Enter")
}

func TestInteractiveScreen(t *testing.T) {
	w := world(t)
	api := scripted.Claude(w, scripted.Bash("env git push"))
	w.Presets("presets:\n  claude:\n    bypass-permissions: true\n")
	editor := scripted.New(t)
	w.Write("~/.claude/ide/"+editor.URL[strings.LastIndex(editor.URL, ":")+1:]+".lock",
		`{"pid": 1, "workspaceFolders": ["`+w.Project+`"], "ideName": "Editor", "transport": "ws", "authToken": "editor-token"}`)
	s := openScreen(t, w)
	s.enter(guardtest.Guard(t) + " run --preset ide claude --ide; echo status=$?")
	s.await("bypass permissions on")
	s.enter("push it")
	s.await("git.push")
	s.await(scripted.Done)
	s.do("resize-window", "-x", "150", "-y", "40")
	s.await(strings.Repeat("─", 150))
	s.enter("/model haiku")
	s.await("Yes, switch")
	s.do("send-keys", "Enter")
	s.await("Set model to")
	guardtest.Eventually(t, "it has reached the editor", func() bool {
		return slices.ContainsFunc(editor.Requests(), func(r scripted.Request) bool {
			return r.Header.Get("X-Claude-Code-Ide-Authorization") == "editor-token"
		})
	})
	s.enter("/exit")
	if shown := s.await("status=0"); !strings.Contains(shown, "guard: refused env git push") {
		t.Errorf("the run ended with no summary:\n%s", shown)
	}

	api.Script()
	guarded(w)
	if !api.Saw(`"model":"claude-haiku`) {
		t.Error("the choice of model was not kept")
	}
	lacks(t, w.Read("~/.claude/settings.json"), "haiku")
}
