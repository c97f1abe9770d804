// Package armed says which files a program would run by itself, later and outside the sandbox,
// and which parts of such a file do the running. It is data and pure functions, and trusts no content.
package armed

// File is one kind of file that runs later.
type File struct {
	// Pattern is a relative path. A name in it may hold "*", and "**" stands for any depth.
	Pattern string
	// Owner is the program that would run it.
	Owner  string
	Format Format
	Reason string
}

// The owners that callers tell apart.
const (
	Git   = "git"
	Guard = "guard"
)

const (
	claude = "Claude Code"
	codex  = "Codex"
	gemini = "Gemini CLI"
	editor = "an editor"
	shell  = "a shell"
	system = "the system"
)

// Hook is a file in a folder of git hooks.
var Hook = File{"hooks/**", Git, Script, "git runs its hooks"}

// Config is one of git's configuration files, or a file that one includes.
var Config = File{"config", Git, GitConfig, "git runs the commands that its configuration names"}

// DotGit is a .git that is not a folder.
var DotGit = File{".git", Git, GitPointer, "git takes its hooks and configuration from the folder that it names"}

// GitLink is a symlink in a git folder, or in one of GitSubfolders at any depth.
var GitLink = File{"**", Git, Script, "git writes through a symlink in its folder"}

// GitSubfolders are those of a git folder that git and its usual tools write in. Hooks have their own entry.
var GitSubfolders = []string{
	"branches", "common", "filter-repo", "fsmonitor--daemon", "info", "lfs", "logs", "lost-found", "modules", "notes_merge_worktree",
	"objects", "rebase-apply", "rebase-merge", "refs", "reftable", "remotes", "rr-cache", "sequencer", "subtree-cache", "svn", "worktrees",
}

// InGitDir lists the files of a git folder.
var InGitDir = []File{
	Hook,
	Config,
	{"config.worktree", Git, GitConfig, "git runs the commands that its configuration names"},
	{"commondir", Git, GitPointer, "git takes its hooks and configuration from the folder that it names"},
	{"remotes/*", Git, Script, "it names a remote, whose hooks a push runs"},
	{"branches/*", Git, Script, "it names a remote, whose hooks a push runs"},
	{"rebase-merge/git-rebase-todo", Git, RebaseTodo, "`git rebase --continue` runs its exec lines"},
	{"rebase-merge/strategy", Git, MergeStrategy, "`git rebase --continue` runs the program that it names"},
	{"sequencer/opts", Git, GitConfig, "`git cherry-pick --continue` runs the merge strategy that it names"},
}

// InFolder lists the files of any folder in which a program is started. Home is such a folder.
var InFolder = []File{
	{".guard.yaml", Guard, Frozen, "it tightens the policy of the next run"},

	{".claude/settings.json", claude, AgentSettings, "Claude Code runs the hooks and helpers in its settings"},
	{".claude/settings.local.json", claude, AgentSettings, "Claude Code runs the hooks and helpers in its settings"},
	{".mcp.json", claude, Servers, "Claude Code starts the MCP servers that it lists"},
	{".claude/agents/**/*.md", claude, Prompt, "a subagent can bring hooks and MCP servers"},
	{".claude/commands/**/*.md", claude, Prompt, "a command can bring hooks and shell snippets"},
	{".claude/skills/*/SKILL.md", claude, Prompt, "a skill can bring hooks and shell snippets"},
	{".claude/skills/*/.claude-plugin/**", claude, Script, "it makes a skill a plugin, whose code Claude Code loads"},
	{".claude/skills/*/hooks/**", claude, Script, "Claude Code loads a plugin's hooks"},
	{".claude/skills/*/monitors/**", claude, Script, "Claude Code starts a plugin's monitors"},
	{".claude/skills/*/.lsp.json", claude, Script, "Claude Code starts a plugin's language servers"},

	{".codex/config.toml", codex, CodexConfig, "Codex runs the hooks, notifier and MCP servers in its configuration"},
	{".codex/agents/**/*.toml", codex, Prompt, "a subagent can bring any of Codex's configuration"},
	{".codex/environments/*.toml", codex, Script, "Codex runs its set-up script in each new worktree"},
	{".codex/hooks.json", codex, Script, "Codex runs its hooks"},
	{".codex/rules/*.rules", codex, Rules, "Codex runs the commands that a rule allows outside its sandbox"},
	{".codex/.env", codex, Script, "Codex gives these variables to the programs that it starts"},

	{".gemini/settings.json", gemini, AgentSettings, "Gemini CLI runs the hooks, tools and MCP servers in its settings"},
	{".gemini/.env", gemini, Script, "Gemini CLI gives these variables to the programs that it starts"},
	{".gemini/sandbox.Dockerfile", gemini, Script, "Gemini CLI builds its sandbox from it"},
	{".gemini/sandbox.bashrc", gemini, Script, "Gemini CLI's sandbox runs it"},
	{".gemini/sandbox-macos-*.sb", gemini, Script, "Gemini CLI takes its sandbox's profile from it"},
	{".gemini/policies/*.toml", gemini, Rules, "Gemini CLI runs the commands that a policy allows without asking"},
	{".gemini/commands/**/*.toml", gemini, Prompt, "a command can bring shell snippets"},
	{".gemini/agents/*.md", gemini, Prompt, "a subagent can bring MCP servers"},
	{".gemini/extensions/*/gemini-extension.json", gemini, Script, "Gemini CLI starts an extension's MCP servers"},
	{".gemini/extensions/*/hooks/**", gemini, Script, "Gemini CLI runs an extension's hooks"},

	{".vscode/tasks.json", editor, EditorTasks, "VS Code runs a task when the folder opens"},
	{".vscode/settings.json", editor, EditorSettings, "VS Code and its extensions start the programs that its settings name"},
	{".vscode/mcp.json", editor, Servers, "VS Code starts the MCP servers that it lists"},
	{"*.code-workspace", editor, Workspace, "VS Code takes tasks and settings from it"},
	{".github/hooks/*.json", editor, Script, "VS Code's agent and Copilot run its hooks"},
	{".github/agents/*.md", editor, Prompt, "an agent of VS Code can bring hooks"},
	{".cursor/mcp.json", editor, Servers, "Cursor starts the MCP servers that it lists"},
	{".cursor/hooks.json", editor, Script, "Cursor runs its hooks"},
	{".zed/settings.json", editor, EditorSettings, "Zed starts the programs that its settings name"},
	{".zed/tasks.json", editor, ZedTasks, "Zed runs a task with a hook in each new worktree"},
	{".idea/startup.xml", editor, Script, "JetBrains IDEs run start-up tasks when the project opens"},
	{".idea/watcherTasks.xml", editor, Script, "JetBrains IDEs run file watchers when a file changes"},
	{".devcontainer.json", editor, DevContainer, "its initializeCommand runs on this machine, not in the container"},
	{".devcontainer/**/devcontainer.json", editor, DevContainer, "its initializeCommand runs on this machine, not in the container"},
	{".exrc", editor, Script, "Vim runs it at start, if 'exrc' is set"},
	{".vimrc", editor, Script, "Vim runs it at start, from home or if 'exrc' is set"},
}

