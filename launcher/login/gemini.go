package login

import (
	"net/http"
	"path/filepath"
	"strings"

	"guard/launcher/run"
)

func gemini() *service {
	names := map[string]string{accessKey: "access_token", refreshKey: "refresh_token", idKey: "id_token", expiryKey: "expiry_date"}
	identify := func(tokens object) object {
		login := object{}
		set(login, accountKey, claims(tokens.text("id_token")).text("sub"))
		return login
	}
	return &service{
		name: "Gemini CLI", program: "gemini", file: "oauth_creds.json", tokenPath: "/token", tokenHosts: []string{"oauth2.googleapis.com"},
		renewalLocks: ownLock, writeLock: ".guard-write.lock", prefix: unsigned, identify: identify,
		unpack: func(stored object) object {
			login := identify(stored)
			for key, name := range names {
				login.copy(key, stored, name)
			}
			set(login, scopesKey, strings.Fields(stored.text("scope")))
			return login
		},
		pack: func(stored, login object) {
			for key, name := range names {
				stored.copy(name, login, key)
			}
			set(stored, "scope", strings.Join(get[[]string](login, scopesKey), " "))
			set(stored, "token_type", "Bearer")
		},
	}
}

// StartGemini keeps a Google login outside.
func StartGemini(r *run.Run, c Config) (Inside, error) {
	s := gemini()
	k, inside, err := s.start(r, c, fileStore(filepath.Join(c.Dir, s.file)), func(_, login object) object {
		shown := object{}
		if login.text(accessKey) != "" || login.text(refreshKey) != "" {
			s.pack(shown, login)
		}
		return shown
	})
	// The token is good for all of Google Cloud, so beside the API it goes only where Gemini CLI checks it.
	r.Web.Intercept(func(req *http.Request, next sender) (*http.Response, error) {
		if req.URL.Path == "/tokeninfo" || req.URL.Path == "/oauth2/v2/userinfo" {
			return k.authorize(req, next)
		}
		return next(req)
	}, "oauth2.googleapis.com", "www.googleapis.com")
	return inside, err
}
