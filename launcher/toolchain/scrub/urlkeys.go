package scrub

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"guard/launcher/proxy/swap"
)

// URLKey is a secret part of a URL. Its Label is / and its position in the path, or ? and its name in the query.
type URLKey struct{ Label, Value, Placeholder string }

// Restore sends a request with the key in place of its placeholder, but only where it stood:
// a server may store or publish what it finds elsewhere.
func (k URLKey) Restore(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	restored, sent := req.Clone(req.Context()), false
	EachPart(restored.URL, func(label, value string) string {
		// A server may answer with a URL to use next, in which the key has been masked.
		if label == k.Label && (value == k.Placeholder || unescape(value) == strings.Repeat("*", len(k.Value))) {
			value, sent = k.Value, true
		}
		return value
	})
	if !sent {
		return next(req)
	}
	return swap.Masked(restored, next, k.Value)
}

// EachPart replaces each segment of a URL's path and each value in its query, as they are spelled.
func EachPart(u *url.URL, replace func(label, value string) string) {
	u.RawPath = eachSegment(u.EscapedPath(), replace)
	u.Path = unescape(u.RawPath)
	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = name + "=" + replace("?"+name, value)
		}
	}
	u.RawQuery = strings.Join(pairs, "&")
}

func eachSegment(path string, replace func(label, value string) string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = replace(fmt.Sprint("/", i), segment)
	}
	return strings.Join(segments, "/")
}
