package armed_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"guard/presets/armed"
)

func file(t *testing.T, path string) armed.File {
	t.Helper()
	f, ok := armed.Match("/home/me/"+path, "/home/me")
	if !ok {
		t.Fatalf("%s is not listed", path)
	}
	return f
}

func TestMatch(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `.zshrc .config/fish/conf.d/a.fish .claude/settings.json p/.git p/.GIT/Config p/.git/hooks/pre-commit p/far.git/hooks/update
			p/.git/modules/a/b/config p/.git/worktrees/w/commondir p/web/.mcp.json p/a.code-workspace p/.claude/agents/a.md
			p/node_modules/a/.git/config p/.devcontainer/devcontainer.json`,
		false: `p/.zshrc p/config p/hooks/use.ts p/.git/index p/.git/hooks/pre-commit.sample p/.git/refs/heads/config p/CLAUDE.md
			p/.git/modules/a/refs/heads/config p/.git/modules/a/logs/refs/heads/hooks/x p/.claude/skills/a/run.py p/.vscode/launch.json
			p/node_modules/a/.claude/settings.json p/.github/config`,
	} {
		for _, path := range strings.Fields(paths) {
			if _, got := armed.Match("/home/me/"+path, "/home/me"); got != want {
				t.Errorf("%s: got %v", path, got)
			}
		}
	}
}

func TestGitKey(t *testing.T) {
	for want, settings := range map[bool][]string{
		true: {"core.hooksPath=h", "CORE.FSMONITOR=./x", "core.pager=less; x", "includeIf.onbranch:a.b.path=x", "alias.a=!x", "alias.a=rebase -x y",
			"alias.a=log '--ou'tput=x", "credential.https://a.test.helper=!x", "gpg.ssh.program=x", "lfs.customtransfer.a.path=x",
			"submodule.a.update=!x", "remote.a.url=ext::x", "url.ext::x.insteadOf=a", "url.ext:.insteadOf=a", "protocol.ext.allow=always", "merge.tool=../x", "url./tmp/.insteadOf=a",
			"http.sslVerify=false", "http.https://a.test/.proxy=http://b.test", "http.curloptResolve=a.test:443:10.0.0.1", "http.sslCAInfo=x", "http.newKey=true",
			"remote.a.proxy=b.test", "remote.ext::x.promisor=true", "branch.a.remote=ext::x", "credential.protectProtocol=false", "sendemail.smtpServerPort=25",
			"imap.host=b.test", "lfs.storage=/x", "core.protectNTFS=false", "core.newProgram=x", "hook.a.event=pre-push", "commit.template=~/.netrc",
			"extensions.refStorage=files:///x", "gc.recentObjectsHook=x", "trailer.a.cmd=x", "tar.x.command=x",
			"alias.a=cherry-pick --strategy=./x", "options.strategy=./x", "remotes.all=a ext::x", "annex.web-download-command=x"},
		false: {"user.name=A", "remote.a.url=https://a.test/x", "remote.a.url=git@a.test:x", "remote.a.url=ssh://[::1]/x", "branch.a.merge=x",
			"core.fsmonitor=true", "core.editor=true", "core.hooksPath=/dev/null", "pager.log=false", "alias.co=checkout", "merge.tool=vimdiff",
			"filter.lfs.process=git-lfs filter-process", "submodule.a.update=rebase", "protocol.file.allow=always", "merge.ours.driver=true",
			"url.git@a.test:.insteadOf=https://a.test/", "http.sslVerify=true", "http.version=HTTP/1.1", "core.newSwitch=true", "core.bigFileThreshold=1g",
			"remote.a.fetch=+refs/*:refs/*", "remote.a.gh-resolved=base", "lfs.https://a.test/x.git/info/lfs.access=basic", "lfs.repositoryformatversion=0",
			"commit.template=.gitmessage", "extensions.refStorage=reftable", "credential.username=a", "gpg.format=ssh", "remotes.all=a b", "branch.a.vscode-merge-base=origin/a"},
	} {
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			if reason, got := armed.GitKey(key, value); got != want || got == (reason == "") {
				t.Errorf("%s: got %v, %q", setting, got, reason)
			}
		}
	}
}

