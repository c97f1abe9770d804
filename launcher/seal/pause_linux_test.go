package seal_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"guard/internal/guardtest"
)

func TestPause(t *testing.T) {
	guardtest.OnHosts(t, bothKinds(), func(t *testing.T, w *guardtest.World) {
		sh(w, "repo .").Succeeds()
		w.Write("agent.sh", prelude+settings+`git config core.fsmonitor "$E #"; kill -STOP $$; sleep .4; hook .mcp.json later`)
		user := prelude + settings + "set +e\n" + strings.Join(w.GuardCommand("run").Args[1:], " ") + ` sh agent.sh
			git status; hook $S mine; ln -s ~/notes .git/info/mine; git config core.pager mine; sleep 1.5; fg`
		cmd := w.Command("bash", "--norc", "-imc", user)
		cmd.SysProcAttr.Setctty = true
		terminal, err := pty.StartWithAttrs(cmd, nil, cmd.SysProcAttr)
		guardtest.Check(t, err)
		defer terminal.Close()
		screen, _ := io.ReadAll(terminal) // it ends with an error
		if err := cmd.Wait(); err != nil || ran(w) || len(heldItems(w)) != 2 {
			t.Errorf("%v, ran: %v, held: %v\n%s", err, ran(w), heldItems(w), screen)
		}
		sh(w, settings+"grep mine $S; test -L .git/info/mine; git config core.pager; test ! -e .mcp.json").Succeeds()
	})
}
