package hook

import (
	"net/url"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/internal/hint"
	"guard/presets"
)

// address reads a URL, or a host with or without a port. It is nil if the host is not known.
func address(text string) *url.URL {
	if !strings.Contains(text, "://") {
		text = "tcp://" + text
	}
	scheme, rest, _ := strings.Cut(text, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	host, rest := rest[:end], rest[end:]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if known, _, _, found := shell.Cut(host); found {
		// localhost:$PORT has a known host, and so has localhost:3000$PATH. localhost$REST has not.
		i := strings.LastIndexByte(known, ':')
		if i < 0 {
			return nil
		}
		host = known[:i]
	}
	u, err := url.Parse(shell.Show(scheme) + "://" + host)
	if err != nil || u.Hostname() == "" {
		return nil
	}
	// The rest is taken as it is: clients send what url.Parse would refuse.
	rest, _, _ = strings.Cut(shell.Fill(rest, func(shell.Hole) string { return "x" }), "#")
	u.RawPath, u.RawQuery, _ = strings.Cut(rest, "?")
	if u.Path, err = url.PathUnescape(u.RawPath); err != nil {
		u.Path = u.RawPath
	}
	return u
}

func (h *hearing) maySend(u *url.URL) bool {
	if u == nil {
		return h.policy.MaySend("", 0)
	}
	return presets.IsLoopback(u.Hostname()) || h.policy.MaySend(u.Hostname(), presets.PortOf(u))
}

func (h *hearing) send(e effect.Effect) {
	if e.Command.Remote { // the names that it uses mean something else there
		return
	}
	u := address(e.Target)
	f := finding{rule: "send.data", would: "send data to a host that cannot be known"}
	if u != nil {
		f.would = "send data to " + u.Host
	}
	if e.Text != "" {
		f.would += ", by " + e.Text
	}
	if e.Kind == effect.CodeSend {
		f.rule = "send.code"
	}
	switch {
	case h.maySend(u) && e.Kind == effect.CodeSend:
		f.rule = "send.network-code"
	case h.maySend(u), u != nil && h.policy.MayQuery(u.Hostname(), presets.PortOf(u), u.Path): // the proxy tells a query from a mutation
		f.rule = "send.listed"
	case u != nil:
		f.needs("guard allow --host " + hint.Word(presets.PatternFor(u.Hostname(), presets.PortOf(u))))
	}
	h.apply(e, f)
}

func (h *hearing) fetch(e effect.Effect) {
	u := address(e.Target)
	if e.Target == "" || e.Command != nil && e.Command.Remote || u != nil && presets.IsLoopback(u.Hostname()) {
		return
	}
	if u != nil {
		if refusal := h.policy.CheckURL(u); refusal != nil {
			h.apply(e, finding{rule: refusal.Rule, would: "fetch from " + u.Host, next: refusal.Next, refused: "unless they run `" + refusal.Allow + "`",
				reason: strings.ToUpper(refusal.Reason[:1]) + refusal.Reason[1:] + "."})
		}
	}
	headers := e.Text
	if e.Text = e.Target; u != nil && len(h.policy.Listing(u.Hostname(), presets.PortOf(u))) > 0 && h.maySend(u) {
		return // the user trusts it with anything
	}
	if u == nil && shell.Blind(e.Target) { // the variable is the address itself
		_, _, e.Text, _ = shell.Cut(e.Target)
	}
	h.copiesSecret(e, "into a URL")
	h.travels(e, headers, "into a request")
}

// irreversible asks about what no snapshot can take back.
func (h *hearing) irreversible(e effect.Effect, rule, would string) {
	f := finding{rule: rule, would: would, refused: "unless a preset lists the host, port or socket that it needs (`guard allow --host NAME`)"}
	if e.Target != "" {
		p := h.locate(e.Target, true)
		if f.path, f.refused = p.path, ""; p.path != "" && h.isTemp(p.path) {
			return
		}
		h.lose(&h.loss.Paths, p)
	}
	if h.policy.Network == presets.NetworkOpen {
		f.refused = ""
	}
	h.apply(e, f)
}
