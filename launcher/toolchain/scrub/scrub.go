// Package scrub rewrites a tool's settings for the sandbox. Credentials become placeholders, and what
// would lead past guard's proxy, or to a path that is not there, is left out. So are comments.
//
// It trusts the settings, which are the user's own, and opens no file.
package scrub

import (
	"encoding/base64"
	"os"
	"slices"
	"strings"
	"unicode"

	"guard/presets/secret"
)

// Outside is what a Scrubber needs from the run.
type Outside interface {
	// Variable returns one of the user's variables.
	Variable(name string) string
	// Readable reports whether the sandbox can read a path, which may begin with ~.
	Readable(path string) bool
	// Placeholder returns what stands for a credential in requests to mirrors.
	Placeholder(value string, mirrors []Mirror) string
	// Restore is told of each key in a mirror's path.
	Restore(key URLKey, mirror Mirror)
	// Trust is told of each file of certificates that the settings name.
	Trust(path string)
}

// Scrubber rewrites the settings of one user, and remembers what they named.
type Scrubber struct {
	Outside
	// Mirrors are the servers that the settings fetch from.
	Mirrors []Mirror
	// Variables are placeholders for the user's variables that the settings took credentials from.
	Variables map[string]string
	// Unmarked counts the credentials that were taken out though no key marked them.
	Unmarked int

	named map[string][]Mirror
	// inPaths are the placeholders for keys in mirrors' paths, so that settings which must agree still do.
	inPaths map[string]string
	// freeForm is set among properties or variables whose names are the user's own, and so need not mark a password.
	freeForm bool
}

// New returns a Scrubber that has seen nothing.
func New(outside Outside) *Scrubber {
	return &Scrubber{Outside: outside, Variables: map[string]string{}, named: map[string][]Mirror{}, inPaths: map[string]string{}}
}

// Variable rewrites one of the user's variables.
func (s *Scrubber) Variable(name, value string) (string, bool) {
	var near []Mirror
	for mirror, mirrors := range s.named {
		if strings.Contains(name, "_"+mirror+"_") { // CARGO_REGISTRIES_NAME_TOKEN, UV_INDEX_NAME_PASSWORD
			near = append(near, mirrors...)
		}
	}
	before := len(s.Mirrors)
	value, keep := s.setting(name, value, near)
	if rest, ok := strings.CutPrefix(name, "CARGO_REGISTRIES_"); ok {
		s.name(strings.TrimSuffix(rest, "_INDEX"), s.Mirrors[before:])
	} else if tool, _, ok := strings.Cut(name, "_NPM_REGISTRY"); ok && (tool == "YARN" || tool == "COREPACK") {
		s.name("NPM", s.Mirrors[before:])
	}
	return value, keep
}

// name notes what settings call some mirrors, since their credentials may be kept elsewhere.
func (s *Scrubber) name(name string, mirrors []Mirror) {
	if name != "" && len(mirrors) > 0 {
		s.named[VariableName(name)] = slices.Clone(mirrors)
	}
}

// VariableName spells a text as the name of a variable.
func VariableName(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(text))
}

// setting rewrites one value, or reports that it is to be left out. A credential is for the mirrors near it, unless its key names one.
func (s *Scrubber) setting(key, value string, near []Mirror) (string, bool) {
	expanded, secrets := s.expand(value)
	result, keep := expanded, false
	switch kindOf(key, value) {
	case credential:
		if mirror, ok := mirrorInKey(key); ok {
			near = s.alike(mirror)
		}
		result, keep = s.credential(key, expanded, near)
		if name, only := onlyVariable(value); only && keep {
			s.Variables[name] = result // the project's own settings often use the same variable
		}
	case certificates:
		s.Trust(unquote(expanded))
	case route:
	case source:
		result, keep = s.urls(expanded, true)
	case plain:
		inner := unquote(expanded)
		quote := expanded[:(len(expanded)-len(inner))/2]
		if strings.Contains(inner, quote) { // they were the quotes of its first and last options
			inner, quote = expanded, ""
		}
		if result, keep = s.urls(quote+withoutSecretOptions(inner)+quote, false); isPath(unquote(result)) {
			keep = keep && s.Readable(unquote(result))
		}
		if HoldsSecret(result) || s.freeForm && MayBePassword(key, inner) {
			keep, s.Unmarked = false, s.Unmarked+1
		}
	}
	if _, found := (*secret.Values)(nil).Find(result); found || slices.ContainsFunc(secrets, func(v string) bool { return strings.Contains(result, v) }) {
		keep = false
	}
	return result, keep
}

