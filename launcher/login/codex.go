package login

import (
	"cmp"
	"path/filepath"
	"time"

	"guard/launcher/run"
)

func codex() *service {
	names := map[string]string{accessKey: "access_token", refreshKey: "refresh_token", idKey: "id_token"}
	// A user may belong to several workspaces.
	workspace := func(idToken string) string {
		return get[object](claims(idToken), "https://api.openai.com/auth").text("chatgpt_account_id")
	}
	identify := func(tokens object) object {
		login, id := object{}, tokens.text("id_token")
		set(login, accountKey, claims(id).text("sub")+workspace(id))
		return login
	}
	return &service{
		name: "Codex", program: "codex", file: "auth.json", tokenPath: "/oauth/token", tokenHosts: []string{"auth.openai.com"},
		renewalLocks: ownLock, writeLock: ".guard-write.lock", prefix: unsigned, identify: identify,
		unpack: func(stored object) object {
			tokens := get[object](stored, "tokens")
			login := identify(tokens)
			for key, name := range names {
				login.copy(key, tokens, name)
			}
			set(login, expiryKey, 1000*get[int64](claims(login.text(accessKey)), "exp"))
			return login
		},
		pack: func(stored, login object) {
			tokens := get[object](stored, "tokens").only("account_id")
			for key, name := range names {
				tokens.copy(name, login, key)
			}
			if id := cmp.Or(tokens.text("account_id"), workspace(login.text(idKey))); id != "" {
				set(tokens, "account_id", id)
			}
			set(stored, "tokens", tokens)
			set(stored, "last_refresh", time.Now().UTC().Format(time.RFC3339))
		},
	}
}

// StartCodex keeps a ChatGPT login outside, and a stored key. Others are the URLs for the key, and for the account.
func StartCodex(r *run.Run, c Config) (Inside, error) {
	s, keyed := codex(), false
	k, inside, err := s.start(r, c, fileStore(filepath.Join(c.Dir, s.file)), func(stored, login object) object {
		const keyName = "OPENAI_API_KEY"
		shown := object{}
		if login.text(accessKey) != "" {
			shown = stored.only("tokens")
			s.pack(shown, login)
		}
		if key := stored.text(keyName); key != "" && r.Policy.RealLogin {
			set(shown, keyName, key)
		} else if key != "" {
			set(shown, keyName, r.Web.Secret("Codex's stored key", key, hostOf(c.Others[0])))
		}
		if keyed = shown[keyName] != nil; len(shown) > 0 {
			shown.copy("auth_mode", stored, "auth_mode")
			shown.copy("last_refresh", stored, "last_refresh")
		}
		return shown
	})
	if err == nil {
		k.loggedIn = k.loggedIn || keyed
		r.Web.Intercept(k.authorize, hostOf(c.Others[1]))
	}
	return inside, err
}