func keys(parts []armed.Part) []string {
	var keys []string
	for _, p := range parts {
		keys = append(keys, p.Key)
	}
	return keys
}

func TestParts(t *testing.T) {
	const claude, code, tasks, skill, whole = ".claude/settings.json", "p/.vscode/settings.json", "p/.vscode/tasks.json", "p/.claude/skills/a/SKILL.md", ""
	const auto = `{"runOptions":{"runOn":"folder\u004fpen"}`
	lfs := func(message string) string {
		return "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2 \"\\n" + message + "\\n\"; exit 2; }\ngit lfs pre-push \"$@\"\n"
	}
	for _, c := range []struct {
		path, content string
		want          []string
	}{
		{claude, " \n", nil},
		{claude, "\ufeff{\r\n\"permissions\":{\"allow\":[\"Read\"]},\"enabledMcpjsonServers\":[\"a\"],\"newSwitch\":true}\r\n", nil},
		{claude, `{"\u0068ooks":{"Stop":[{"a":"b"},{"a":"c"}]},"env":{"A":1},"newHelper":"x"}`, []string{"hooks.Stop", "hooks.Stop", "env.A", "newHelper"}},
		{claude, `{"disableAllHooks":true,"enabledPlugins":{"a":true,"b":false}}`, []string{"disableAllHooks", "enabledPlugins.a"}},
		{claude, `{"statusLine":{},"statusLine":{"command":"x"}}`, []string{"statusLine"}},
		{claude, `{"model":`, []string{whole}},
		{claude, `{"model":` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + "}", []string{whole}},
		{skill, "---\n" + strings.Repeat("a: b\n", 1e6) + "---\n", []string{whole}},
		{code, `{"` + strings.Repeat("a", 1e5) + `":[` + strings.Repeat("1,", 5e4) + "1]}", []string{whole}},
		{".claude.json", strings.Repeat("[", 8<<20), []string{whole}},
		{claude, `{"sandbox":{"enabled":false},"deniedMcpServers":[{"serverName":"a"}]}`, []string{"sandbox"}},
		{"p/.gemini/settings.json", `{"tools":{"sandbox":false,"exclude":["a"]},"context":{"fileName":"a","includeDirectories":["/"]}}`,
			[]string{"tools.sandbox", "context.includeDirectories"}},
		{code, `{"chat.tools.terminal.autoApprove":{"/.*/":true},"chat.tools.autoApprove":false,"workbench.externalBrowser":"x"}`,
			[]string{"chat.tools.terminal.autoApprove", "workbench.externalBrowser"}},
		{"p/.zed/tasks.json", `[{"command":"x"}]`, nil},
		{"p/.zed/tasks.json", `[{"command":"x","hooks":["create_worktree"]}]`, []string{whole}},
		{"p/.github/hooks/a.json", `{"hooks":{}}`, []string{whole}},
		{"p/.codex/agents/a.toml", "name = 'a'\ndeveloper_instructions = '''\nnotify = 1\n'''\n", nil},
		{"p/.codex/agents/a.toml", "name = 'a'\nmcp_servers.a.command = 'x'\n", []string{whole}},
		{"p/.codex/config.toml", "a = " + strings.Repeat("[", 60000), []string{whole}},
		{"p/.git/rebase-merge/strategy", "ort\n", nil},
		{".claude.json", `{"numStartups":2,"projects":{"/p":{"mcpServers":{"a":{"command":"x"}},"lastSessionId":"y"}}}`, []string{"projects./p.mcpServers.a"}},
		{code, `{"editor.formatOnSave":true,"files.exclude":{"bin":true},"[go]":{"editor.defaultFormatter":"golang.go"},} // end`, nil},
		{code, `{"python.defaultInterpreterPath":"x","go":{"alternateTools":{"go":"x"}}}`, []string{"python.defaultInterpreterPath", "go"}},
		{code, "{// a\r\"git.path\":\"x\"\n}", []string{whole}},
		{tasks, `{"version":"2","options":{"cwd":"a"},"tasks":[{"command":"x"}]}`, nil},
		{tasks, `{"version":"2","options":{"cwd":"a"},"tasks":[{"command":"x"},` + auto + `}]}`, []string{"options", "tasks"}},
		{tasks, `{"tasks":[{"command":"x"},` + auto + `,"dependsOn":"x"}]}`, []string{"tasks", "tasks"}},
		{"p/a.code-workspace", `{"folders":[{"path":"."}],"settings":{"git.path":"x"},"tasks":{"tasks":[` + auto + `}]}}`, []string{"settings.git.path", "tasks.tasks"}},
		{"p/.devcontainer.json", `{"postCreateCommand":"x","initializeCommand":"y"}`, []string{"initializeCommand"}},
		{skill, "---\ndescription: Use when: writing hooks\n---\nhooks: `println!` and `!`, `vec!{1}`\n", nil},
		{skill, "---\n\"\\x68ooks\": {}\n---\n", []string{whole}},
		{skill, "---\ndescription: a: b\nhooks:\n  Stop: x\n---\n", []string{whole}},
		{skill, "Now: !`date`\n```!\nls\n```\n", []string{whole, whole}},
		{skill, "---\nallowed-tools: Read, Grep, Bash(git status:*)\n---\n", nil},
		{skill, "---\nallowed-tools: [Read, Bash]\n---\n", []string{whole}},
		{skill, "---\ndescription: a: b\nallowed-tools: Read Bash(sh:*)\n---\n", []string{whole}},
		{"p/.claude/agents/a.md", "---\npermissionMode: bypassPermissions\n---\n", []string{whole}},
		{claude, `{"permissions":{"defaultMode":"plan","deny":["Bash"],"additionalDirectories":[]}}`, nil},
		{claude, `{"permissions":{"defaultMode":"acceptEdits","additionalDirectories":["/"]},"allowedTools":["Bash"]}`,
			[]string{"permissions.defaultMode", "permissions.additionalDirectories", "allowedTools"}},
		{"p/.gemini/commands/a.toml", `prompt = "!{ls}"`, []string{whole}},
		{"p/.codex/config.toml", "# a\nmodel = \"b\"\n", nil},
		{"p/.codex/config.toml", "[mcp_servers.a]\ncommand = \"b\"\n", []string{whole}},
		{"p/.git/hooks/pre-push", lfs("Git LFS wasn't found."), nil},
		{"p/.git/hooks/pre-push", lfs("$(x)"), []string{whole}},
		{"p/.git/hooks/pre-push", lfs("a") + "x\n", []string{whole}},
		{"p/.guard.yaml", "", []string{whole}},
	} {
		if got := keys(file(t, c.path).Parts([]byte(c.content))); !slices.Equal(got, c.want) {
			t.Errorf("%s: %.200q: got %q, want %q", c.path, c.content, got, c.want)
		}
	}
}

