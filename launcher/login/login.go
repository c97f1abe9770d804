// Package login keeps an agent's own credentials out of the sandbox that it shares with its commands.
// The sandbox gets placeholders, and the proxy swaps them, in both directions when a login is made or renewed.
//
// It trusts the user's stored login and the login server's answers, and nothing in a request.
package login

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"guard/launcher/run"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// Config is the user's own set-up of an agent.
type Config struct {
	// Dir is the config folder of the plain agent.
	Dir string
	// API is the base URL of the model's API, and Others are more URLs that may be sent Keys.
	API    string
	Others []string
	// Keys are the variables that hold a credential, with their values.
	Keys presets.Env
	// Account is the id of the account that the user last logged in to, if any.
	Account string
	// Helper is set if a key comes from elsewhere, and guard then cannot tell it from another.
	Helper bool
}

// Inside is what the sandbox gets in its place.
type Inside struct {
	Keys presets.Env
	// File is where the agent looks for its login, in its config folder. Credentials is the content, or nil.
	File        string
	Credentials []byte
	// API is set if it differs from the user's.
	API string
}

// service is what differs between the agents' logins. A login is in the terms of object.go.
type service struct {
	// name is for people, and program is the agent's command.
	name, program string
	file          string
	tokenPath     string
	tokenHosts    []string
	// renewalLocks and writeLock are in the config folder.
	renewalLocks func(dir string) []string
	writeLock    string

	// unpack returns a copy of the login in all that the agent stores, and pack puts one back.
	unpack func(stored object) object
	pack   func(stored, login object)
	// prefix is the start of a token's placeholder, by which the agent takes it for a token. It is never empty.
	prefix func(key, token string) string
	// identify returns the login that a first grant begins, with its account.
	identify func(issued object) object
	// scope is one that a new login must have, if any. With another, the agent would go on to make an API key.
	scope string
}

func ownLock(dir string) []string { return []string{filepath.Join(dir, ".guard-renewal.lock")} }

// start has the proxy swap a login that is sent to the API, unless the policy says RealLogin. Even then a renewal
// passes through here, since it ends the old tokens, and the plain agent needs the new ones.
// copyOf returns the sandbox's copy of what is stored, given the login with its placeholders.
func (s *service) start(r *run.Run, c Config, store Store, copyOf func(stored, login object) object) (*keeper, Inside, error) {
	k := &keeper{service: s, store: store, dir: c.Dir, swapping: !r.Policy.RealLogin, account: c.Account, conceal: r.Web.Conceal, warn: r.SayAtExit}
	// A store that the sandbox can empty or redirect is no proof that there was no login.
	k.loggedIn = len(c.Keys) > 0 || c.Helper || outside.Of(r).Tamperable(filepath.Join(c.Dir, s.file))
	r.Defer(k.finish)
	inside := Inside{File: s.file}
	api, err := url.Parse(strings.TrimSpace(c.API))
	if err != nil {
		return nil, inside, err
	} else if k.swapping && (api.Scheme != "https" || presets.IsLoopback(api.Hostname())) {
		inside.API = r.Web.Relay(api)
	}
	if stored, err := k.read(); err != nil {
		r.Say("cannot read your %s login, so this run starts without it: %v", s.name, err)
	} else if shown := copyOf(stored, k.standIns(s.unpack(stored))); len(shown) > 0 {
		if inside.Credentials, err = json.Marshal(shown); err != nil {
			return nil, inside, err
		}
	}
	r.Web.Intercept(k.tokenEndpoint, s.tokenHosts...)
	r.Web.Intercept(k.authorize, hostOf(c.API))
	return k, inside, nil
}

func (s *service) askTheUser() string {
	return "Ask the user to do this with plain `" + s.program + "`, in another terminal."
}

// hostOf returns a URL's host as a pattern. That of a wrong one matches nothing.
func hostOf(text string) string {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return ""
	}
	pattern, _ := presets.HostPattern(presets.PatternFor(u.Hostname(), presets.PortOf(u)))
	return pattern
}

type sender = func(*http.Request) (*http.Response, error)
