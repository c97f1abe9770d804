package armed

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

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
	if len(frontMatter) > maxHeader {
		return true
	} else if yaml.Unmarshal([]byte(frontMatter), &keys) != nil {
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