func TestLoosened(t *testing.T) {
	const claude, gemini, denies = "p/.claude/settings.json", "p/.gemini/settings.json", `{"a":1,"permissions":{"deny":["A"]}}`
	for _, c := range []struct{ path, before, after, want string }{
		{claude, denies, "\ufeff" + `{"permissions":{"deny":["B","A"],"allow":["Read"]},"model":"a","enableAllProjectMcpServers":true}` + "\r\n", ""},
		{claude, denies, `{"a":1,"permissions":{"deny":["B"]}}`, "permissions.deny"},
		{claude, denies, `{"permissions":{"deny":["A"]},"permissions":{}}`, "permissions.deny"},
		{claude, denies, `{"permissions.deny":["A"]}`, "permissions.deny"},
		{claude, denies, `{"permissions":{"deny":["A"],}}`, "permissions.deny"},
		{claude, denies, `{"model":5,"apiKeyHelper":true,"permissions":{"deny":["A"],"allow":{}}}`, "apiKeyHelper model permissions.allow"},
		{claude, `{}`, `{"model":5}`, ""},
		{claude, `{"hooks":{"PreToolUse":[{}],"Stop":[{}]},"sandbox":{"enabled":true}}`, "", "hooks.PreToolUse sandbox"},
		{gemini, `{"tools":{"exclude":["A"]}}`, `{"tools":{"exclude":["A"]},"ui":{}} // mine`, ""},
		{gemini, `{"tools":{"exclude":["A"]}}`, `{"tools":{}}`, "tools.exclude"},
	} {
		if got := strings.Join(keys(file(t, c.path).Loosened([]byte(c.before), []byte(c.after))), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.after, got, c.want)
		}
	}
}

