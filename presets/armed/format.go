package armed

import (
	"slices"
	"strings"

	"guard/internal/gitconfig"
)

// Format says how to find the parts of a file that run.
type Format uint8

// The formats. A held change stores the number, so after a release a new one goes last.
const (
	// Script runs as a whole.
	Script Format = iota
	// Frozen must stay as it is: removing it is a change too.
	Frozen
	// Session is a Script that only the program which made it runs, so a new one is harmless.
	Session
	// Rules is a Script that can also forbid, so it must not go missing.
	Rules
	// Prompt is instructions for a model, which run nothing unless they bring hooks or shell snippets.
	Prompt
	GitConfig
	// GitPointer holds the path of a git folder.
	GitPointer
	RebaseTodo
	MergeStrategy
	CodexConfig
	ZedTasks

	// From here to DevContainer they are JSON, with or without comments.

	AgentSettings
	ClaudeState
	Servers
	EditorSettings
	EditorTasks
	Workspace
	DevContainer
)

func (f Format) isJSON() bool { return f >= AgentSettings && f <= DevContainer }

// Part is a piece of a file that runs. Parts are equal if they run the same.
type Part struct {
	// Key names a setting. It is empty for a part that cannot be taken out by itself.
	Key   string
	Value string
}

// Except returns the parts that are not among others.
func Except(parts, others []Part) []Part {
	among := map[Part]bool{}
	for _, p := range others {
		among[p] = true
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return among[p] })
}

// Parts returns the pieces of some content that run. Content that does not parse runs as a whole,
// since its program may be more forgiving.
func (f File) Parts(data []byte) []Part {
	text := strings.TrimPrefix(string(data), bom)
	if f.Format != Frozen && f.Format != GitPointer && strings.TrimSpace(text) == "" {
		return nil
	}
	switch {
	case f == Hook && isLFSHook(string(data)), f.Format == MergeStrategy && isName(text),
		f.Format == ZedTasks && !strings.Contains(text, "hooks") && !strings.Contains(text, `\u`):
		return nil
	case f.Format == Prompt && f.Owner != codex:
		return promptParts(text, f.Owner)
	case f.Format == RebaseTodo:
		return execLines(text)
	case f.Format == CodexConfig, f.Format == Prompt: // its subagents are written as its configuration is
		if parts, ok := codexParts(text); ok {
			return parts
		}
	case f.Format == GitConfig:
		if config, err := gitconfig.Parse(data); err == nil {
			return configParts(config)
		}
	case f.Format.isJSON():
		if doc, ok := parseJSON(f.Format, data); ok {
			return doc.parts()
		}
	}
	return []Part{{Value: string(data)}}
}

// Merge returns base with the settings that keys name made as they are in from, and all else kept.
// ok is false where the format or the content has no such settings.
func (f File) Merge(base, from []byte, keys []string) (merged []byte, ok bool) {
	named := map[string]bool{}
	for _, key := range keys {
		named[key] = true
	}
	switch {
	case f.Format == RebaseTodo:
		return []byte(strings.Join(slices.DeleteFunc(strings.SplitAfter(string(base), "\n"), isExec), "")), len(from) == 0
	case named[""]:
		return nil, false
	case f.Format == GitConfig:
		return mergeConfig(base, from, named)
	case f.Format.isJSON():
		return mergeJSON(f.Format, base, from, named)
	}
	return nil, false
}

// maxHeader bounds what the YAML and TOML parsers get, whose work grows faster than the text.
const maxHeader = 64 << 10

const bom = "\xef\xbb\xbf"

func hasWord(words, word string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if w == word {
			return true
		}
	}
	return false
}
