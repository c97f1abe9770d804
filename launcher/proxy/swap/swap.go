// Package swap puts a secret in place of its placeholder in a request, and keeps it out of the response.
// It trusts the server not to store the secret where it can be read back.
package swap

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
)

const (
	mark    = "guard-placeholder-"
	idBytes = 8
)

// Placeholder returns the placeholder that is named after seed. None is part of another.
func Placeholder(seed string) string {
	id := sha256.Sum256([]byte(seed))
	return mark + hex.EncodeToString(id[:idBytes])
}

// IsPlaceholder reports whether text is a placeholder and nothing more.
func IsPlaceholder(text string) bool {
	id, marked := strings.CutPrefix(text, mark)
	_, err := hex.DecodeString(id)
	return marked && err == nil && len(id) == 2*idBytes
}

// Distinct reports whether a value is unlikely to occur in other text by chance, as a short password might.
func Distinct(value string) bool {
	return len(value) >= 16 || len(value) >= 8 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") != ""
}

// IsCredential reports whether a header or query parameter of this name carries a credential.
// A secret goes nowhere else, since a server may store or publish what it finds there.
func IsCredential(name string) bool {
	name = strings.ToLower(name)
	for _, word := range [...]string{"auth", "key", "token", "secret", "password", "credential", "cookie"} {
		if strings.Contains(name, word) {
			return !strings.Contains(name, "idempotency")
		}
	}
	return false
}

// Send sends req with the secret in place of the placeholder. It asks for the secret only if the request needs it.
func Send(req *http.Request, send func(*http.Request) (*http.Response, error), placeholder string, secret func() (string, error)) (*http.Response, error) {
	if _, needed := replace(req, placeholder, placeholder); len(needed) == 0 {
		return send(req)
	}
	value, err := secret()
	if err != nil {
		return nil, err
	}
	req, spellings := replace(req, placeholder, value)
	return Masked(req, send, spellings...)
}

// replace returns a changed copy of req, and each spelling of value that it put in.
func replace(req *http.Request, placeholder, value string) (*http.Request, []string) {
	req = req.Clone(req.Context())
	var spellings []string
	for name, values := range req.Header {
		if !IsCredential(name) {
			continue
		}
		for i, text := range values {
			if strings.Contains(text, placeholder) {
				values[i], spellings = strings.ReplaceAll(text, placeholder, value), append(spellings, value)
			} else if scheme, encoded, _ := strings.Cut(text, " "); strings.EqualFold(scheme, "Basic") {
				if pair, _ := base64.StdEncoding.DecodeString(encoded); strings.Contains(string(pair), placeholder) {
					encoded = base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(string(pair), placeholder, value)))
					values[i], spellings = scheme+" "+encoded, append(spellings, value, encoded)
				}
			}
		}
	}
	pairs := strings.Split(req.URL.RawQuery, "&")
	for i, pair := range pairs {
		if name, text, _ := strings.Cut(pair, "="); text == placeholder && IsCredential(name) && !strings.Contains(name, ";") {
			pairs[i], spellings = name+"="+url.QueryEscape(value), append(spellings, value, url.QueryEscape(value))
		}
	}
	req.URL.RawQuery = strings.Join(pairs, "&")
	return req, spellings
}
