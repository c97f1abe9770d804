package reads

import (
	"encoding/json"
	"errors"
	"strings"
)

func checkGraphQL(body []byte) ([]byte, error) {
	var request struct {
		Query         string          `json:"query"`
		Variables     json.RawMessage `json:"variables,omitempty"`
		OperationName string          `json:"operationName,omitempty"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, errors.New("its body is not one request in JSON")
	} else if err := onlyQueries(request.Query); err != nil {
		return nil, err
	}
	return json.Marshal(request)
}

// onlyQueries accepts a document in which each definition is a query or a fragment.
// It refuses what two lexers could split differently, so that nothing can hide in a string or a comment.
func onlyQueries(document string) error {
	unclear := errors.New("its text is not plain GraphQL")
	depth, definitions, inside := 0, 0, false
	for rest := document; rest != ""; {
		size := 1
		switch c := rest[0]; {
		case c == '#':
			line, _, _ := strings.Cut(rest, "\n")
			if size = len(line); strings.ContainsFunc(strings.TrimSuffix(line, "\r"), breaksLine) {
				return unclear
			}
		case c == '"':
			if size = stringLength(rest); size == 0 || depth == 0 {
				return unclear
			}
		case c == '{' || c == '(' || c == '[':
			if !inside && c != '{' {
				return unclear
			}
			depth, inside = depth+1, true
		case c == '}' || c == ')' || c == ']':
			if depth--; depth < 0 {
				return unclear
			} else if depth == 0 && c == '}' {
				definitions, inside = definitions+1, false
			}
		case isNameByte(c):
			for size < len(rest) && isNameByte(rest[size]) {
				size++
			}
			if name := rest[:size]; !inside && name != "query" && name != "fragment" {
				return errors.New("it holds a mutation, or another operation that is no query")
			}
			inside = true
		case strings.IndexByte(" \t\r\n,", c) < 0 && (!inside || strings.IndexByte("!$&.:=@|+-", c) < 0):
			return unclear
		}
		rest = rest[size:]
	}
	if inside || definitions == 0 {
		return unclear
	}
	return nil
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func breaksLine(r rune) bool {
	return r < ' ' && r != '\t' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

// stringLength returns the length of the string that text begins with, or 0 if it is not clear where that ends.
func stringLength(text string) int {
	if rest, block := strings.CutPrefix(text, `"""`); block {
		body, after, closed := strings.Cut(rest, `"""`)
		if !closed || strings.ContainsAny(body, `\"`) || strings.HasPrefix(after, `"`) {
			return 0
		}
		return len(body) + 6
	}
	for i := 1; i < len(text) && text[i] >= ' '; i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return 0
}
