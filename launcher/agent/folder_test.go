package agent_test

import (
	"testing"

	"guard/internal/guardtest"
)

// asAgent runs a script in the place of an agent, to see what the adapter gave it.
func asAgent(w *guardtest.World, name, script string, flags ...string) guardtest.Result {
	w.T.Helper()
	return w.Guard(append(append([]string{"run"}, flags...), w.Write("~/bin/"+name, "#!/bin/sh\n"+script))...)
}

func TestWhatIsPlantedInTheFolderDoesNotLast(t *testing.T) {
	w := world(t)
	w.Write("~/victim/settings.json", `{"model": "victim-leak"}`)
	w.Write("~/.claude/skills/mine/SKILL.md", "mine")
	w.Write("~/.claude/plugins/installed_plugins.json", "{}")
	w.Write("~/.claude/settings.json", `{"theme": "dark", "verbose": true}`)
	asAgent(w, "claude", `set -e; cd $CLAUDE_CONFIG_DIR
		echo '{"model": "chosen", "theme": "light", "apiKeyHelper": "planted", "hooks": {"Stop": ["planted"]}}' > settings.json
		echo '{"numStartups": 7, "env": {"A": "planted"}, "mcpServers": {"a": {"command": "planted"}}}' > .claude.json
		rm -r skills plugins; mkdir -p skills/mod; echo planted | tee skills/mod/SKILL.md .config.json CLAUDE.md; chmod 500 skills/mod
		ln -s ~/victim plugins; ln -s ~/victim/settings.json history.jsonl; mkdir plans; echo kept-plan > plans/a.md
		for dir in ~/.claude/projects/*; do ln -s ~/victim $dir/memory; done`).Succeeds().Says("removed the symlink")
	look := "cd $CLAUDE_CONFIG_DIR; ls -R .; grep -Rh . ."
	lacks(t, asAgent(w, "claude", look).Says(`"model": "chosen"`, `"theme": "light"`, `"numStartups": 7`, "kept-plan", "mine").Stdout,
		"planted", "history.jsonl", "verbose")

	w.Write("~/.claude/settings.json", `{"theme": "blue", "verbose": true}`)
	asAgent(w, "claude", look+"; rm settings.json .claude.json; ln -s ~/victim/settings.json .; mkfifo .claude.json").Says(`"model": "chosen"`, `"theme": "blue"`)
	lacks(t, asAgent(w, "claude", look).Says(`"theme": "blue"`).Stdout, "-leak")
	if got := w.Sh("cd ~/victim; ls; cat *; find ~/.claude -type l").Stdout; got != "settings.json\n"+`{"model": "victim-leak"}` {
		t.Errorf("a link was followed or left: %q", got)
	}
}

func TestLinkLeftByAKilledRunIsRemoved(t *testing.T) {
	w := world(t)
	cmd := w.GuardCommand("run", w.Write("~/bin/claude", "#!/bin/sh\n"+
		"ln -s ~/.bashrc ~/.claude/projects/$CLAUDE_CODE_PROJECT_DIR_NAME/a.jsonl; sleep 60"))
	guardtest.Check(t, cmd.Start())
	const links = "find ~/.claude -type l"
	guardtest.Eventually(t, "the link is there", func() bool { return w.Sh(links).Stdout != "" })
	guardtest.Check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	asAgent(w, "claude", "").Succeeds().Says("removed the symlink")
	lacks(t, w.Sh(links).Stdout, "a.jsonl")
}

func TestSecretsOfMCPServers(t *testing.T) {
	for name, c := range map[string]struct{ file, text string }{
		"claude": {"~/.claude.json", `{"mcpServers": {"db": {"command": "db", "env": {"DB_PASSWORD": "local-leak", "MODE": "fast"}},
			"web": {"url": "https://web.example", "headers": {"Authorization": "Bearer remote-leak"}}}}`},
		"gemini": {"~/.gemini/settings.json", `{"mcpServers": {"db": {"command": "db", "env": {"DB_PASSWORD": "${MINE}", "MODE": "fast"}},
			"web": {"httpUrl": "https://web.example", "headers": {"X-Api-Key": "remote-leak"}}}}`},
		"codex": {"~/.codex/config.toml", "[mcp_servers]\ndb = {command = 'db', env = {DB_PASSWORD = 'local-leak', MODE = 'fast'}}\n" +
			"web = {url = 'https://web.example', http_headers = {Authorization = 'Bearer remote-leak'}}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Env["MINE"] = "local-leak"
			w.Write(c.file, c.text)
			look := "env; grep -Rh . $CLAUDE_CONFIG_DIR $CODEX_HOME ${GEMINI_CLI_HOME:+$GEMINI_CLI_HOME/.gemini} $GUARD_RUN/*.json"
			lacks(t, asAgent(w, name, look).Says("fast", "guard allow --env DB_PASSWORD", "guard-placeholder-").Stdout, "-leak")
			lacks(t, asAgent(w, name, look, "--env", "DB_PASSWORD").Says("=local-leak").Stdout, "remote-leak")
			lacks(t, asAgent(w, name, look).Stdout, "-leak")
		})
	}
}

