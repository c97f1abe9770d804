package scrub

import (
	"slices"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/presets/secret"
)

// These find a credential by what marks it: a name, a flag, its place in a URL, or a well-known format.

// IsSecret judges a variable or a header, marked or not.
func IsSecret(name, value string) bool {
	return secret.IsName(name) && !IsSwitch(value) || HoldsSecret(value) || MayBePassword(name, value)
}

// IsSwitch tells a setting such as SKIP_AUTH=1 from the secret that its name suggests.
func IsSwitch(value string) bool {
	return slices.Contains([]string{"", "0", "1", "false", "true", "no", "yes", "off", "on", "none"}, strings.ToLower(strings.TrimSpace(value)))
}

func isDelimiter(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`,;()\\", r) }

// HoldsSecret reports whether a command line, a URL or other text has a credential in it.
func HoldsSecret(text string) bool {
	if _, wellKnown := new(secret.Values).Find(text); wellKnown {
		return true
	} else if !strings.ContainsAny(text, "=: ") {
		return false
	}
	before := ""
	for word := range strings.FieldsFuncSeq(text, isDelimiter) {
		if Introduces(before, word) || assignsSecret(word) || isSecretURL(word) {
			return true
		} else if word == ":" || word == "=" { // as in JSON
			word = before + word
		}
		before = word
	}
	return false
}

// Introduces reports whether the word before, a flag or a label, says that this one is a credential.
func Introduces(before, word string) bool {
	name := strings.TrimRight(strings.TrimLeft(before, "-"), ":=")
	switch {
	case word == ":" || word == "=" || !isLiteral(word):
		return false
	case before == "-u" || before == "--user":
		_, password, _ := strings.Cut(word, ":")
		return isLiteral(password) && strings.Trim(password, "0123456789") != "" // and no user and group
	case slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(before[strings.LastIndexAny(before, ":=")+1:])):
		return swap.Distinct(word) && strings.ContainsAny(word, "0123456789") || isOpaque(word)
	}
	return name != before && NamesSecret(name, word)
}

// assignsSecret looks at NAME=value and Name:value, also inside the value of another.
func assignsSecret(word string) bool {
	for {
		at := strings.IndexAny(word, "=:")
		if at < 0 {
			return false
		}
		name, value := word[1+strings.LastIndexAny(word[:at], "?&"):at], word[at+1:]
		// A colon also separates an image from its tag, and the parts of a script's name.
		if NamesSecret(name, value) && (word[at] == '=' || isOpaque(value)) {
			return true
		}
		word = value
	}
}

// NamesSecret judges a name in settings or a command line, where one such as env_key may only point to the secret.
func NamesSecret(name, value string) bool {
	isScheme := slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(value))
	return isLiteral(value) && !isScheme && (secret.IsName(name) || swap.IsCredential(name) && isOpaque(value))
}

// isLiteral is false for a switch, a flag, a path, a pattern, a placeholder, and a variable or its name.
func isLiteral(value string) bool {
	return !IsSwitch(value) && !isVariable(value) && !strings.ContainsAny(value[:1], "$-/~.*<{") && !strings.HasSuffix(value, ":*") && !swap.IsPlaceholder(value)
}

func isVariable(word string) bool { return strings.Contains(word, "_") && word == VariableName(word) }

// isOpaque reports whether a word looks generated.
func isOpaque(word string) bool {
	return !ReadsAsName(word) && !isVariable(word) && !strings.ContainsAny(word, "/:@")
}

// isSecretURL finds a login, and a key in the path, as webhooks and hosted servers have. assignsSecret covers the query.
func isSecretURL(word string) bool {
	scheme, rest, isURL := strings.Cut(word, "://")
	if !isURL {
		return false
	}
	rest, _, _ = strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	if login, _, ok := strings.Cut(authority, "@"); ok && !strings.Contains(login, "$") && !swap.IsPlaceholder(login[strings.IndexByte(login, ':')+1:]) {
		if clean, _ := WithoutCredentials(scheme + "://" + authority); clean != scheme+"://"+authority {
			return true
		}
	}
	return strings.HasPrefix(scheme[1+strings.LastIndexByte(scheme, '='):], "http") && slices.ContainsFunc(strings.Split(path, "/"), isOpaque)
}
