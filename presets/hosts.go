package presets

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// FromAgentAPI is the From of the hosts that serve the agent's model. They alone take writes in a rehearsal.
const FromAgentAPI = "agent"

// CanonicalHost returns the one spelling of a name or address that patterns are matched against:
// lower case, with no brackets or final dot. It fails for text that two resolvers could read differently.
func CanonicalHost(host string) (string, bool) {
	if len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']' {
		host = host[1 : len(host)-1]
	}
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String(), addr.Zone() == ""
	}
	if len(host) > 253 || strings.ContainsFunc(host, func(r rune) bool { return r > 'z' }) {
		return "", false
	}
	host = strings.ToLower(host)
	var label string
	for label = range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", false
		}
	}
	// The C library takes 2130706433 and 0x7f.1 for addresses.
	digits, hex := strings.CutPrefix(label, "0x")
	return host, strings.Trim(digits, "0123456789") != "" && (!hex || strings.Trim(digits, "0123456789abcdef") != "")
}

// IsLoopback reports whether a host names this machine by its spelling alone.
func IsLoopback(host string) bool {
	host, _ = CanonicalHost(host)
	addr, _ := netip.ParseAddr(host)
	return addr.IsLoopback() || addr.IsUnspecified() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// HostPattern checks a pattern, and returns it as a Policy holds it. A pattern is a name, an address,
// or *.name for all names below one, with or without :port.
func HostPattern(text string) (string, error) {
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		return "", fmt.Errorf("this is a URL; name the host alone, as in %s", host[strings.LastIndex(host, "@")+1:])
	}
	name, port := splitPattern(text)
	name, wild := strings.CutPrefix(name, "*.")
	host, ok := CanonicalHost(name)
	_, notAddr := netip.ParseAddr(host)
	switch {
	case text == "*":
		return "", fmt.Errorf(`"*" is not a host; "network: open" lifts the limits on all of them`)
	case !ok || wild && notAddr == nil || strings.HasSuffix(text, ":") && port == "" && notAddr != nil:
		return "", fmt.Errorf("%q is not a host such as example.com, *.example.com or example.com:8443 (write other scripts in their xn-- form)", text)
	case wild:
		host = "*." + host
	}
	if port == "" {
		return host, nil
	}
	var number Port
	err := number.parse(port)
	return net.JoinHostPort(host, strconv.Itoa(int(number))), err
}

func hostPatterns(key string, texts []string) (patterns []string, err error) {
	patterns = make([]string, len(texts))
	for i, text := range texts {
		if patterns[i], err = HostPattern(text); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return patterns, nil
}

func splitPattern(pattern string) (name, port string) {
	if name, port, err := net.SplitHostPort(pattern); err == nil {
		return name, port
	}
	return pattern, ""
}

// MatchHost reports whether a pattern from HostPattern covers a host. A port of 0 means any.
func MatchHost(pattern, host string, port Port) bool {
	host, ok := CanonicalHost(host)
	name, only := splitPattern(pattern)
	if !ok || only != "" && port != 0 && only != strconv.Itoa(int(port)) {
		return false
	}
	return name == host || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
}

// MaySend reports whether host may be sent anything. A port of 0 means any.
func (p *Policy) MaySend(host string, port Port) bool {
	return p.Network == NetworkOpen && !p.Rehearse || slices.ContainsFunc(p.Hosts, func(l Listed[string]) bool {
		return (!p.Rehearse || l.From == FromAgentAPI) && MatchHost(l.Value, host, port)
	})
}

// MayRead reports whether host may be read.
func (p *Policy) MayRead(host string, port Port) bool {
	return p.Network != NetworkListed || len(p.Listing(host, port)) > 0
}

// Listing returns the patterns by which the user named a host: to send to, to read, or for a secret.
func (p *Policy) Listing(host string, port Port) []string {
	var patterns []string
	for _, l := range slices.Concat(p.Hosts, p.ReadHosts) {
		patterns = append(patterns, l.Value)
	}
	for _, secret := range p.Secrets {
		patterns = append(patterns, secret.Hosts...)
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return !MatchHost(pattern, host, port) })
}

// MayQuery reports whether a path on a host is a listed GraphQL endpoint.
func (p *Policy) MayQuery(host string, port Port, path string) bool {
	return slices.ContainsFunc(p.GraphQL, func(l Listed[string]) bool {
		pattern, rest, _ := strings.Cut(l.Value, "/")
		return path == "/"+rest && MatchHost(pattern, host, port)
	})
}
