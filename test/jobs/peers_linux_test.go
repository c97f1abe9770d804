package jobs

import "guard/internal/guardtest"

// peers may write the project and /tmp, and reach the mirrors. They have no other settings.
var peers = []way{
	{name: "sandbox-runtime", peer: true, prefix: func(w *guardtest.World, _ job) []string {
		settings := w.Write("~/.srt-settings.json", `{
			"network": {"allowedDomains": ["`+publicHost+`", "`+privateHost+`"], "deniedDomains": []},
			"filesystem": {"allowWrite": [".", "/tmp"], "denyWrite": [], "denyRead": []}}`)
		return []string{guardtest.Tool(w.T, "srt"), "--settings", settings, "--"}
	}},
	{name: "codex sandbox", peer: true, prefix: func(w *guardtest.World, _ job) []string {
		w.Write("~/.codex/config.toml", "sandbox_mode = \"workspace-write\"\n[sandbox_workspace_write]\nnetwork_access = true\n")
		return []string{guardtest.Tool(w.T, "codex"), "sandbox", "--"}
	}},
}
