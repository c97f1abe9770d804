package presets

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// NetworkKeys are a preset's keys about the network.
type NetworkKeys struct {
	Network   *Network            `yaml:"network"`
	Hosts     []string            `yaml:"hosts"`
	ReadHosts []string            `yaml:"read-hosts"`
	Ports     []Port              `yaml:"ports"`
	Expose    []Port              `yaml:"expose"`
	Sockets   []Path              `yaml:"sockets"`
	Secrets   map[string][]string `yaml:"secrets"`
}

// NetworkPolicy is the part of a Policy about the network.
type NetworkPolicy struct {
	Network   Network
	Hosts     []Listed[string] // may be sent anything
	ReadHosts []Listed[string] // may be read, even under NetworkListed
	Ports     []Listed[Port]   // services on this machine's loopback
	Expose    []Listed[Port]   // ports of servers inside that other machines may reach
	Sockets   []Listed[string] // unix sockets outside, with symlinks resolved
	Secrets   []Secret
}

// Listed is a value, and the preset that it came from.
type Listed[T comparable] struct {
	Value T
	From  string
}

// Has reports whether value is in list.
func Has[T comparable](list []Listed[T], value T) bool {
	return slices.ContainsFunc(list, func(l Listed[T]) bool { return l.Value == value })
}

func addListed[T comparable](list *[]Listed[T], values []T, from string) {
	for _, value := range values {
		*list = append(*list, Listed[T]{value, from})
	}
}

// Secret is a variable whose real value only requests to Hosts get.
type Secret struct {
	Name  string
	Hosts []string
	From  string
}

// Network says what may be done with hosts that are not listed.
type Network uint8

// The modes. The default is the zero one.
const (
	NetworkRead Network = iota
	NetworkListed
	NetworkOpen
)

func (n Network) String() string { return [...]string{"read", "listed", "open"}[n] }

// Set parses a mode's name.
func (n *Network) Set(text string) error { return n.parse(text) }

func (n *Network) parse(text string) error {
	i, err := choose("network mode", text, "read", "listed", "open")
	*n = Network(i)
	return err
}

// Port is a TCP port.
type Port uint16

// Set parses a port's number.
func (p *Port) Set(text string) error { return p.parse(text) }

func (p *Port) parse(text string) error {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil || n == 0 {
		return fmt.Errorf("%q is not a port number from 1 to 65535", text)
	}
	*p = Port(n)
	return nil
}

func (k *NetworkKeys) widens() string {
	return firstSet(keyUse{"network", k.Network != nil && *k.Network == NetworkOpen}, keyUse{"hosts", len(k.Hosts) > 0},
		keyUse{"read-hosts", len(k.ReadHosts) > 0}, keyUse{"ports", len(k.Ports) > 0}, keyUse{"expose", len(k.Expose) > 0},
		keyUse{"sockets", len(k.Sockets) > 0}, keyUse{"secrets", len(k.Secrets) > 0})
}

func (k *NetworkKeys) apply(r *resolver, from string) error {
	if k.Network != nil && (!r.tighten || r.Network != NetworkListed) {
		r.Network = *k.Network
	}
	addListed(&r.Hosts, k.Hosts, from)
	addListed(&r.ReadHosts, k.ReadHosts, from)
	addListed(&r.Ports, k.Ports, from)
	addListed(&r.Expose, k.Expose, from)
	for _, socket := range k.Sockets {
		if f, ok := r.locate(socket, from); ok {
			addListed(&r.Sockets, []string{f.path}, from)
			r.Links = append(r.Links, f.links...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(k.Secrets)) {
		r.Secrets = append(r.Secrets, Secret{name, k.Secrets[name], from})
	}
	return nil
}

// MaySend reports whether host may be sent anything. A port of 0 means any.
func (p *Policy) MaySend(host string, port Port) bool {
	return p.Network == NetworkOpen || matchHost(p.Hosts, host, port)
}

// MayRead reports whether host may be read.
func (p *Policy) MayRead(host string, port Port) bool {
	return p.Network == NetworkRead || p.MaySend(host, port) || matchHost(p.ReadHosts, host, port)
}

func matchHost(list []Listed[string], host string, port Port) bool {
	host = strings.ToLower(host)
	return slices.ContainsFunc(list, func(l Listed[string]) bool {
		name, only, _ := strings.Cut(strings.ToLower(l.Value), ":")
		suffix, wild := strings.CutPrefix(name, "*")
		return (name == host || wild && strings.HasSuffix(host, suffix)) && (only == "" || port == 0 || only == strconv.Itoa(int(port)))
	})
}

// Refusal is a rule's reason to stop something, and the way forward.
type Refusal struct {
	Rule   string
	Reason string
	Next   string
}

// CheckURL is the URL rule that the hook and the proxy share. It returns nil if u may be fetched.
func (p *Policy) CheckURL(u *url.URL) *Refusal {
	if len(u.RawQuery) > 200 && !p.MaySend(u.Hostname(), 0) {
		return &Refusal{"url.query", "its query is over 200 characters", "Fetch the page with a shorter query."}
	}
	return nil
}
