package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/launcher/proxy/egress"
	"guard/launcher/proxy/reads"
	"guard/presets"
)

func refuseHost(rule, reason string, t target) *presets.Refusal {
	return presets.Refuse(rule, reason, "", "--host", presets.PatternFor(t.host, t.port))
}

// refuseSend words the refusal of a request that writes, with the narrowest grant that would let it through.
func refuseSend(policy *presets.Policy, req *http.Request, t target) *presets.Refusal {
	const rule = "net.method"
	reason := req.Method + " sends data, and this host can only be read"
	listed := len(policy.Listing(t.host, t.port)) > 0 || reads.IsForge(t.host)
	switch path := req.URL.Path; {
	case policy.Rehearse:
		return &presets.Refusal{Rule: "net.rehearse", Reason: "this run is a rehearsal, so no host takes a write", Next: "Carry on as if it had been sent."}
	case strings.HasSuffix(path, "/git-receive-pack"):
		return &presets.Refusal{Rule: "git.push", Reason: "a push sends the repository out", Next: "Use `guard push`, or ask the user to push from another terminal."}
	case !listed && (strings.HasSuffix(path, reads.UploadPackPath) || reads.IsLFSBatch(path)):
		return presets.Refuse(rule, "git fetches with a POST, which only well-known forges and listed hosts are sent", "", "--read-host", presets.PatternFor(t.host, t.port))
	case t.host == "api.github.com" && slices.Contains(policy.Presets, "github"):
		return presets.Refuse(rule, reason, "", "--preset", "github-write")
	case t.host == "api.github.com" && path == "/graphql":
		return presets.Refuse(rule, reason, "", "--preset", "github")
	}
	return refuseHost(rule, reason, t)
}

// permit decides whether a host may turn out to be in a zone. Only the user's naming it opens any but the internet.
func (p *Proxy) permit(host string, port presets.Port, zone egress.Zone) error {
	policy := p.run.Live()
	listing := policy.Listing(host, port)
	// Others may control names below a wildcard, and point them here.
	named := slices.ContainsFunc(listing, func(pattern string) bool { return pattern[0] != '*' })
	switch {
	case zone == egress.ThisMachine && port == presets.Port(p.addr.Port()):
		return &presets.Refusal{Rule: "net.local", Reason: "it leads back to the proxy"}
	case zone == egress.Internet, named,
		zone == egress.Private && (len(listing) > 0 || policy.Network == presets.NetworkOpen),
		zone == egress.ThisMachine && presets.IsLoopback(host) && presets.Has(policy.Ports, port):
		return nil
	case presets.IsLoopback(host):
		return presets.Refuse("net.local", "it is a service on this machine",
			"To reach a server that this run started, connect without the proxy.", "--port", strconv.Itoa(int(port)))
	}
	return presets.Refuse("net.private", "its address is "+zone.String()+", and the host is not listed", "", "--read-host", presets.PatternFor(host, port))
}

// fail answers a request that was refused, or that could not be sent.
func (p *Proxy) fail(w http.ResponseWriter, req *http.Request, t target, err error) {
	refusal, refused := errors.AsType[*presets.Refusal](err)
	if !refused {
		answer(w, req, http.StatusBadGateway, p.known.Redact(fmt.Sprintf("guard: cannot reach %s: %v", t.address(), err)))
		return
	}
	subject := req.Method + " " + t.address()
	if req.Method != http.MethodConnect {
		// The query is left out: it is where credentials that guard does not know would be.
		subject = req.Method + " " + t.scheme + "://" + t.authority() + req.URL.EscapedPath()
	}
	if _, found := p.known.Find(req.Host); found { // in lower case, as t has it, it would escape redaction
		subject, refusal = req.Method+" [secret]", &presets.Refusal{Rule: refusal.Rule, Reason: refusal.Reason}
	}
	if isChatter(t.host, req.URL.Path) {
		p.recordQuietly(subject, refusal)
	} else {
		p.record(subject, refusal)
	}
	w.Header().Set("X-Guard-Rule", refusal.Rule)
	text := fmt.Sprintf("guard refused this request (%s): %s. %s", refusal.Rule, refusal.Reason, refusal.Next)
	answer(w, req, http.StatusForbidden, p.known.Redact(strings.TrimSpace(text)))
}

// answer puts the text where the client will show it: gh, npm and git-lfs print only these keys of a JSON body.
func answer(w http.ResponseWriter, req *http.Request, status int, text string) {
	text = hint.Line(text)
	if req.ContentLength != 0 {
		w.Header().Set("Connection", "close") // the body stays unread
	}
	if !strings.Contains(req.Header.Get("Accept")+req.Header.Get("Content-Type"), "json") {
		http.Error(w, text, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": text, "error": text})
}

func entry(subject string, refusal *presets.Refusal) journal.Entry {
	return journal.Entry{Kind: journal.Refused, Source: "proxy", Rule: refusal.Rule, Subject: subject, Reason: refusal.Reason, Next: refusal.Allow}
}

func (p *Proxy) record(subject string, refusal *presets.Refusal) {
	p.run.Record(entry(subject, refusal))
}

// chatter is where tools report to by themselves. They carry on when refused, so the user need not hear of it at exit.
var chatter = [...]struct{ host, path string }{
	{"", "/-/npm/v1/security/"},                 // npm's audit after each install
	{"api.anthropic.com", "/api/event_logging"}, // Claude Code
	{"statsig.anthropic.com", ""},
	{"*.datadoghq.com", "/api/v2/logs"},
	{"*.sentry.io", "/api/"},
	{"cafe.github.com", ""}, // gh
	{"telemetry.nextjs.org", ""},
	{"telemetry.vercel.com", ""}, // Turborepo
	{"telemetry.nuxt.com", ""},
	{"telemetry.astro.build", ""},
	{"analytics.gatsbyjs.com", ""},
	{"storybook.js.org", "/event-log"},
	{"checkpoint.prisma.io", ""},
	{"checkpoint-api.hashicorp.com", ""},
	{"sparrow.cloudflare.com", ""},       // Wrangler
	{"dc.services.visualstudio.com", ""}, // dotnet
	{"*.in.applicationinsights.azure.com", ""},
	{"*.google-analytics.com", ""}, // Angular, Flutter
	{"analytics.brew.sh", ""},
}

func isChatter(host, path string) bool {
	for _, c := range chatter {
		if (c.host == "" || presets.MatchHost(c.host, host, 0)) && strings.Contains(path, c.path) {
			return true
		}
	}
	return false
}

// maxQuiet subjects are journalled quietly, once each. A program that makes up more is no longer chattering.
const maxQuiet = 32

type quietLog struct {
	mu   sync.Mutex
	seen []string
}

func (p *Proxy) recordQuietly(subject string, refusal *presets.Refusal) {
	p.quiet.mu.Lock()
	defer p.quiet.mu.Unlock()
	if slices.Contains(p.quiet.seen, subject) {
		return
	}
	e := entry(subject, refusal)
	e.Run, e.Next = p.run.ID, "" // nothing needs allowing
	if len(p.quiet.seen) == maxQuiet || journal.Append(p.run.Policy.Dirs.ProjectState, e, p.known.Redact) != nil {
		p.record(subject, refusal)
		return
	}
	p.quiet.seen = append(p.quiet.seen, subject)
}
