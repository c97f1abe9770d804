package armed

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
)

// Each release of an agent adds settings, so one that holds text counts as running unless it is listed here.
const (
	plainAgentSettings = "$schema ignorePatterns model availableModels fallbackModel effortLevel " +
		"outputStyle language theme editorMode defaultView viewMode teammateMode attribution companyAnnouncements spinnerVerbs " +
		"spinnerTipsOverride autoUpdatesChannel preferredNotifChannel plansDirectory claudeMdExcludes skillOverrides " +
		"enabledMcpjsonServers " + // it chooses among servers that are sealed too
		"ui output context contextFileName fileFiltering privacy"
	// armedAgentSwitches run something, or stop a hook, when they are on.
	armedAgentSwitches = "disableAllHooks enabledPlugins skipDangerousModePermissionPrompt"
	armedClaudeState   = "mcpServers env apiKeyHelper hooks"
)

// Each extension of an editor has its own settings, so they are told by a word in their name.
const (
	armedEditorWords = "path paths command commands cmd executable exe exec binary bin program interpreter runtime runner " +
		"args arguments argv vmargs flags env environment shell terminal tool tools toolchain tsdk sdk home gopath goroot script scripts " +
		"plugin plugins server servers wrapper require hooks automatic trust external"
	plainEditorSections = "files search editor workbench explorer window cSpell"
)

// isGroup reports whether the object at path is judged member by member.
func isGroup(format Format, path []string) bool {
	switch format {
	case AgentSettings:
		return len(path) == 1 && hasWord("hooks env mcpServers enabledPlugins general permissions tools mcp context", path[0])
	case ClaudeState:
		return len(path) <= 2 && path[0] == "projects" || len(path) <= 3 && path[len(path)-1] == "mcpServers"
	case Servers:
		return len(path) == 1
	case Workspace:
		return len(path) == 1 && hasWord("settings tasks", path[0])
	}
	return false
}

// judge returns the test of whether a setting runs.
func (d *document) judge() func(member) bool {
	switch d.format {
	case AgentSettings:
		return agentSettingRuns
	case ClaudeState:
		return func(m member) bool {
			if m.path[len(m.path)-1] == "allowedTools" {
				return widens("allowedTools", m.value)
			}
			return slices.ContainsFunc(m.path, func(name string) bool { return hasWord(armedClaudeState, name) }) && holdsText(m.value)
		}
	case EditorSettings:
		return func(m member) bool { return namesProgram(m.path[0], m.value) }
	case EditorTasks:
		return taskJudge(d.root)
	case Workspace:
		task := taskJudge(d.root)
		return func(m member) bool {
			inner := member{m.path[1:], m.value}
			return len(m.path) > 1 && (m.path[0] == "tasks" && task(inner) || m.path[0] == "settings" && namesProgram(m.path[1], m.value))
		}
	case DevContainer:
		return func(m member) bool { return m.path[0] == "initializeCommand" }
	}
	return func(m member) bool { return m.path[0] != "$schema" && holdsText(m.value) }
}

func agentSettingRuns(m member) bool {
	switch key := m.key(); {
	case m.path[0] == "permissions" || m.path[0] == "allowedTools":
		return widens(m.path[len(m.path)-1], m.value)
	case hasWord(armedAgentSwitches, m.path[0]):
		return canonical(m.value) != "false"
	case m.path[0] == "env" || hasWord(fences, key):
		return true
	case hasWord(denyLists, key):
		return false
	default:
		return (key == "context.includeDirectories" || !hasWord(plainAgentSettings, m.path[0])) && holdsText(m.value)
	}
}

func holdsText(v hujson.Value) bool {
	return v.Value.Kind() == '"' || slices.ContainsFunc(children(v), holdsText)
}

// taskJudge counts the tasks that start by themselves, and with them all that they can depend on or inherit.
func taskJudge(root hujson.Value) func(member) bool {
	mentions := func(v hujson.Value, word string) bool { return strings.Contains(strings.ToLower(canonical(v)), word) }
	automatic := mentions(root, `"folderopen"`)
	chained := automatic && (mentions(root, `"dependson"`) || mentions(root, "${defaultbuildtask}"))
	return func(m member) bool {
		if m.path[0] == "tasks" {
			return chained || mentions(m.value, `"folderopen"`)
		}
		return automatic && m.path[0] != "version"
	}
}

func namesProgram(key string, v hujson.Value) bool {
	section, _, _ := strings.Cut(key, ".")
	return (!hasWord(plainEditorSections, section) || slices.Contains(words(key), "external")) && speaksOfProgram(key, v)
}

// speaksOfProgram looks at a setting's name, and at the names below it.
func speaksOfProgram(key string, v hujson.Value) bool {
	said := words(key)
	if slices.ContainsFunc(said, func(word string) bool { return hasWord(armedEditorWords, word) }) && holdsText(v) ||
		slices.Contains(said, "approve") && canonical(v) != "false" { // it lets the editor's agent run commands unasked
		return true
	} else if o := object(v); o != nil {
		return slices.ContainsFunc(o.Members, func(m hujson.ObjectMember) bool { return speaksOfProgram(name(m), m.Value) })
	}
	return slices.ContainsFunc(children(v), func(c hujson.Value) bool { return speaksOfProgram("", c) })
}

// words splits a name such as python.defaultInterpreterPath.
func words(key string) []string {
	var spaced []rune
	last := ' '
	for _, r := range key {
		if !unicode.IsLetter(r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced = append(spaced, ' ')
		}
		spaced, last = append(spaced, unicode.ToLower(r)), r
	}
	return strings.Fields(string(spaced))
}
