package standin_test

import (
	"testing"

	"guard/internal/guardtest/scripted"
)

func TestClaudeCodeIsToldAndSteered(t *testing.T) {
	w := withWrapper(withOrigin(world(t)), "replaces: [post]")
	theirs := peerPushes(w)
	api := scripted.Claude(w, scripted.Bash("post hello"), scripted.Bash("guard call announce hello"),
		scripted.Bash("git pull -q && "+commit), scripted.Bash("git push"), scripted.Bash("guard push"))
	w.Guard(scripted.Headless("run", "--preset", "git-push")...).Succeeds().Says(scripted.Done)
	api.Result(0, "guard call announce")
	api.Result(3, "guard push")
	same(t, "the calls", w.Read("~/posted"), "[hello]\n")
	same(t, "the remote", out(w, "git -C ~/origin.git rev-parse main main^"), out(w, "git rev-parse HEAD")+"\n"+theirs)
	same(t, "told at the start", api.Saw("guard call announce ARG"), true)
}
