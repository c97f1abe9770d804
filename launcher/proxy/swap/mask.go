package swap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Masked sends a request, and overwrites each secret in the response with as many stars, in case the server echoes one.
func Masked(req *http.Request, send func(*http.Request) (*http.Response, error), secrets ...string) (*http.Response, error) {
	secrets = slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return !Distinct(s) })
	if req.Method == http.MethodTrace {
		return nil, errors.New("TRACE would echo the secret")
	}
	// Only an encoding that can be searched is asked for.
	unzip := strings.Contains(req.Header.Get("Accept-Encoding"), "gzip") && req.Header["Range"] == nil
	if req.Header.Set("Accept-Encoding", "identity"); unzip {
		req.Header.Set("Accept-Encoding", "gzip")
	}
	resp, err := send(req)
	if err != nil {
		return nil, err
	}
	maskHeader(resp.Header, secrets)
	if resp.StatusCode == http.StatusSwitchingProtocols || resp.Body == http.NoBody {
		return resp, nil
	}
	body := &masker{resp: resp, from: resp.Body, Closer: resp.Body, secrets: secrets}
	if unzip && resp.Header.Get("Content-Encoding") == "gzip" {
		if body.from, err = gzip.NewReader(resp.Body); err != nil {
			return nil, errors.Join(err, resp.Body.Close())
		}
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.ContentLength = -1
	}
	resp.Body = body
	return resp, nil
}

func maskHeader(header http.Header, secrets []string) {
	for _, values := range header {
		for i := range values {
			for _, secret := range secrets {
				values[i] = strings.ReplaceAll(values[i], secret, strings.Repeat("*", len(secret)))
			}
		}
	}
}

// masker holds back only an ending that could begin a secret, so a stream of events is not delayed.
type masker struct {
	io.Closer
	resp    *http.Response
	from    io.Reader
	secrets []string

	buffer  []byte
	pending []byte // read and masked
	safe    int    // how much of pending can be no part of a secret
	err     error
}

func (m *masker) Read(b []byte) (int, error) {
	for m.safe == 0 && m.err == nil && len(b) > 0 {
		var n int
		n, m.err = m.from.Read(b)
		m.buffer = append(append(m.buffer[:0], m.pending...), b[:n]...)
		m.pending = m.buffer
		m.mask()
	}
	n := copy(b, m.pending[:m.safe])
	if m.pending, m.safe = m.pending[n:], m.safe-n; m.safe > 0 {
		return n, nil
	}
	return n, m.err
}

func (m *masker) mask() {
	m.safe = len(m.pending)
	for _, text := range m.secrets {
		secret := []byte(text)
		for rest := m.pending; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			rest = rest[at+copy(rest[at:], bytes.Repeat([]byte("*"), len(secret))):]
		}
		for at := max(0, len(m.pending)-len(secret)+1); at < m.safe && m.err != io.EOF; at++ { //nolint:errorlint // Read returns it bare
			if bytes.HasPrefix(secret, m.pending[at:]) {
				m.safe = at
			}
		}
	}
	if m.err != nil {
		maskHeader(m.resp.Trailer, m.secrets)
	}
}
