package darwin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file reads a profile by Seatbelt's published rules. It shares no code with the generator,
// and panics at whatever it does not know.

// form is an atom, or a list with its first atom as head.
type form struct {
	head string
	args []form
}

var tokens = regexp.MustCompile(`;[^\n]*|#?"[^"\n]*"|[()]|[^\s()";]+|\S`)

// seatbelt is a loaded profile.
type seatbelt struct {
	rules   []form
	params  map[string]string
	regexps map[string]*regexp.Regexp
}

// request is one thing that a process tries. Which fields matter depends on the operation.
type request struct {
	op       string
	name     string // a path, a service, a sysctl, a target or a command's number
	protocol string // tcp4, udp6, unix-socket and so on
	host     string // "localhost" for this machine
	port     int
	ownPTY   bool
}

// load takes sandbox-exec's arguments.
func load(args []string) *seatbelt {
	s := &seatbelt{params: map[string]string{}, regexps: map[string]*regexp.Regexp{}}
	for _, define := range args[2:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(define, "-D"), "=")
		s.params[name] = value
	}
	stack := []form{{head: "top"}}
	for _, token := range tokens.FindAllString(args[1], -1) {
		top := &stack[len(stack)-1]
		switch {
		case token[0] == ';':
		case token == `"`:
			panic("a string is not closed")
		case token == "(":
			stack = append(stack, form{args: []form{}})
		case token == ")":
			done := *top
			stack = stack[:len(stack)-1]
			stack[len(stack)-1].args = append(stack[len(stack)-1].args, done)
		case top.head == "":
			top.head = token
		default:
			top.args = append(top.args, form{head: token})
		}
	}
	if len(stack) != 1 || stack[0].args[0].head != "version" {
		panic("the profile is not whole")
	}
	s.rules = stack[0].args[1:]
	for _, rule := range s.rules {
		if rule.head != "allow" && rule.head != "deny" {
			panic("unknown form " + rule.head)
		}
		for _, filter := range rule.args {
			if filter.args != nil && filter.head != "with" {
				s.matches(filter, request{})
			}
		}
	}
	return s
}

// allows asks the rules that name the operation, then each wider wildcard, then the default.
func (s *seatbelt) allows(r request) bool {
	names := []string{r.op}
	for stem := r.op; strings.Contains(stem, "-"); {
		stem = stem[:strings.LastIndex(stem, "-")]
		names = append(names, stem+"*")
	}
	if !strings.HasPrefix(r.op, "process-info") && r.op != "file-link" && r.op != "system-fcntl" {
		names = append(names, "default") // which does not cover those
	}
	for _, name := range names {
		for _, rule := range slices.Backward(s.rules) {
			if !slices.ContainsFunc(rule.args, func(f form) bool { return f.args == nil && f.head == name }) {
				continue
			}
			filters := slices.DeleteFunc(slices.Clone(rule.args), func(f form) bool { return f.args == nil || f.head == "with" })
			if len(filters) == 0 || slices.ContainsFunc(filters, func(f form) bool { return s.matches(f, r) }) {
				return rule.head == "allow"
			}
		}
	}
	return true
}

func (s *seatbelt) text(f form) string {
	if f.head != "param" {
		return strings.Trim(strings.TrimPrefix(f.head, "#"), `"`)
	}
	value, ok := s.params[s.text(f.args[0])]
	if !ok {
		panic(fmt.Sprint("undefined parameter ", f.args))
	}
	return value
}

func (s *seatbelt) matches(f form, r request) bool {
	path := strings.ToLower(r.name)
	switch f.head {
	case "require-all":
		all := true
		for _, part := range f.args {
			all = s.matches(part, r) && all
		}
		return all
	case "require-not":
		return !s.matches(f.args[0], r)
	case "literal":
		return path == strings.ToLower(s.text(f.args[0]))
	case "subpath":
		return path != "" && strings.HasPrefix(path+"/", strings.TrimSuffix(strings.ToLower(s.text(f.args[0])), "/")+"/")
	case "regex":
		source := s.text(f.args[0])
		if s.regexps[source] == nil {
			s.regexps[source] = regexp.MustCompile(source)
		}
		return s.regexps[source].MatchString(path)
	case "extension":
		return r.ownPTY
	case "xpc-service-name-prefix":
		return r.protocol == "xpc"
	case "sysctl-name-prefix":
		return strings.HasPrefix(r.name, s.text(f.args[0]))
	case "global-name", "sysctl-name", "target", "ioctl-command", "fcntl-command", "socket-domain", "socket-protocol", "iokit-registry-entry-class":
		return slices.ContainsFunc(f.args, func(value form) bool { return s.text(value) == r.name })
	case "local", "remote":
		protocol := f.args[0].head
		if protocol == "unix-socket" {
			return s.matches(f.args[1], r) && r.protocol == protocol
		}
		host, port, _ := strings.Cut(s.text(f.args[1]), ":")
		if host != "*" && host != "localhost" {
			panic("a host must be * or localhost")
		}
		return r.port != 0 && (protocol == "ip" || protocol == r.protocol) && (host == "*" || host == r.host) && (port == "*" || port == fmt.Sprint(r.port))
	}
	panic("unknown filter " + f.head)
}
