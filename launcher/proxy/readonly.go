package proxy

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"guard/launcher/proxy/reads"
	"guard/presets"
)

const (
	// maxHeaders bounds the headers of a request to a host that is only read, in bytes as sent.
	maxHeaders = 2048
	// A body over smallBody waits for its turn.
	smallBody = 32 << 10
)

func onlyReads(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Method == http.MethodHead
}

// checkRead judges the head of a request to a host that may not be sent to. It leaves a POST's body to postRead.
func (p *Proxy) checkRead(policy *presets.Policy, req *http.Request, t target) *presets.Refusal {
	if req.Header.Get("Upgrade") == "h2c" { // Java offers it unasked
		req.Header.Del("Upgrade")
		req.Header.Del("Http2-Settings")
	}
	switch {
	case !onlyReads(req) && p.readingPost(policy, req, t) == nil:
		return refuseSend(policy, req, t)
	case onlyReads(req) && req.ContentLength != 0:
		return refuseHost("net.body", "it has a body, and this host can only be read", t)
	case req.Header["Upgrade"] != nil:
		return refuseHost("net.upgrade", "it asks for a two-way connection, and this host can only be read", t)
	case overridesMethod(req):
		return refuseHost("net.method", "it asks the server to take it for another method, and this host can only be read", t)
	}
	if refusal := policy.CheckHost(t.host, t.port); refusal != nil {
		return refusal
	}
	// A server learns nothing from being sent what it wrote itself.
	if !p.offered.has(link, canonical(req.URL)) {
		if refusal := p.checkSecrets("its URL", req.Host+req.URL.RequestURI(), t); refusal != nil {
			return refusal
		} else if refusal := policy.CheckURL(req.URL); refusal != nil {
			return refusal
		}
	}
	for _, value := range req.Header["Authorization"] {
		if refusal := p.checkAuthorization(value, t); refusal != nil && !p.offered.has(header, t.host+" Authorization: "+value) {
			return refusal
		}
	}
	headers := p.ownHeaders(req, t)
	if len(headers) > maxHeaders {
		return refuseHost("net.headers", fmt.Sprintf("its headers have %d bytes, and over %d could carry data out", len(headers), maxHeaders), t)
	}
	return p.checkSecrets("a header", headers, t)
}

// overridesMethod reads names as lenient servers do: with _ for - in a header, and with ; between parameters.
func overridesMethod(req *http.Request) bool {
	for name := range req.Header {
		if name = strings.ToLower(strings.ReplaceAll(name, "_", "-")); strings.HasSuffix(name, "-method-override") || name == "x-http-method" {
			return true
		}
	}
	query, _ := url.ParseQuery(strings.ReplaceAll(req.URL.RawQuery, ";", "&")) // it returns the pairs that are well formed
	return query.Has("_method")
}

// ownHeaders returns the headers that will be sent on, less what a server wrote.
func (p *Proxy) ownHeaders(req *http.Request, t target) string {
	var text strings.Builder
	for name, values := range req.Header {
		for _, value := range values {
			switch {
			case name == "Proxy-Authorization", name == "Referer" && p.offered.hasURL(value):
				value = ""
			case name == "Cookie":
				value = strings.Join(slices.DeleteFunc(strings.Split(value, "; "), func(pair string) bool { return p.offered.has(cookie, pair) }), "; ")
			case p.offered.has(header, t.host+" "+name+": "+value):
				value = ""
			}
			text.WriteString(name + ": " + value + "\r\n")
		}
	}
	return text.String()
}

func (p *Proxy) checkSecrets(part, text string, t target) *presets.Refusal {
	if name, found := p.known.Find(text); found && !p.run.Live().MaySend(t.host, t.port) {
		return refuseHost("net.secret", fmt.Sprintf("%s holds a secret, %s", part, name), t)
	}
	return nil
}

// readingPost returns the protocol in which this POST could be a read, or nil.
func (p *Proxy) readingPost(policy *presets.Policy, req *http.Request, t target) *reads.Protocol {
	if req.Method != http.MethodPost || req.URL.RawQuery != "" {
		return nil
	}
	if policy.MayQuery(t.host, t.port, req.URL.EscapedPath()) {
		return &reads.GraphQL
	}
	// What git asks for is data too, so it goes only to those who run forges, or whom the user named.
	if len(policy.Listing(t.host, t.port)) == 0 && (t.scheme != "https" || t.port != 443 || !reads.IsForge(t.host)) {
		return nil
	}
	if repo, ok := strings.CutSuffix(canonical(req.URL), reads.UploadPackPath); ok && p.offered.has(repository, repo) {
		return &reads.UploadPack
	} else if reads.IsLFSBatch(req.URL.EscapedPath()) {
		return &reads.LFSBatch
	}
	return nil
}

// postRead sends a POST on if its whole body is a request to read, in the form that the protocol gives it.
func (p *Proxy) postRead(policy *presets.Policy, req *http.Request, t target, send roundTripper) (*http.Response, error) {
	protocol := p.readingPost(policy, req, t)
	if protocol == nil {
		return nil, refuseSend(policy, req, t)
	}
	body, release, err := p.readBody(req, protocol.MaxBody)
	defer release()
	if err == nil {
		body, err = protocol.Check(body)
	}
	if err != nil {
		refusal := refuseSend(policy, req, t)
		if !policy.Rehearse {
			refusal.Rule, refusal.Reason = protocol.Rule, fmt.Sprintf("it is not %s: %v", protocol.Name, err)
		}
		return nil, refusal
	} else if refusal := p.checkSecrets("its body", string(body), t); refusal != nil {
		return nil, refusal
	}
	req.Header.Del("Content-Encoding")
	req.Header.Del("Expect")
	req.Header.Set("Content-Type", protocol.ContentType)
	req.Body, req.ContentLength, req.TransferEncoding, req.Trailer = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil, nil
	if protocol == &reads.LFSBatch {
		return p.offered.learnBatch(req, send)
	}
	return send(req)
}

// readBody returns a request's body, decoded. Call release when it has been sent.
func (p *Proxy) readBody(req *http.Request, most int) (body []byte, release func(), err error) {
	release = func() {}
	var from io.Reader = req.Body
	if req.Body == nil {
		return nil, release, nil
	} else if req.Header.Get("Content-Encoding") == "gzip" {
		if from, err = gzip.NewReader(io.LimitReader(from, int64(most))); err != nil {
			return nil, release, err
		}
	}
	if body, err = io.ReadAll(io.LimitReader(from, smallBody)); err != nil || len(body) < smallBody {
		return body, release, err
	}
	select {
	case p.large <- struct{}{}:
		release = func() { <-p.large }
	case <-req.Context().Done():
		return nil, release, req.Context().Err()
	}
	if body, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(body), from), int64(most)+1)); len(body) > most {
		err = fmt.Errorf("its body is over %d bytes", most)
	}
	return body, release, err
}
