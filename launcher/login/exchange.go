package login

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"guard/launcher/proxy/swap"
	"guard/presets"
)

const (
	maxBody = 64 << 10
	// exchangeTimeout is the longest that a renewal delays the end of a run.
	exchangeTimeout = 30 * time.Second
	// earlyBy is how long before its expiry an agent renews a token.
	earlyBy = 5 * time.Minute
)

// tokenEndpoint answers the requests that make, renew or end a login.
func (k *keeper) tokenEndpoint(req *http.Request, next sender) (*http.Response, error) {
	if path := route(req); !strings.HasPrefix(path+"/", k.tokenPath+"/") && !strings.HasSuffix(path, "/revoke") || req.Method != http.MethodPost {
		return next(req)
	}
	asked := readBody(req)
	var grant func(*http.Request, sender, object, object) (*http.Response, error)
	switch kind := asked.text("grant_type"); {
	case req.URL.Path == k.tokenPath && kind == "refresh_token":
		grant = k.renew
	case req.URL.Path == k.tokenPath && kind == "authorization_code" && asked["expires_in"] == nil:
		grant = k.logIn
	default:
		return nil, &presets.Refusal{Rule: "login.change", Reason: "a run can make or renew the login, but not end it or make other tokens", Next: k.askTheUser()}
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return nil, err
	}
	// A refresh token works once, so only one program at a time may use it.
	unlock, err := lock(req.Context(), k.renewalLocks(k.dir)...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := k.read()
	if err != nil {
		return nil, err
	}
	return grant(req, next, asked, k.unpack(stored))
}

const formType = "application/x-www-form-urlencoded"

func isForm(req *http.Request) bool {
	return strings.HasPrefix(req.Header.Get("Content-Type"), formType)
}

// readBody returns the fields of a form or a JSON object. One that is malformed has no grant_type.
func readBody(req *http.Request) object {
	asked := object{}
	if req.Body == nil {
		return asked
	}
	data, _ := io.ReadAll(io.LimitReader(req.Body, maxBody))
	if !isForm(req) {
		_ = json.Unmarshal(data, &asked)
		return asked
	}
	form, _ := url.ParseQuery(string(data))
	for name := range form {
		set(asked, name, form.Get(name))
	}
	return asked
}

// writeBody puts fields in the form that a request had, and returns its type too.
func writeBody(req *http.Request, asked object) (body []byte, kind string, err error) {
	if !isForm(req) {
		body, err = json.Marshal(asked)
		return body, "application/json", err
	}
	form := url.Values{}
	for name := range asked {
		form.Set(name, asked.text(name))
	}
	return []byte(form.Encode()), formType, nil
}

func (k *keeper) renew(req *http.Request, next sender, asked, login object) (*http.Response, error) {
	token := login.text(refreshKey)
	if token == "" {
		return answer(req, http.StatusBadRequest, object{"error": []byte(`"invalid_grant"`)})
	}
	renewed := asked.text("refresh_token") != k.standIn(refreshKey, token)
	if renewed && time.Until(time.UnixMilli(get[int64](login, expiryKey))) > earlyBy {
		return k.grant(req, login, object{})
	}
	asked = asked.only("grant_type", "client_id", "client_secret", "scope")
	set(asked, "refresh_token", token)
	if scopes := strings.Fields(asked.text("scope")); len(scopes) > 0 { // the sandbox must not narrow the user's login
		for _, scope := range get[[]string](login, scopesKey) {
			if !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
		set(asked, "scope", strings.Join(scopes, " "))
	}
	issued, failure, err := exchange(req, next, asked, token)
	if issued == nil {
		return failure, err
	}
	k.keep(update(login, issued), token)
	return k.grant(req, login, issued)
}

// logIn accepts a first login, or a new one to the same account. Any other could be the sandbox's choice, and not the user's.
func (k *keeper) logIn(req *http.Request, next sender, asked, old object) (*http.Response, error) {
	issued, failure, err := exchange(req, next, asked)
	if issued == nil {
		return failure, err
	}
	login := k.identify(issued)
	if account := login.text(accountKey); k.loggedIn && (account == "" || account != k.account) {
		return nil, &presets.Refusal{Rule: "login.foreign", Reason: "it logs in to another account than the one in use", Next: k.askTheUser()}
	} else if k.scope != "" && !slices.Contains(strings.Fields(issued.text("scope")), k.scope) {
		return nil, &presets.Refusal{Rule: "login.new-key", Reason: "a Console login would put a real API key into the sandbox", Next: k.askTheUser()}
	}
	k.keep(update(login, issued), old.text(refreshKey))
	return k.grant(req, login, issued)
}

// exchange returns the tokens that the server issued, or else its answer or an error.
// It outlives the request: once the server has acted, its answer is the only copy of the login.
func exchange(req *http.Request, next sender, asked object, secrets ...string) (issued object, failure *http.Response, err error) {
	body, kind, err := writeBody(req, asked)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), exchangeTimeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, req.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	out.Header = req.Header.Clone()
	out.Header.Set("Content-Type", kind)
	for _, name := range []string{"Accept-Encoding", "Content-Encoding", "Range", "Expect"} {
		out.Header.Del(name)
	}
	resp, err := next(out)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxBody)); err != nil {
		return nil, nil, err
	} else if resp.StatusCode != http.StatusOK {
		failure, err = swap.Masked(out, func(*http.Request) (*http.Response, error) { return respond(req, resp.StatusCode, body), nil }, secrets...)
		return nil, failure, err
	} else if json.Unmarshal(body, &issued) != nil || issued.text("access_token") == "" {
		return nil, nil, errors.New("the answer holds no token")
	}
	return issued, nil, nil
}

// update changes a stored login as the agent would.
func update(login, issued object) object {
	set(login, accessKey, issued.text("access_token"))
	for from, to := range map[string]string{"refresh_token": refreshKey, "id_token": idKey} {
		if token := issued.text(from); token != "" {
			set(login, to, token)
		}
	}
	for from, to := range map[string]string{"expires_in": expiryKey, "refresh_token_expires_in": "refreshTokenExpiresAt"} {
		if seconds := get[float64](issued, from); seconds > 0 {
			set(login, to, time.Now().UnixMilli()+int64(seconds*1000))
		}
	}
	if scopes := strings.Fields(issued.text("scope")); len(scopes) > 0 {
		set(login, scopesKey, scopes)
	}
	return login
}

// grant answers as the server would, with placeholders. Fields that it does not know stay behind, since one may be a token.
func (k *keeper) grant(req *http.Request, login, issued object) (*http.Response, error) {
	body := issued.only("refresh_token_expires_in", "account", "organization")
	set(body, "token_type", "Bearer")
	set(body, "access_token", k.standIn(accessKey, login.text(accessKey)))
	set(body, "refresh_token", k.standIn(refreshKey, login.text(refreshKey)))
	if token := login.text(idKey); token != "" {
		set(body, "id_token", k.standIn(idKey, token))
	}
	set(body, "expires_in", max(0, get[int64](login, expiryKey)-time.Now().UnixMilli())/1000)
	set(body, "scope", strings.Join(get[[]string](login, scopesKey), " "))
	return answer(req, http.StatusOK, body)
}

func answer(req *http.Request, status int, body object) (*http.Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return respond(req, status, data), nil
}

func respond(req *http.Request, status int, body []byte) *http.Response {
	return &http.Response{
		Request: req, StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
