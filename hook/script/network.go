package script

import "strings"

// A request is what an HTTP call was given. A part that it was not given is none.
type request struct {
	base, url, method *value
	body, query       *value
}

func isURL(t string) bool {
	scheme, _, found := strings.Cut(t[:min(len(t), 16)], "://")
	return found && !strings.Contains(scheme, "/")
}

// against returns url as seen from base.
func (s *scan) against(base, url *value) *value {
	if base.unset {
		return url
	}
	return s.combine(base, url, func(base, url string) string {
		if isURL(url) {
			return url
		}
		return strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(url, "/")
	})
}

// request reports r, and returns the response. An unknown method with no body is taken for a read.
func (c *call) request(r request) *value {
	url := c.against(r.base, r.url)
	kind := Network
	if !r.body.unset || url.secret() || r.query.secret() || hasFileInQuery(url) {
		kind = Send
	}
	for _, method := range r.method.texts {
		switch strings.ToUpper(method[:min(len(method), 16)]) {
		case "POST", "PUT", "PATCH", "DELETE":
			kind = Send
		}
	}
	c.contact(kind, url)
	return &value{origin: origin{fetched: true}}
}

func hasFileInQuery(url *value) bool {
	known, _, _ := strings.Cut(url.choices()[0], Unknown)
	return url.shows == PrintFile && strings.Contains(known, "?")
}

// contact reports a use of the network. A bare path is left out: it stays with the page, the test client or the unix socket.
func (c *call) contact(kind Kind, address *value) {
	for _, t := range address.choices() {
		local := strings.HasPrefix(t, "/") && !strings.HasPrefix(t, "//") || strings.HasPrefix(t, "./") ||
			strings.HasPrefix(t, "file:") || strings.HasPrefix(t, "data:")
		if !local {
			c.report(Finding{Kind: kind}, text(t))
		}
	}
}

func contacts(kind Kind, address operand) action {
	return func(c *call) *value {
		c.contact(kind, address(c))
		return decodes(c)
	}
}

func serves(c *call) *value {
	c.contact(Network, text("localhost"))
	return symbol("<server>")
}

// connects returns a connection of the given kind, which remembers its address.
func connects(kind string, address operand) action {
	return func(c *call) *value {
		to := address(c)
		c.contact(Network, to)
		return &value{symbol: kind, texts: to.choices(), origin: origin{fetched: true}}
	}
}

// reconnects gives the receiver its address.
func reconnects(address operand) action {
	return func(c *call) *value {
		to := address(c)
		c.contact(Network, to)
		c.remember(to)
		return c.self()
	}
}

// remember changes the texts of the receiver, if it is a handle.
func (c *call) remember(v *value) {
	if strings.HasPrefix(c.self().symbol, "<") {
		c.receiver.texts = v.choices()
	}
}

func hostAndPort(host, port operand) operand {
	return func(c *call) *value { return c.address(host(c), port(c)) }
}

func (s *scan) address(host, port *value) *value {
	return s.combine(host, port.or(""), func(host, port string) string {
		if host == "" {
			host = "localhost"
		} else if strings.Count(host, ":") > 1 && host[0] != '[' {
			host = "[" + host + "]"
		}
		if port == "" || strings.Contains(host[strings.LastIndexByte(host, ']')+1:], ":") {
			return host
		}
		return host + ":" + port
	}).withOrigin(unknown)
}

// base returns the address that a client was made with, or none.
func (c *call) base() *value {
	if v := c.self(); strings.HasPrefix(v.symbol, "<") && v.texts != nil {
		return v.as("")
	}
	return none
}

// client returns an HTTP client with a base address, if it was given one.
func client(kind string, base operand) action {
	return func(c *call) *value {
		if v := base(c); !v.unset {
			return &value{symbol: kind, texts: v.choices()}
		}
		return symbol(kind)
	}
}
