package agent

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"guard/launcher/proxy/swap"
	"guard/launcher/toolchain/scrub"
	"guard/presets/secret"
)

// isSecret judges a variable or a header.
func isSecret(name, value string) bool {
	return secret.IsName(name) && !isSwitch(value) || holdsSecret(value)
}

// isSwitch tells a setting such as SKIP_AUTH=1 from the secret that its name suggests.
func isSwitch(value string) bool {
	return on(value) || slices.Contains([]string{"", "0", "false", "no", "off", "none"}, strings.ToLower(value))
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[^\\s\"'`,;()\\\\]+") })

// holdsSecret reports whether a command line, a URL or other text has a credential in it.
func holdsSecret(text string) bool {
	if _, wellKnown := new(secret.Values).Find(text); wellKnown {
		return true
	} else if !strings.ContainsAny(text, "=: ") {
		return false
	}
	before := ""
	for _, word := range wordPattern().FindAllString(text, -1) {
		if introduces(before, word) || assignsSecret(word) || isSecretURL(word) {
			return true
		} else if word == ":" || word == "=" { // as in JSON
			word = before + word
		}
		before = word
	}
	return false
}

// introduces reports whether the word before, a flag or a label, says that this one is a credential.
func introduces(before, word string) bool {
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
	return name != before && namesSecret(name, word)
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
		if namesSecret(name, value) && (word[at] == '=' || isOpaque(value)) {
			return true
		}
		word = value
	}
}

// namesSecret judges a name in settings or a command line, where one such as env_key may only point to the secret.
func namesSecret(name, value string) bool {
	isScheme := slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(value))
	return isLiteral(value) && !isScheme && (secret.IsName(name) || swap.IsCredential(name) && isOpaque(value))
}

// isLiteral is false for a switch, a flag, a path, a pattern, a placeholder, and a variable or its name.
func isLiteral(value string) bool {
	return !isSwitch(value) && !isVariable(value) && !strings.ContainsAny(value[:1], "$-/~.*<{") && !strings.HasSuffix(value, ":*") && !swap.IsPlaceholder(value)
}

func isVariable(word string) bool { return strings.Contains(word, "_") && word == variableName(word) }

// isOpaque reports whether a word looks generated: it is long, and often switches between digits and letters or cases.
func isOpaque(word string) bool {
	const shortest, fewestSwitches = 20, 6
	switches, last := 0, '-'
	for _, r := range word {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_=+%.", r) {
			return false
		}
		if unicode.IsDigit(last) && unicode.IsLetter(r) || unicode.IsLetter(last) && unicode.IsDigit(r) || unicode.IsLower(last) && unicode.IsUpper(r) {
			switches++
		}
		last = r
	}
	return len(word) >= shortest && switches >= fewestSwitches && !isVariable(word) && !swap.IsPlaceholder(word)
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
		if clean, _ := scrub.WithoutCredentials(scheme + "://" + authority); clean != scheme+"://"+authority {
			return true
		}
	}
	return strings.HasPrefix(scheme[1+strings.LastIndexByte(scheme, '='):], "http") && slices.ContainsFunc(strings.Split(path, "/"), isOpaque)
}
