package proxy

import (
	"bytes"
	"crypto/sha256"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"guard/launcher/proxy/reads"
)

// offers remembers what servers have told clients to send: signed links, cookies and the like.
// Those are long and look like secrets, yet hold nothing from this machine.
type offers struct {
	mu sync.Mutex
	// When recent is full it becomes older, so memory is bounded and the latest are always there.
	recent, older map[[sha256.Size]byte]struct{}
}

const (
	maxOffers = 1 << 15
	// maxBatch bounds the answer to an LFS batch, which names about a hundred files.
	maxBatch = 4 << 20
)

type offerKind string

const (
	link       offerKind = "link "
	cookie     offerKind = "cookie "
	header     offerKind = "header "
	repository offerKind = "repository "
)

func (o *offers) add(kind offerKind, text string) {
	key := sha256.Sum256([]byte(string(kind) + text))
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.recent == nil || len(o.recent) == maxOffers {
		o.older, o.recent = o.recent, map[[sha256.Size]byte]struct{}{}
	}
	o.recent[key] = struct{}{}
}

func (o *offers) has(kind offerKind, text string) bool {
	key := sha256.Sum256([]byte(string(kind) + text))
	o.mu.Lock()
	defer o.mu.Unlock()
	_, recent := o.recent[key]
	_, older := o.older[key]
	return recent || older
}

func (o *offers) hasURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && o.has(link, canonical(u))
}

// canonical spells a URL so that it survives the re-encoding that clients do.
func canonical(u *url.URL) string {
	t, _ := targetOf(u)
	text := t.scheme + "://" + t.address() + "/" + strings.TrimPrefix(u.Path, "/")
	if query, err := url.QueryUnescape(u.RawQuery); err != nil {
		return text + "?" + u.RawQuery
	} else if query != "" {
		return text + "?" + query
	}
	return text
}

func (o *offers) addLink(base *url.URL, ref string) *url.URL {
	u, err := base.Parse(ref)
	if err != nil || ref == "" {
		return nil
	}
	o.add(link, canonical(u))
	return u
}

// learning is send, and notes what the head of each response offers.
func (o *offers) learning(send roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		resp, err := send(req)
		if err == nil {
			o.learn(req, resp)
		}
		return resp, err
	}
}

func (o *offers) learn(req *http.Request, resp *http.Response) {
	o.addLink(req.URL, resp.Header.Get("Location"))
	for _, links := range resp.Header["Link"] { // the next page of a listing
		for _, rest := range strings.Split(links, "<")[1:] {
			ref, _, _ := strings.Cut(rest, ">")
			o.addLink(req.URL, ref)
		}
	}
	for _, line := range resp.Header["Set-Cookie"] {
		pair, _, _ := strings.Cut(line, ";")
		o.add(cookie, strings.TrimSpace(pair))
	}
	if repo, ok := strings.CutSuffix(canonical(req.URL), reads.RefsPath); ok && reads.AdvertisesRefs(resp) {
		o.add(repository, repo)
	}
}

// learnBatch sends an LFS batch request, and notes the downloads that its answer offers.
func (o *offers) learnBatch(req *http.Request, send roundTripper) (*http.Response, error) {
	req.Header.Del("Accept-Encoding")
	resp, err := send(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBatch))
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	for _, download := range reads.Downloads(body) {
		if u := o.addLink(req.URL, download.Href); u != nil {
			t, _ := targetOf(u)
			for name, value := range download.Header {
				o.add(header, t.host+" "+http.CanonicalHeaderKey(name)+": "+value)
			}
		}
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), resp.Body), resp.Body}
	return resp, nil
}