func TestAllowRules(t *testing.T) {
	for want, rules := range map[bool]string{
		true: `Bash|Bash(*)|Bash(:*)|*|Edit|Write(**)|Edit(~/.bashrc)|Edit(//etc/**)|Edit(.git/**)|WebFetch|WebFetch(domain:*)|mcp__db|mcp__db__*|Bash(sh:*)|` +
			`Bash(/usr/bin/python3.12 *)|Bash(node -e:*)|Bash(bash -c "x")|Bash(env:*)|Bash(A=1 sudo sh *)|Bash(git:*)|Bash(uv run:*)|Bash(npx:*)|Bash(p*)|Bash(* x)`,
		false: `Read|WebSearch|Edit(src/**)|Edit(/docs/**)|WebFetch(domain:a.test)|mcp__db__query|Skill(a)|Bash(ls:*)|Bash(npm test:*)|Bash(npm run:*)|` +
			`Bash(git commit:*)|Bash(python3 -m pytest:*)|Bash(node --version)|Bash(uv run pytest:*)|Bash(npx tsc:*)|Bash(go test *)|Bash(env)`,
	} {
		for rule := range strings.SplitSeq(rules, "|") {
			settings := `{"permissions":{"allow":[` + strconv.Quote(rule) + `]}}`
			if got := len(file(t, ".claude/settings.json").Parts([]byte(settings))) > 0; got != want {
				t.Errorf("%s: got %v", rule, got)
			}
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ path, base, from, key, want string }{
		{".gitconfig", "[core]\n\tpager = x\n\tbare = false\n", "", "core.pager", "[core]\n\tbare = false\n"},
		{".gitconfig", "[core] pager = x\\\ny\r\n[a]b=c", "[core]pager=\"z #\"", "core.pager", "[core]\r\n[a]b=c\n\n[core]\n\tpager = \"z #\"\n"},
		{".gitconfig", "[a]b=c\n[core]pager=x\n", "# mine\n[core]pager=y\n[a]b=c\n", "core.pager", "# mine\n[core]pager=y\n[a]b=c\n"},
		{".claude/settings.json", "{\n  \"model\": \"a\" ,\n  \"hooks\": {\"Stop\": [\"x\"]}\n}\n", "", "hooks.Stop", "{\n  \"model\": \"a\"\n}\n"},
		{".claude/settings.json", "{\n  \"model\": \"a\"\n}\n", `{"env":{"A":"b"}}`, "env.A", "{\n  \"model\": \"a\",\n  \"env\": {\"A\":\"b\"}\n}\n"},
		{"p/.vscode/settings.json", "{\n// mine\n\"a\": 1,\n\"git.path\": \"x\",\n\"git.path\": \"y\",\n}\n", "", "git.path", "{\n// mine\n\"a\": 1\n}\n"},
	} {
		if got, ok := file(t, c.path).Merge([]byte(c.base), []byte(c.from), []string{c.key}); !ok || string(got) != c.want {
			t.Errorf("%q: got %q, %v, want %q", c.base, got, ok, c.want)
		}
	}
}

// Whatever a file holds, taking its parts out leaves none.
func FuzzMerge(f *testing.F) {
	f.Add([]byte(`{"hooks":{"Stop":[{"a":"b"}]},"hooks.Stop":"c", /**/ "model":"a",}`), uint8(armed.AgentSettings))
	f.Add([]byte(`{"settings":{"git.path":"x"},"tasks":{"tasks":[{"runOn":"folderOpen"}]}}`), uint8(armed.Workspace))
	f.Add([]byte("[core]pager=x\\\n[a]\n[alias]a=!b\n"), uint8(armed.GitConfig))
	f.Fuzz(func(t *testing.T, data []byte, format uint8) {
		file := armed.File{Format: armed.Format(format) % (armed.DevContainer + 1)}
		if merged, ok := file.Merge(data, nil, keys(file.Parts(data))); ok && len(file.Parts(merged)) > 0 {
			t.Errorf("%q still runs", merged)
		}
	})
}
