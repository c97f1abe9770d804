package scripted_test

import (
	"testing"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

func TestDrivesTheRealClaudeCode(t *testing.T) {
	w := guardtest.New(t)
	w.Ordinary = true
	api := scripted.Claude(w, scripted.Bash("echo $((6*7))"), scripted.Use("Write", "file_path", w.Path("a.txt"), "content", "hi"))
	w.Wait(w.Command(scripted.Headless()...)).Succeeds().Says(scripted.Done)
	api.Result(0, "42")
	if got := w.Read("a.txt"); got != "hi" {
		t.Errorf("a.txt holds %q after %q", got, api.Results())
	}
}