const startUp = "a shell runs it at start"

// InHome lists the files that run from home alone. A wide preset can reach them.
var InHome = []File{
	{".gitconfig", Git, GitConfig, "git runs the commands that its configuration names"},
	{".config/git/config", Git, GitConfig, "git runs the commands that its configuration names"},
	{".config/husky/init.sh", Git, Script, "Husky's hooks run it"},

	{".claude.json", claude, ClaudeState, "Claude Code starts the MCP servers that it lists"},
	{".claude/.config.json", claude, ClaudeState, "Claude Code starts the MCP servers that it lists"},
	{".claude/plugins/**", claude, Script, "Claude Code loads its plugins"},
	{".claude/local/**", claude, Script, "it is Claude Code itself"},
	{".claude/session-env/**", claude, Script, "Claude Code's shell runs it when the session is resumed"},
	{".claude/shell-snapshots/**", claude, Session, "Claude Code's shell runs it before each command"},

	{".bashrc", shell, Script, startUp},
	{".bashrc.d/**", shell, Script, startUp},
	{".bash_profile", shell, Script, startUp},
	{".bash_login", shell, Script, startUp},
	{".bash_aliases", shell, Script, startUp},
	{".bash_logout", shell, Script, "bash runs it at exit"},
	{".profile", shell, Script, startUp},
	{".zshenv", shell, Script, startUp},
	{".zprofile", shell, Script, startUp},
	{".zshrc", shell, Script, startUp},
	{".zlogin", shell, Script, startUp},
	{".zlogout", shell, Script, "zsh runs it at exit"},
	{".config/zsh/.zshenv", shell, Script, startUp},
	{".config/zsh/.zprofile", shell, Script, startUp},
	{".config/zsh/.zshrc", shell, Script, startUp},
	{".config/zsh/.zlogin", shell, Script, startUp},
	{".cshrc", shell, Script, startUp},
	{".tcshrc", shell, Script, startUp},
	{".kshrc", shell, Script, startUp},
	{".config/fish/**/*.fish", shell, Script, startUp},
	{".config/nushell/*.nu", shell, Script, startUp},
	{".local/share/fish/vendor_conf.d/**", shell, Script, startUp},
	{".local/share/bash-completion/**", shell, Script, "bash runs it to complete a command"},
	{".cargo/env", shell, Script, startUp},
	{".config/direnv/**", shell, Script, "direnv runs it when the shell enters a folder"},
	{".local/share/direnv/allow/**", shell, Script, "it lets direnv run an .envrc"},
	{".tmux.conf", shell, Script, "tmux runs it at start"},
	{".config/tmux/tmux.conf", shell, Script, "tmux runs it at start"},

	{".config/nvim/**", editor, Script, "Neovim runs it at start"},
	{".local/share/nvim/site/**", editor, Script, "Neovim runs it at start"},
	{".local/state/nvim/trust", editor, Script, "it lets Neovim run a folder's .nvim.lua"},
	{".vim/plugin/**", editor, Script, "Vim runs it at start"},
	{".emacs", editor, Script, "Emacs runs it at start"},
	{".emacs.d/init.el", editor, Script, "Emacs runs it at start"},
	{".config/emacs/init.el", editor, Script, "Emacs runs it at start"},
	{".config/Code/User/settings.json", editor, EditorSettings, "VS Code and its extensions start the programs that its settings name"},
	{"Library/Application Support/Code/User/settings.json", editor, EditorSettings, "VS Code and its extensions start the programs that its settings name"},
	{".config/zed/settings.json", editor, EditorSettings, "Zed starts the programs that its settings name"},

	{".ssh/config", system, Script, "ssh runs its ProxyCommand"},
	{".ssh/rc", system, Script, "sshd runs it at login"},
	{".xprofile", system, Script, "the desktop runs it at login"},
	{".config/autostart/**", system, Script, "the desktop starts these at login"},
	{".config/environment.d/**", system, Script, "every program of the next login gets these variables"},
	{".config/systemd/user/**", system, Script, "systemd starts these units"},
	{".local/share/systemd/user/**", system, Script, "systemd starts these units"},
	{".local/share/dbus-1/services/**", system, Script, "D-Bus starts these services"},
	{"Library/LaunchAgents/**", system, Script, "launchd starts these at login"},
}
