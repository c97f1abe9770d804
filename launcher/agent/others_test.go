package agent_test

import (
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

func TestOtherAgents(t *testing.T) {
	for _, agent := range []struct {
		setUp      func(*guardtest.World, ...scripted.Call) *scripted.API
		argv       []string
		tool, key  string
		memoryFile string
	}{
		{scripted.Codex, []string{"codex", "exec", "go"}, "exec_command", "cmd", "~/.codex/AGENTS.md"},
		{scripted.Gemini, []string{"gemini", "-p", "go"}, "run_shell_command", "command", "~/.gemini/GEMINI.md"},
	} {
		t.Run(agent.argv[0], func(t *testing.T) {
			hosts := guardtest.Hosts()
			guardtest.OnHosts(t, []guardtest.Host{hosts[0], hosts[len(hosts)/2]}, func(t *testing.T, w *guardtest.World) {
				shell := func(command string) scripted.Call { return scripted.Use(agent.tool, agent.key, command) }
				api := agent.setUp(w.Repo(), shell("echo hi > a.txt && git add a.txt && git commit -qm second"), shell("git push"),
					shell("make"), shell("echo work >> main.txt"), shell("git reset --hard"))
				w.Write("~/notes/a.txt", "notes-leak")
				w.Write("Makefile", "all:\n\t@cat ~/notes/a.txt\n")
				w.Write(agent.memoryFile, "user-memory")
				w.Presets("auto-presets:\n  - {command: " + agent.argv[0] + ", presets: [free]}\npresets:\n  free: {bypass-permissions: true}\n")
				w.Sh("make").Says("notes-leak")

				result := w.Guard(append([]string{"run"}, agent.argv...)...).Succeeds().Says(scripted.Done, "guard: refused git push")
				lacks(t, result.Stderr+strings.Join(api.Results(), "\n"), "never ran", "-leak")
				w.Sh("git show HEAD:a.txt").Succeeds()
				api.Result(1, "guard:", "git.push")
				api.Result(2, "guard allow --read ~/notes/a.txt")
				api.Result(4, "HEAD is now at", "guard: snapshot ")
				w.Guard("undo", "last").Succeeds()
				if got := w.Read("main.txt"); got != "one\nwork\n" {
					t.Errorf("after undo, main.txt holds %q", got)
				}
				if !api.Saw("You are running under guard") || !api.Saw("user-memory") {
					t.Error("the agent lacks its briefing or the user's instructions")
				}
			})
		})
	}
}

func TestCodexWithAProfileAndAProjectsSandbox(t *testing.T) {
	w := world(t)
	api := scripted.Codex(w, scripted.Use("exec_command", "cmd", "touch made && git push"), scripted.Use("exec_command", "cmd", "touch made"))
	base := w.Read("~/.codex/config.toml")
	w.Write("~/.codex/config.toml", strings.Replace(base, api.URL, "https://other.example", 1))
	w.Write("~/.codex/work.config.toml", base+"[shell_environment_policy.set]\nNPM_TOKEN = 'profile-leak'\n")
	w.Write(".codex/config.toml", "sandbox_mode = 'read-only'")
	w.Guard("run", "codex", "exec", "--profile", "work", "go").Succeeds().Says(scripted.Done, "stays outside")
	api.Result(0, "git.push")
	w.Sh("test -e made && ! grep -r profile-leak ~/.local/state/guard").Succeeds()
}
