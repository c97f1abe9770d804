package login

import (
	"encoding/json"
	"slices"
)

// object is a JSON object whose unknown fields survive a change.
type object map[string]json.RawMessage

// get returns a field, or the zero value if it is missing or of another type.
func get[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

func set[T string | int64 | []string | object](o object, key string, value T) {
	o[key], _ = json.Marshal(value) // none of these types can fail
}

func (o object) text(key string) string { return get[string](o, key) }

func (o object) only(keys ...string) object {
	kept := object{}
	for key, value := range o {
		if slices.Contains(keys, key) {
			kept[key] = value
		}
	}
	return kept
}

// credentials is all that Claude Code stores, of which the subscription's login is one field.
type credentials object

// The names in credentials.
const (
	loginKey   = "claudeAiOauth"
	accessKey  = "accessToken"
	refreshKey = "refreshToken"
	expiryKey  = "expiresAt"
)

// login returns a copy, or nil.
func (c credentials) login() object { return get[object](object(c), loginKey) }
