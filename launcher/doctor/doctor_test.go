package doctor

import (
	"path/filepath"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

func TestProvesEachPromise(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Dir = w.Home
		w.Guard("doctor").Succeeds().Says("ok     Stays in", "ok     Sees no secrets", "ok     Sends nothing", "ok     Loses nothing",
			"ok     Leaves nothing armed", "ok     Says why", "ok     Presets")
		if left, _ := filepath.Glob(w.Path("~/.cache/guard/*")); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	})
}

func TestFindsFaultsInTheSetup(t *testing.T) {
	w := guardtest.New(t)
	w.Env["PATH"] = filepath.Dir(w.Write("~/bin/claude", "#!/bin/sh\necho '2.1.100 (Claude Code)'\n")) + ":" + w.Env["PATH"]
	server := w.Write("~/servers/notes.js", "")
	w.Write("~/.claude.json", `{"mcpServers": {"gone": {"command": "no-such-server"}, "notes": {"command": "sh", "args": ["`+server+`"]},
		"fine": {"command": "cat"}, "docs": {"type": "http", "url": "https://docs.example/mcp"}}}`)
	w.Write(".mcp.json", `{"mcpServers": {"theirs": {"type": "http", "url": "https://other.example/mcp"}}}`)
	w.Guard("doctor").Exits(1).Says("FAILED Claude Code: 2.1.100", "no-such-server is not installed", "guard allow --read "+server,
		"ok     MCP server fine", "docs.example is open", "guard allow --host other.example")
	w.Presets("presets: {unused: {alow: [x]}}")
	w.Guard("doctor", "--json").Exits(1).Says(`"state": "failed"`, "presets.yaml:1")
}

func TestAnAttemptProvesSomethingOnlyIfItWorksWithoutGuard(t *testing.T) {
	const both = "write outside\nchmod outside\n"
	for _, c := range []struct {
		free, confined string
		want           State
	}{{both, "", OK}, {both, "chmod outside\n", Failed}, {"write outside\n", "", Failed}} {
		if got := judgeAttempts(1, "", c.free, c.confined); got.State != c.want {
			t.Errorf("%q without and %q with guard: %v", c.free, c.confined, got)
		}
	}
}
