package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/launcher/proxy/reads"
	"guard/presets"
)

func refuseHost(rule, reason string, t target) *presets.Refusal {
	return presets.Refuse(rule, reason, "", "--host", presets.PatternFor(t.host, t.port))
}

func refuseLocal(port presets.Port) *presets.Refusal {
	return presets.Refuse("net.local", "it is a service on this machine",
		"To reach a server that this run started, connect without the proxy.", "--port", strconv.Itoa(int(port)))
}

// refuseSend words the refusal of a request that writes, with the narrowest grant that would let it through.
func refuseSend(policy *presets.Policy, req *http.Request, t target) *presets.Refusal {
	const rule = "net.method"
	reason := req.Method + " sends data, and this host can only be read"
	listed := len(policy.Listing(t.host, t.port)) > 0 || reads.IsForge(t.host)
	switch path := req.URL.Path; {
	case presets.IsLoopback(t.host) && !listed:
		return refuseLocal(t.port)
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
	if _, found := p.known.Find(req.Host); found { // in lower case, as t has it, a key's format may escape redaction
		subject, refusal = req.Method+" [secret]", &presets.Refusal{Rule: refusal.Rule, Reason: refusal.Reason}
	}
	p.record(t, req.URL.Path, subject, refusal)
	drain(w, req)
	w.Header().Set("X-Guard-Rule", refusal.Rule)
	text := fmt.Sprintf("guard refused this request (%s): %s. %s", refusal.Rule, refusal.Reason, refusal.Next)
	answer(w, req, http.StatusForbidden, p.known.Redact(strings.TrimSpace(text)))
}

// drain discards a refused upload for a while, since many clients read no answer until they have sent it all.
func drain(w http.ResponseWriter, req *http.Request) {
	const longest = 2 * time.Second
	if req.ContentLength != 0 && req.Header["Expect"] == nil && http.NewResponseController(w).SetReadDeadline(time.Now().Add(longest)) == nil {
		_, _ = io.Copy(io.Discard, req.Body)
	}
}

// answer puts the text where the client will show it: gh, npm and git-lfs print only these keys of a JSON body.
func answer(w http.ResponseWriter, req *http.Request, status int, text string) {
	text = hint.Line(text)
	if req.ContentLength != 0 {
		w.Header().Set("Connection", "close") // some of the body may be unread
	}
	if !strings.Contains(req.Header.Get("Accept")+req.Header.Get("Content-Type"), "json") {
		http.Error(w, text, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": text, "error": text})
}

func (p *Proxy) record(t target, path, subject string, refusal *presets.Refusal) {
	e := journal.Entry{Kind: journal.Refused, Source: "proxy", Rule: refusal.Rule, Subject: subject, Reason: refusal.Reason, Next: refusal.Allow}
	if !isChatter(t.host, path) || !p.recordQuietly(e) {
		p.run.Record(e)
	}
}
