package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets"
)

// FindClaude returns Claude Code's program, or just its name.
func FindClaude(env presets.Env) (program string, found bool) {
	// An older installer left it off PATH, behind the alias that the shell function replaces.
	for _, name := range []string{"claude", filepath.Join(env["HOME"], ".claude/local/claude")} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "claude", false
}

// Manages reports whether Claude Code, with these arguments in dir, only manages itself: it starts no
// conversation and nothing that a project defines. Whatever is not known to be so stays confined.
func Manages(args []string, dir string) bool {
	if len(args) == 0 {
		return false
	}
	second, own := append(args[1:len(args):len(args)], "")[0], args
	if end := slices.Index(args, "--"); end >= 0 && args[0] == "mcp" && second == "add" {
		own = args[:end] // the rest is the server's command
	}
	// With -p, Claude Code can take the subcommand's name for a prompt.
	if slices.ContainsFunc(own, func(arg string) bool {
		return strings.HasPrefix(arg, "--print") || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "p")
	}) {
		return false
	}
	among := func(words string) bool { return slices.Contains(strings.Fields(words), second) }
	switch args[0] {
	case "--version", "-v", "--help", "-h":
		return len(args) == 1
	case "update", "upgrade", "install", "setup-token", "purge", "accept-program":
		return true
	case "auth":
		return among("login logout status")
	case "auto-mode":
		return among("config defaults reset")
	case "mcp": // not list or get, which start the servers
		return among("add add-json add-from-claude-desktop remove logout reset-project-choices help --help -h") || second == "login" && !hasServers(dir)
	case "plugin", "plugins": // not eval or test, which run a plugin, nor tag, which runs git here
		return among("install i uninstall remove update enable disable list details configure marketplace init new prune autoremove " +
			"restore-set-aside help --help -h")
	}
	return false
}

// hasServers reports whether a project defines MCP servers. Logging in to one can run its headersHelper.
func hasServers(dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".mcp.json")); err == nil || dir == "/" {
			return err == nil
		}
	}
}