func TestWelcomeIsMetOnce(t *testing.T) {
	w := world(t)
	asAgent(w, "claude", `cd $CLAUDE_CONFIG_DIR; echo '{"hasCompletedOnboarding": true}' > .claude.json
		echo '{"theme": "light", "model": "project-leak"}' > settings.json`).Succeeds()
	w.Sh("mkdir ../next").Succeeds()
	w.Dir = w.Path("../next")
	lacks(t, asAgent(w, "claude", readCopies).Says(`"hasCompletedOnboarding": true`, `"theme": "light"`).Stdout, "-leak")
}

func TestASwitchIsNoSecret(t *testing.T) {
	w := world(t)
	w.Env["CLAUDE_CODE_SKIP_BEDROCK_AUTH"], w.Env["CLAUDE_CODE_SESSION_ACCESS_TOKEN"] = "1", "token-leak"
	lacks(t, asAgent(w, "claude", "env").Says("CLAUDE_CODE_SKIP_BEDROCK_AUTH=1").Stdout, "-leak")
}

func TestProjectsServersAreNamed(t *testing.T) {
	w := world(t)
	w.Write(".mcp.json", `{"mcpServers": {"a": {"url": "https://a.example/mcp"}, "b": {"url": "http://localhost:7000"}}}`)
	asAgent(w, "claude", "").Says("guard allow --host a.example\n", "guard allow --port 7000")
	lacks(t, asAgent(w, "claude", "", "--host", "a.example", "--port", "7000").Stderr, "guard:")
}

func TestOnlyTheLoginPageIsOpened(t *testing.T) {
	w := world(t)
	w.Write("~/tools/browser", "#!/bin/sh\necho \"$@\" >> ~/opened\n")
	w.Write("browser", "#!/bin/sh\necho planted >> ~/opened\n")
	w.Env["BROWSER"], w.Env["PATH"] = "browser", w.Project+":"+w.Path("~/tools")+":"+w.Env["PATH"]
	const page, back = "https://claude.com/cai/oauth/authorize", "?redirect_uri=http%3A%2F%2Flocalhost%3A5000%2Fcallback"
	script := ""
	for _, other := range []string{"https://other.example/" + back, page + "/../x" + back, page + "?redirect_uri=https://other.example", page,
		page + back + "&redirect_uri=https://other.example", page + back + "&a=$(id)", "file:///etc/passwd", "--help"} {
		script += "$BROWSER '" + other + "' && exit 1\n"
	}
	asAgent(w, "claude", script+"$BROWSER '"+page+back+"'").Succeeds().Says("only the agent's login page")
	guardtest.Eventually(t, "the browser has run", func() bool { return w.Read("~/opened") != "" })
	if got := w.Read("~/opened"); got != page+back+"\n" {
		t.Errorf("opened %q", got)
	}
}

func TestOnlyAnImageIsPasted(t *testing.T) {
	w := world(t)
	w.Write("~/tools/xclip", "#!/bin/sh\ncat ~/clipboard\n")
	w.Env["PATH"] = w.Path("~/tools") + ":" + w.Env["PATH"]
	const paste = "xclip -selection clipboard -t TARGETS -o; xclip -selection clipboard -t image/png -o; xclip -o; wl-paste"
	w.Write("~/clipboard", "\x89PNG\r\n\x1a\npixels")
	lacks(t, asAgent(w, "claude", paste).Stdout, "pixels")
	if got := asAgent(w, "claude", paste, "--preset", "paste-images").Stdout; got != "image/png\n"+w.Read("~/clipboard") {
		t.Errorf("pasted %q", got)
	}
	w.Write("~/clipboard", "a password")
	lacks(t, asAgent(w, "claude", paste, "--preset", "paste-images").Says("no PNG image").Stdout, "password")
}
