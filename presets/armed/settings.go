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
		"enabledMcpjsonServers disabledMcpjsonServers deniedMcpServers " + // they choose among servers that are sealed too
		"ui output context contextFileName fileFiltering privacy"
	// armedAgentSwitches run something, or stop a hook, although they hold no text.
	armedAgentSwitches = "disableAllHooks enabledPlugins"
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
		return len(path) == 1 && hasWord("hooks env mcpServers enabledPlugins general permissions", path[0])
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
		return func(m member) bool {
			if m.path[0] == "permissions" || m.path[0] == "allowedTools" {
				return widens(m.path[len(m.path)-1], m.value)
			} else if hasWord(armedAgentSwitches, m.path[0]) {
				return canonical(m.value) != "false"
			}
			return m.path[0] == "env" || !hasWord(plainAgentSettings, m.path[0]) && holdsText(m.value)
		}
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
	if section, _, _ := strings.Cut(key, "."); hasWord(plainEditorSections, section) {
		return false
	}
	if holdsText(v) && slices.ContainsFunc(words(key), func(word string) bool { return hasWord(armedEditorWords, word) }) {
		return true
	}
	if o := object(v); o != nil {
		return slices.ContainsFunc(o.Members, func(m hujson.ObjectMember) bool { return namesProgram(key+"."+name(m), m.Value) })
	}
	return slices.ContainsFunc(children(v), func(c hujson.Value) bool { return namesProgram(key, c) })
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
