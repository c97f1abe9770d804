package scrub

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"guard/launcher/proxy/swap"
	"guard/presets"
)

// Mirror is a server that packages are fetched from.
type Mirror struct {
	Host  string // canonical
	Port  presets.Port
	Plain bool // it speaks HTTP without TLS
}

func parseMirror(scheme, authority string) (Mirror, bool) {
	u, err := url.Parse(scheme + "://" + authority)
	if err != nil {
		return Mirror{}, false
	}
	host, ok := presets.CanonicalHost(u.Hostname())
	return Mirror{host, presets.PortOf(u), scheme == "http"}, ok && presets.PortOf(u) != 0
}

// Pattern is the mirror as a policy lists it.
func (m Mirror) Pattern() string { return net.JoinHostPort(m.Host, strconv.Itoa(int(m.Port))) }

// alike returns the known mirrors on m's host, since a key does not tell the scheme, or else m.
func (s *Scrubber) alike(m Mirror) []Mirror {
	same := slices.DeleteFunc(slices.Clone(s.Mirrors), func(known Mirror) bool {
		return known.Host != m.Host || known.Port != m.Port && m.Port != 443
	})
	if len(same) == 0 {
		s.Mirrors = append(s.Mirrors, m) // a project may name it
		return []Mirror{m}
	}
	return same
}

// urls rewrites each URL in a text. Those of a source are mirrors, and get placeholders; any other loses its credentials.
// It reports false for one that it cannot take apart, since a password may be hiding there.
func (s *Scrubber) urls(text string, isSource bool) (string, bool) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "://")
		if out.WriteString(before); !found {
			return out.String(), true
		}
		scheme := before[1+strings.LastIndexFunc(before, func(r rune) bool { return r < 'a' || r > 'z' }):]
		login := rest[:max(0, strings.LastIndexByte(upTo(rest, "/ \t\n"), '@'))]
		if login != "" {
			rest = rest[len(login)+1:]
		}
		address := upTo(rest, " \t\n,|\"'")
		host := upTo(address, "/?#")
		text = rest[len(address):]
		out.WriteString("://")

		mirror, valid := parseMirror(scheme, host)
		switch web := scheme == "http" || scheme == "https"; {
		case web && !valid && host != "":
			return "", false
		case web && valid && isSource:
			s.Mirrors = append(s.Mirrors, mirror)
			if login != "" {
				name, password, hasPassword := strings.Cut(login, ":")
				if hasPassword {
					password = ":" + unescape(password)
				}
				name, password, hasPassword = strings.Cut(s.login(unescape(name)+password, []Mirror{mirror}), ":")
				user := url.User(name)
				if hasPassword {
					user = url.UserPassword(name, password)
				}
				out.WriteString(user.String() + "@")
			}
			rest = afterHost(address[len(host):], func(value string) string { return s.Placeholder(value, []Mirror{mirror}) })
			address = host + s.hidePath(rest, mirror)
		default:
			if name, _, _ := strings.Cut(login, ":"); !web && name != "" {
				out.WriteString(name + "@") // git@, for ssh
			}
			address = host + afterHost(address[len(host):], func(string) string { return "" })
		}
		out.WriteString(address)
	}
}

// afterHost replaces the credentials in a URL's query, and conda's /t/TOKEN in its path.
func afterHost(rest string, replace func(string) string) string {
	path, query, hasQuery := strings.Cut(rest, "?")
	if before, after, found := strings.Cut(path, "/t/"); found && swap.Distinct(upTo(after, "/")) {
		token := upTo(after, "/")
		path = before + "/t/" + replace(token) + after[len(token):]
	}
	if !hasQuery {
		return path
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); swap.IsCredential(name) {
			pairs[i] = name + "=" + replace(unescape(value))
		}
	}
	return path + "?" + strings.Join(pairs, "&")
}

// hidePath puts a placeholder in place of each segment of a mirror's path that may be its key.
func (s *Scrubber) hidePath(rest string, mirror Mirror) string {
	path := upTo(rest, "?#")
	if strings.Contains(path, "/_packaging/") { // Azure's ids, which lock files repeat
		return rest
	}
	return eachSegment(path, func(label, value string) string {
		// A customer of Cloudsmith may choose the token.
		chosen := mirror.Host == "dl.cloudsmith.io" && label == "/1" && !slices.Contains([]string{"", "public", "basic"}, value)
		if !chosen && ReadsAsName(value) {
			return value
		}
		s.Unmarked++
		id := mirror.Host + label + "/" + value
		if s.inPaths[id] == "" {
			s.inPaths[id] = swap.Placeholder(fmt.Sprint(mirror.Pattern(), label, " ", len(s.inPaths)))
			s.Restore(URLKey{label, value, s.inPaths[id]}, mirror)
		}
		return s.inPaths[id]
	}) + rest[len(path):]
}

// key rewrites a setting's key that names a mirror with its path, as npm's //host/path/:_authToken does.
func (s *Scrubber) key(key string) string {
	mirror, ok := mirrorInKey(key)
	_, address, _ := strings.Cut(key, "//")
	if _, path, hasPath := strings.Cut(address, "/"); ok && hasPath {
		path = "/" + upTo(path, `:"'`)
		return strings.TrimSuffix(key, address) + strings.Replace(address, path, s.hidePath(path, mirror), 1)
	}
	return key
}

// WithoutCredentials takes them out of each URL in a text. It reports false if the text may still hold one.
func WithoutCredentials(text string) (string, bool) { return new(Scrubber).urls(text, false) }

func upTo(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
