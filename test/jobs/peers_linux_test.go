package jobs

import "guard/internal/guardtest"

// peers may write the project and /tmp, and reach the mirrors. They have no other settings.
var peers = []way{
	{name: "sandbox-runtime", peer: true, prefix: func(w *guardtest.World) []string {
		settings := w.Write("~/.srt-settings.json", `{
			"network": {"allowedDomains": ["`+publicHost+`", "`+privateHost+`"], "deniedDomains": []},
			"filesystem": {"allowWrite": [".", "/tmp"], "denyWrite": [], "denyRead": []}}`)
		w.Env["CLAUDE_CODE_TMPDIR"] = "/tmp" // or TMPDIR names a folder that only Claude Code makes
		return []string{guardtest.Tool(w.T, "srt"), "--settings", settings, "--"}
	}},
	{name: "codex sandbox", peer: true, prefix: func(w *guardtest.World) []string {
		return []string{guardtest.Tool(w.T, "codex"), "sandbox", "-c", "sandbox_mode=workspace-write", "-c", "sandbox_workspace_write.network_access=true", "--"}
	}},
}
