package scrub

import (
	"slices"
	"strings"
	"unicode"

	"guard/presets/secret"
)

// kind is what a setting is about.
type kind uint8

const (
	plain        kind = iota
	source            // where packages come from
	credential        // becomes a placeholder
	certificates      // would displace the run's, so the proxy is told of it instead
	route             // a proxy, or a client's key: only guard's proxy speaks to servers
)

// kindOf judges by the key's last words, so that it holds for a variable too.
func kindOf(key, value string) kind {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '[' || r == ']' {
			return -1
		}
		return unicode.ToLower(r)
	}, key[strings.LastIndexByte(key, ':')+1:])
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(name, word) })
	}
	holds := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	value = unquote(value)
	_, forHost := bundlerHost(key)
	forHost = forHost && !isBundlerSetting(key, value)
	switch {
	case name == "gonoproxy":
		return plain
	case forHost:
		return credential
	case name == "goproxy" || name == "gosumdb":
		return source
	case holds("proxy"), endsIn("clientcert", "certfile", "keyfile", "keyfilepath", "certfilepath", "sslcertkey"), name == "key", name == "ca":
		return route
	case value == "true" || value == "false" || strings.HasPrefix(value, "cargo:"): // a switch, or a provider's name
		return plain
	case endsIn("cafile", "cafilepath", "cainfo", "cert", "cabundle", "sslverify"):
		return certificates
	case secret.IsName(key) || endsIn("auth", "authident", "password", "token"):
		return credential
	case holds("registry", "index", "mirror", "findlinks", "channel", "sources", "disturl", "distserver", "updateroot", "downloadhost"), name == "url":
		return source
	}
	return plain
}

// mirrorInKey returns the server that a credential's key names: npm's //host/path:key, or Bundler's BUNDLE_HOST__NAME.
func mirrorInKey(key string) (Mirror, bool) {
	if host, ok := bundlerHost(key); ok {
		return parseMirror("https", host)
	}
	_, rest, found := strings.Cut(key, "//")
	host, _, _ := strings.Cut(rest, "/")
	if end := strings.Index(host, ":_"); end >= 0 {
		host = host[:end]
	}
	mirror, ok := parseMirror("https", host)
	return mirror, found && ok
}

// bundlerHost undoes the way in which Bundler spells a host or a URL as a key.
func bundlerHost(key string) (string, bool) {
	rest, ok := strings.CutPrefix(key, "BUNDLE_")
	if !ok {
		return "", false
	}
	if _, after, isURL := strings.Cut(rest, "://"); isURL {
		rest, _, _ = strings.Cut(after, "/")
	} else if !strings.Contains(rest, "__") && rest != "LOCALHOST" {
		return "", false
	}
	return strings.ToLower(strings.NewReplacer("___", "-", "__", ".").Replace(rest)), true
}

// isBundlerSetting tells Bundler's own dotted keys from hosts that begin with the same word, such as gem.fury.io.
func isBundlerSetting(key, value string) bool {
	switch first, rest, _ := strings.Cut(strings.TrimPrefix(key, "BUNDLE_"), "__"); first {
	case "MIRROR":
		return strings.Contains(value, "://") || strings.HasSuffix(key, "FALLBACK_TIMEOUT")
	case "BUILD":
		return strings.HasPrefix(value, "-")
	case "LOCAL":
		return isPath(value)
	case "GEM", "PATH":
		return !strings.Contains(rest, "__") && !strings.Contains(value, ":")
	}
	return false
}

// MayHoldCredential judges a file that would be shown as it is, comments and all. It errs towards yes.
func MayHoldCredential(text string) bool {
	text = strings.NewReplacer("credential-providers", "", "credential-provider", "", `cargo:token"`, "", "cargo:token'", "").Replace(text)
	if HoldsSecret(text) {
		return true
	}
	for _, url := range strings.Split(text, "://")[1:] {
		if url = upTo(url, " \n"); strings.ContainsAny(url, "@?") || strings.Contains(url, "/t/") {
			return true
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool { return kindOf(word, "") == credential })
}
