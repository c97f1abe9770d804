package armed

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"guard/internal/gitconfig"
)

// Format says how to find the parts of a file that run.
type Format uint8

// The formats.
const (
	// Script runs as a whole.
	Script Format = iota
	// Frozen must stay as it is: removing it is a change too.
	Frozen
	// Session is a Script that only the program which made it runs, so a new one is harmless.
	Session
	// Prompt is instructions for a model, which run nothing unless they bring hooks or shell snippets.
	Prompt
	GitConfig
	// GitPointer holds the path of a git folder.
	GitPointer
	RebaseTodo
	CodexConfig

	// The rest are JSON, with or without comments.

	AgentSettings
	ClaudeState
	Servers
	EditorSettings
	EditorTasks
	Workspace
	DevContainer
)

// Part is a piece of a file that runs. Parts are equal if they run the same.
type Part struct {
	// Key names a setting. It is empty for a part that cannot be taken out by itself.
	Key   string
	Value string
}

// Parts returns the pieces of some content that run. Content that does not parse runs as a whole,
// since its program may be more forgiving.
func (f File) Parts(data []byte) []Part {
	text := strings.TrimPrefix(string(data), bom)
	if f.Format != Frozen && f.Format != GitPointer && strings.TrimSpace(text) == "" {
		return nil
	}
	switch {
	case f == Hook && isLFSHook(string(data)):
		return nil
	case f.Format == Prompt:
		return promptParts(text, f.Owner)
	case f.Format == RebaseTodo:
		return linesAsPart(text, func(line string) bool { return !isExec(line) })
	case f.Format == CodexConfig && !strings.Contains(text, `"""`) && !strings.Contains(text, "'''"):
		return linesAsPart(text, isPlainCodexLine)
	case f.Format == GitConfig:
		if config, err := gitconfig.Parse(data); err == nil {
			return configParts(config)
		}
	case f.Format >= AgentSettings:
		if doc, ok := parseJSON(f.Format, data); ok {
			return doc.parts()
		}
	}
	return []Part{{Value: string(data)}}
}

// Merge returns base with the settings that keys name made as they are in from, and all else kept.
// ok is false where the format or the content has no such settings.
func (f File) Merge(base, from []byte, keys []string) (merged []byte, ok bool) {
	switch {
	case f.Format == RebaseTodo:
		return []byte(strings.Join(slices.DeleteFunc(strings.SplitAfter(string(base), "\n"), isExec), "")), len(from) == 0
	case slices.Contains(keys, ""):
		return nil, false
	case f.Format == GitConfig:
		return mergeConfig(base, from, keys)
	case f.Format >= AgentSettings:
		return mergeJSON(f.Format, base, from, keys)
	}
	return nil, false
}

const bom = "\xef\xbb\xbf"

// linesAsPart makes one part of the lines that are not harmless, since one can change what another means.
func linesAsPart(text string, harmless func(line string) bool) []Part {
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), harmless)
	if len(lines) == 0 {
		return nil
	}
	return []Part{{Value: strings.Join(lines, "\n")}}
}

func isExec(line string) bool {
	words := strings.Fields(line)
	return len(words) > 0 && (words[0] == "exec" || words[0] == "x")
}

func isPlainCodexLine(line string) bool {
	key, _, _ := strings.Cut(line, "=")
	key = strings.TrimSpace(key)
	return key == "" || key[0] == '#' ||
		hasWord("model model_reasoning_effort model_reasoning_summary model_verbosity personality project_doc_max_bytes", key)
}

// promptParts returns the front matter, if it brings hooks, servers or wide permissions, and each shell snippet.
func promptParts(text, owner string) []Part {
	var parts []Part
	if rest, ok := strings.CutPrefix(strings.TrimSpace(text), "---"); ok {
		// Programs differ on whether the closing dashes must begin a line.
		short, _, _ := strings.Cut(rest, "---")
		long, _, _ := strings.Cut(rest, "\n---")
		if bringsCode(short) || bringsCode(long) {
			parts = append(parts, Part{Value: long})
		}
	}
	// Braces nest, so Gemini CLI's snippet is taken to run to the last one.
	if start, end := strings.Index(text, "!{"), strings.LastIndexByte(text, '}'); owner == gemini && start >= 0 && end > start {
		parts = append(parts, Part{Value: text[start : end+1]})
	}
	for _, mark := range []struct{ open, close string }{{"```!", "```"}, {"!`", "`"}} {
		for before, rest, found := strings.Cut(text, mark.open); found; before, rest, found = strings.Cut(rest, mark.open) {
			if last, _ := utf8.DecodeLastRuneInString(before); mark.close == "```" || !unicode.IsLetter(last) && last != '`' {
				snippet, _, _ := strings.Cut(rest, mark.close)
				parts = append(parts, Part{Value: mark.open + snippet})
			}
		}
	}
	return parts
}

func bringsCode(frontMatter string) bool {
	var keys map[string]yaml.Node
	if yaml.Unmarshal([]byte(frontMatter), &keys) != nil {
		// The agents repair front matter that is not quite YAML, and an escape can spell any key.
		plain := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "", "_", "").Replace(strings.ToLower(frontMatter))
		for line := range strings.Lines(frontMatter) {
			if key, value, _ := strings.Cut(line, ":"); skipsQuestions(strings.Trim(key, `"' `), strings.Trim(value, "\"'[] \r\n")) ||
				strings.Contains(plain, "allowed-tools:") && strings.HasPrefix(strings.TrimSpace(line), "- ") && hasWideRule(strings.Trim(line, "-\"' \r\n")) {
				return true
			}
		}
		return slices.ContainsFunc([]string{"hooks:", "mcpservers:", `\x`, `\u`, "\n?", "\n*"}, func(s string) bool { return strings.Contains(plain, s) })
	}
	for key, node := range keys {
		values := make([]string, 1)
		if node.Decode(&values[0]) != nil {
			_ = node.Decode(&values) // anything else is no mode and no rule
		}
		if hasWord("hooks mcpservers mcp_servers", strings.ToLower(key)) || skipsQuestions(key, strings.Join(values, ",")) {
			return true
		}
	}
	return false
}

// skipsQuestions judges the keys of front matter that are permissions.
func skipsQuestions(key, value string) bool {
	return key == "allowed-tools" && hasWideRule(value) || key == "permissionMode" && !isAskingMode(value)
}
