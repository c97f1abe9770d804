package armed

import (
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// An agent that need not ask runs what a line in the project's instructions tells it to. So a permission
// counts as running if it leaves the choice of the command, or of the file to write, to the model.
const (
	// plainTools run nothing and write no file.
	plainTools = "Read Grep Glob LS NotebookRead WebSearch TodoWrite AskUserQuestion"
	// interpreters run any code, unless the script is fixed.
	interpreters = "sh bash zsh dash ksh fish csh tcsh pwsh busybox source . python pypy node nodejs deno bun tsx ts-node ruby perl php lua " +
		"Rscript osascript awk gawk git npm pnpm yarn uv poetry docker podman"
	// launchers run the command that follows them.
	launchers = "env sudo doas su xargs eval exec command builtin nohup nice time timeout watch setsid stdbuf ssh npx pnpx bunx uvx"
)

// widens judges a member of "permissions", or one element of it.
func widens(name string, v hujson.Value) bool {
	text, isText := v.Value.(hujson.Literal)
	switch {
	case hasWord("deny ask disableBypassPermissionsMode disableAutoMode", name):
		return false
	case isText && name == "defaultMode":
		return !isAskingMode(text.String())
	case isText && (name == "allow" || name == "allowedTools"):
		return hasWideRule(text.String())
	}
	return holdsText(v)
}

func isAskingMode(mode string) bool { return hasWord("default plan dontAsk", mode) }

// hasWideRule judges rules such as Bash(npm test:*), with commas or spaces between them.
func hasWideRule(rules string) bool {
	depth := 0
	return slices.ContainsFunc(strings.FieldsFunc(rules, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth <= 0 && (r == ',' || r == ' ' || r == '\n')
	}), isWideRule)
}

func isWideRule(rule string) bool {
	tool, what, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
	switch {
	case hasWord(plainTools, tool):
		return false
	case strings.HasPrefix(tool, "mcp__"): // a whole server, or one of its tools
		return strings.Count(tool, "__") < 2 || strings.Contains(tool, "*")
	case strings.Trim(strings.TrimPrefix(what, "domain:"), "*:/. ") == "" || strings.Contains(tool, "*"):
		return true
	case tool == "Bash" || tool == "PowerShell":
		return isWideCommand(strings.Fields(strings.NewReplacer(":*", " *", `"`, "", "'", "", `\`, "").Replace(what)))
	case hasWord("Edit Write MultiEdit NotebookEdit", tool): // one slash is the project's root, and two are the system's
		what = strings.TrimPrefix(strings.TrimPrefix(what, "./"), "/")
		return !isBelow(what) || strings.HasPrefix(what, ".")
	}
	return false
}

func isWideCommand(words []string) bool {
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	program, args := path.Base(words[0]), words[1:]
	switch {
	case strings.ContainsAny(words[0], "*$`"):
		return true
	case len(args) == 0:
		return false
	case hasWord(launchers, program):
		return args[0][0] == '-' || args[0][0] >= '0' && args[0][0] <= '9' || isWideCommand(args)
	case !hasWord(interpreters, program) && !hasWord(interpreters, strings.TrimRight(program, "0123456789.")):
		return false
	case len(args) > 1 && hasWord("-m exec dlx x eval", args[0]), len(args) > 1 && args[0] == "run" && !hasWord("npm pnpm yarn", program):
		return args[0] == "eval" || args[1][0] == '-' || isWideCommand(args[1:])
	}
	return strings.Contains(args[0], "*") || args[0][0] == '-' && !hasWord("--version --help", args[0])
}
