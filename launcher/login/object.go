package login

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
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

// copy sets a field to one of another object, if that has it.
func (o object) copy(key string, from object, name string) {
	if from[name] != nil {
		o[key] = from[name]
	}
}

// The fields of a login. They are Claude Code's, and the other agents' are translated.
const (
	accessKey  = "accessToken"
	refreshKey = "refreshToken"
	idKey      = "idToken"
	expiryKey  = "expiresAt"
	scopesKey  = "scopes"
	accountKey = "accountUuid"
)

// claims returns what a JSON web token says, or nil for another kind of token.
func claims(token string) (said object) {
	if parts := strings.Split(token, "."); len(parts) == 3 {
		data, _ := base64.RawURLEncoding.DecodeString(parts[1]) // then it is no JSON either
		_ = json.Unmarshal(data, &said)
	}
	return said
}

// unsigned returns a JSON web token up to its signature. Agents read the claims, which prove nothing without it.
func unsigned(key, token string) string {
	if key == refreshKey || claims(token) == nil {
		return "login-"
	}
	return token[:strings.LastIndexByte(token, '.')+1]
}
