package scope

import (
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// Escape quotes an absolute path that is not UTF-8, which JSON would silently change.
func Escape(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return strconv.Quote(path)
}

// Unescape reverses Escape.
func Unescape(text string) string {
	if path, err := strconv.Unquote(text); err == nil {
		return path
	}
	return text
}

type plain Scope

// MarshalJSON keeps every byte of every path.
func (s Scope) MarshalJSON() ([]byte, error) { return json.Marshal(plain(s.Map(Escape))) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Scope) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*plain)(s))
	*s = s.Map(Unescape)
	return err
}

// Map returns s with each path changed.
func (s Scope) Map(change func(string) string) Scope {
	for _, list := range []*[]string{&s.Paths, &s.Reverts, &s.Cleans, &s.Refs} {
		var changed []string
		for _, path := range *list {
			changed = append(changed, change(path))
		}
		*list = changed
	}
	return s
}