// amongFreeForm sets freeForm if is, and returns the function that ends that.
func (s *Scrubber) amongFreeForm(is bool) (end func()) {
	was := s.freeForm
	s.freeForm = was || is
	return func() { s.freeForm = was }
}

// withoutSecretOptions takes each -Dname=value, --name=value and --name value that is a credential or a route out of a list of options.
func withoutSecretOptions(list string) string {
	var kept strings.Builder
	for list != "" {
		word := firstWord(list)
		name, value, assigns := strings.Cut(strings.Trim(word, "\"' \t\n"), "=")
		kind := plain
		if assigns || strings.HasPrefix(name, "--") {
			kind = kindOf(name, value)
		}
		switch list = list[len(word):]; {
		case assigns && (kind == credential || kind == route):
		case kind == credential:
			list = list[len(firstWord(list)):]
		default:
			kept.WriteString(word)
		}
	}
	return kept.String()
}

// firstWord includes the blanks before it.
func firstWord(list string) string {
	var quote rune
	begun := false
	for i, c := range list {
		switch {
		case quote == 0 && unicode.IsSpace(c):
			if begun {
				return list[:i]
			}
			continue
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		}
		begun = true
	}
	return list
}

// credential keeps the form of a value where the tool takes it apart before sending it.
func (s *Scrubber) credential(key, value string, mirrors []Mirror) (string, bool) {
	if value = unquote(value); len(mirrors) == 0 || value == "" || strings.Contains(value, "${") {
		return "", false
	}
	switch lower := strings.ToLower(key); {
	case strings.HasSuffix(lower, ":_password") || lower == "_password":
		password, err := base64.StdEncoding.DecodeString(value)
		return base64.StdEncoding.EncodeToString([]byte(s.Placeholder(string(password), mirrors))), err == nil
	case strings.HasSuffix(lower, "_auth"):
		pair, err := base64.StdEncoding.DecodeString(value)
		return base64.StdEncoding.EncodeToString([]byte(s.login(string(pair), mirrors))), err == nil
	case strings.HasSuffix(lower, "ident") || strings.HasPrefix(key, "BUNDLE_"):
		return s.login(value, mirrors), true
	}
	return s.Placeholder(value, mirrors), true
}

// login rewrites name:password. Where there is no password to speak of, the name is the token.
func (s *Scrubber) login(pair string, mirrors []Mirror) string {
	name, password, _ := strings.Cut(pair, ":")
	if password == "" || password == "x" || password == "x-oauth-basic" {
		return s.Placeholder(name, mirrors) + pair[len(name):]
	}
	return name + ":" + s.Placeholder(password, mirrors)
}

// expand replaces each ${NAME} and ${env.NAME} that is set, and returns the values of those with a secret's name.
func (s *Scrubber) expand(text string) (expanded string, secrets []string) {
	for {
		before, rest, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return expanded + text, secrets
		}
		name, _ := onlyVariable("${" + reference + "}")
		value := s.Outside.Variable(name)
		if value == "" {
			value = "${" + reference + "}"
		} else if secret.IsName(name) {
			secrets = append(secrets, value)
		}
		expanded, text = expanded+before+value, after
	}
}

// onlyVariable returns the variable that a value refers to, if it holds nothing else.
func onlyVariable(value string) (string, bool) {
	name, opened := strings.CutPrefix(unquote(value), "${")
	name, closed := strings.CutSuffix(name, "}")
	name = strings.TrimPrefix(name, "env.")
	if end := strings.IndexAny(name, ":-?"); end >= 0 { // a fallback follows
		name = name[:end]
	}
	return name, opened && closed
}

func unquote(value string) string {
	if len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

// isPath is false for a list of paths, since tools pass over those in it that are missing.
func isPath(value string) bool {
	return (strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/")) && !strings.ContainsAny(value, string(os.PathListSeparator)+" \n")
}
