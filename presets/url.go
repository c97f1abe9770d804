package presets

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"guard/internal/hint"
)

// A URL that is read is also text that is sent, so each part has a limit.
const (
	MaxPath       = 1024 // bytes, as sent
	MaxQuery      = 200  // characters, as sent
	MaxQueryValue = 100  // characters, decoded
)

// Refusal is a rule's reason to stop something, and the way forward.
type Refusal struct {
	Rule   string
	Reason string
	// Next is for the agent.
	Next string
	// Allow is the command with which the user would let it through, if there is one.
	Allow string
}

func (r *Refusal) Error() string { return r.Reason + " (" + r.Rule + ")" }

// Refuse makes a Refusal that `guard allow` with these arguments would lift. advice, if any, is what to try first.
func Refuse(rule, reason, advice, flag, value string) *Refusal {
	allow := "guard allow " + flag + " " + hint.Word(value)
	return &Refusal{rule, reason, strings.TrimSpace(advice + " If this is needed, ask the user to run `" + allow + "` in another terminal."), allow}
}

// PortOf returns the port that a URL names or implies, or 0.
func PortOf(u *url.URL) (port Port) {
	switch {
	case u.Port() != "":
		_ = port.parse(u.Port())
	case u.Scheme == "https" || u.Scheme == "wss":
		port = 443
	case u.Scheme == "http" || u.Scheme == "ws":
		port = 80
	}
	return port
}

// PatternFor returns the pattern to suggest for a host: with the port, unless that is the web's.
func PatternFor(host string, port Port) string {
	if canonical, ok := CanonicalHost(host); ok {
		host = canonical
	}
	if port == 0 || port == 80 || port == 443 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// CheckHost returns nil if a host may be read.
func (p *Policy) CheckHost(host string, port Port) *Refusal {
	if IsLoopback(host) || p.MayRead(host, port) {
		return nil
	}
	return Refuse("url.host", "only listed hosts may be read, and this one is not listed", "", "--read-host", PatternFor(host, port))
}

// CheckURL is the URL rule that the hook and the proxy share. It returns nil if u may be fetched.
// Which ports of this machine can be reached is the sandbox's business, and secret values are package secret's.
func (p *Policy) CheckURL(u *url.URL) *Refusal {
	host, port := u.Hostname(), PortOf(u)
	if IsLoopback(host) || p.MaySend(host, port) {
		return nil
	} else if refusal := p.CheckHost(host, port); refusal != nil {
		return refusal
	}
	tooLong := func(rule, part string, size, limit int) *Refusal {
		reason := fmt.Sprintf("%s has %d characters, and over %d could carry data out", part, size, limit)
		return Refuse(rule, reason, "Use a shorter URL.", "--host", PatternFor(host, port))
	}
	if size := len(u.EscapedPath()); size > MaxPath {
		return tooLong("url.path", "the URL's path", size, MaxPath)
	} else if size := len(u.RawQuery); size > MaxQuery {
		return tooLong("url.query", "the URL's query", size, MaxQuery)
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		// A name can carry as much as a value.
		for _, part := range strings.SplitN(pair, "=", 2) {
			if decoded, err := url.QueryUnescape(part); err == nil {
				part = decoded
			}
			if size := len([]rune(part)); size > MaxQueryValue {
				return tooLong("url.query", "a value in the URL's query", size, MaxQueryValue)
			}
		}
	}
	return nil
}
