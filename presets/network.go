package presets

import (
	"fmt"
	"maps"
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
	// SecretCommands print a secret's value, for when the user's environment has none.
	SecretCommands map[string][]string `yaml:"secret-commands"`
	GraphQL        []string            `yaml:"graphql"`
	SwapLogin      *bool               `yaml:"swap-login"`
}

// NetworkPolicy is the part of a Policy about the network.
type NetworkPolicy struct {
	Network        Network
	Hosts          []Listed[string] // may be sent anything
	ReadHosts      []Listed[string] // may be read, even under NetworkListed
	Ports          []Listed[Port]   // services on this machine's loopback
	Expose         []Listed[Port]   // ports of servers inside that other machines may reach
	Sockets        []Listed[string] // unix sockets outside, with symlinks resolved
	GraphQL        []Listed[string] // endpoints, as host/path, that may be sent queries but no mutations
	Secrets        []Secret
	SecretCommands map[string][]string `json:"-"`
	// RealLogin leaves the agent's own key or token in the sandbox, in place of a placeholder.
	RealLogin bool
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
	return firstSet(keyUse{"network", is(k.Network, NetworkOpen)}, keyUse{"hosts", len(k.Hosts) > 0},
		keyUse{"read-hosts", len(k.ReadHosts) > 0}, keyUse{"ports", len(k.Ports) > 0}, keyUse{"expose", len(k.Expose) > 0},
		keyUse{"sockets", len(k.Sockets) > 0}, keyUse{"secrets", len(k.Secrets) > 0},
		keyUse{"secret-commands", len(k.SecretCommands) > 0}, keyUse{"graphql", len(k.GraphQL) > 0},
		keyUse{"swap-login", is(k.SwapLogin, false)})
}

func (k *NetworkKeys) apply(r *resolver, from string) error {
	if k.Network != nil && (!r.tighten || r.Network != NetworkListed) {
		r.Network = *k.Network
	}
	if k.SwapLogin != nil {
		r.RealLogin = !*k.SwapLogin
	}
	hosts, err := hostPatterns("hosts", k.Hosts)
	if err != nil {
		return err
	}
	readHosts, err := hostPatterns("read-hosts", k.ReadHosts)
	if err != nil {
		return err
	}
	addListed(&r.Hosts, hosts, from)
	addListed(&r.ReadHosts, readHosts, from)
	for _, endpoint := range k.GraphQL {
		host, path, _ := strings.Cut(endpoint, "/")
		if host, err = HostPattern(host); err != nil || path == "" {
			return fmt.Errorf("graphql: %q is not a host and a path, such as api.example.com/graphql", endpoint)
		}
		addListed(&r.GraphQL, []string{host + "/" + path}, from)
	}
	addListed(&r.Ports, k.Ports, from)
	addListed(&r.Expose, k.Expose, from)
	for _, socket := range k.Sockets {
		if f, ok := r.locate(socket, from); ok {
			addListed(&r.Sockets, []string{f.path}, from)
			r.addLinks(f)
			r.ifPlanted(f, from, func() { remove(&r.Sockets, Listed[string]{f.path, from}) })
		}
	}
	return k.applySecrets(r, from)
}

func (k *NetworkKeys) applySecrets(r *resolver, from string) error {
	for _, name := range slices.Sorted(maps.Keys(k.Secrets)) {
		hosts, err := hostPatterns("secrets: "+name, k.Secrets[name])
		if err != nil {
			return err
		} else if !isVariable(name) || len(hosts) == 0 {
			return fmt.Errorf("secrets: %q needs to be a variable's name with its hosts, as in `MY_TOKEN: [api.example.com]`", name)
		}
		r.Secrets = append(r.Secrets, Secret{name, hosts, from})
	}
	for name, argv := range k.SecretCommands {
		if len(argv) == 0 {
			return fmt.Errorf("secret-commands: %s needs a program and its arguments, as in [pass, show, my-token]", name)
		}
		if r.SecretCommands == nil {
			r.SecretCommands = map[string][]string{}
		}
		r.SecretCommands[name] = append([]string{r.expandHome(argv[0])}, argv[1:]...)
	}
	return nil
}
