package scrub

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/yaml.v3"
)

// table is part of a document whose keys guard does not know.
type table = map[string]any

// TOML is the format of Cargo, uv, Bun and mise.
func TOML(s *Scrubber, text string) (string, error) {
	return s.tree(text, toml.Unmarshal, toml.Marshal)
}

// YAML is the format of Bundler, conda and Yarn.
func YAML(s *Scrubber, text string) (string, error) {
	return s.tree(text, yaml.Unmarshal, yaml.Marshal)
}

func (s *Scrubber) tree(text string, decode func([]byte, any) error, encode func(any) ([]byte, error)) (string, error) {
	var doc table
	if err := decode([]byte(text), &doc); err != nil {
		return "", err
	}
	s.table("", doc)
	data, err := encode(doc)
	return string(data), err
}

// table rewrites in place. Its credentials are for the mirrors that it names itself, or else for those that its own key names.
func (s *Scrubber) table(own string, t table) {
	defer s.amongFreeForm(own == "env" || own == "vars")()
	var near []Mirror
	for _, credentials := range [...]bool{false, true} { // mirrors first
		for _, key := range slices.Sorted(maps.Keys(t)) {
			text, isText := t[key].(string)
			if inner, ok := t[key].(table); ok && kindOf(key, "") != route {
				if !credentials {
					s.table(key, inner)
				}
				continue
			} else if credentials != (kindOf(key, text) == credential) {
				continue
			}
			before := len(s.Mirrors)
			// The keys of these tables are names, such as a scope's, and the values are URLs.
			judged := key
			if slices.Contains([]string{"scopes", "custom_channels", "custom_multichannels", "mirrored_channels"}, own) {
				judged = "mirror"
			}
			value, keep := s.value(judged, t[key], near)
			if t[key] = value; !keep || strings.Contains(key, "://") && strings.Contains(key, "@") {
				delete(t, key)
			}
			if isText && !credentials {
				near = append(near, s.Mirrors[before:]...)
			}
		}
		if !credentials {
			name, _ := t["name"].(string)
			s.name(name, near)
			s.name(own, near)
			if mirror, ok := mirrorInKey(own); ok {
				near = s.alike(mirror)
			} else if near == nil {
				near = s.named[VariableName(own)]
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if shown := s.key(key); shown != key {
			t[shown] = t[key]
			delete(t, key)
		}
	}
}

func (s *Scrubber) value(key string, value any, near []Mirror) (any, bool) {
	switch value := value.(type) {
	case string:
		return s.setting(key, value, near)
	case table:
		s.table(key, value)
		return value, kindOf(key, "") != route
	case []any:
		kept := []any{}
		for _, item := range value {
			if item, keep := s.value(key, item, near); keep {
				kept = append(kept, item)
			}
		}
		return kept, len(kept) > 0 || len(value) == 0
	case bool:
		return value, true
	case map[any]any:
		return nil, false
	}
	return value, kindOf(key, "") != credential // a password may be all digits
}
