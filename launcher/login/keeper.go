package login

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"guard/launcher/proxy/swap"
	"guard/presets"
)

const (
	// rereadAfter spares the keychain a call for each request of a burst.
	rereadAfter = 2 * time.Second
	saveTimeout = 10 * time.Second
)

// keeper holds a subscription's login for one run. The store is the truth, since other runs and the plain agent renew it too.
type keeper struct {
	*service
	store    Store
	dir      string
	swapping bool
	conceal  func(name, value string)
	warn     func(format string, args ...any)

	mu sync.Mutex
	// loggedIn is set once the run has had any credential, and so an agent that could act.
	loggedIn bool
	account  string
	latest   object
	readAt   time.Time
	// unsaved is a login that the store would not take. It stands in for the one whose refresh token is replaced.
	unsaved  object
	replaced string
}

// standIn names a placeholder after its token. So any run can tell from one whether the login has been renewed since.
func (k *keeper) standIn(key, token string) string {
	if !k.swapping || token == "" {
		return token
	}
	return k.prefix(key, token) + swap.Placeholder(token)
}

// standIns puts a placeholder in place of each token of a login.
func (k *keeper) standIns(login object) object {
	for key := range login {
		if strings.HasSuffix(key, "Token") {
			set(login, key, k.standIn(key, login.text(key)))
		}
	}
	return login
}

// isStandIn tells the placeholder of a login, by its prefix, from that of a key.
func isStandIn(token string) bool {
	at := len(token) - len(swap.Placeholder(""))
	return at > 0 && swap.IsPlaceholder(token[at:])
}

func (k *keeper) read() (object, error) {
	var stored object
	data, err := k.store.Read()
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if len(data) > 0 && json.Unmarshal(data, &stored) != nil {
		return nil, errors.New("the stored credentials are not a JSON object")
	} else if stored == nil {
		stored = object{}
	}
	if k.unsaved != nil && k.unpack(stored).text(refreshKey) == k.replaced {
		k.pack(stored, k.unsaved)
	} else {
		k.unsaved = nil
	}
	k.remember(k.unpack(stored))
	return stored, nil
}

func (k *keeper) remember(login object) {
	for _, key := range []string{accessKey, refreshKey, idKey} {
		if token := login.text(key); token != k.latest.text(key) {
			k.conceal("your "+k.name+" login", token)
		}
	}
	k.latest, k.readAt = login, time.Now()
	k.loggedIn = k.loggedIn || login.text(accessKey)+login.text(refreshKey) != ""
	k.account = cmp.Or(login.text(accountKey), k.account)
}

// keep makes login the stored one, in place of that with the refresh token old. Failing that, this run goes on with it.
func (k *keeper) keep(login object, old string) {
	if k.unsaved == nil {
		k.replaced = old
	}
	k.unsaved = login
	k.remember(login)
	_ = k.save() // finish tries again, and reports
}

// save changes nothing but the login, and not even that if someone has logged in or out meanwhile.
func (k *keeper) save() error {
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	// A lock that was left behind must not cost the user the only copy of the new tokens.
	if unlock, err := lock(ctx, filepath.Join(k.dir, k.writeLock)); err == nil {
		defer unlock()
	}
	stored, err := k.read()
	if err != nil || k.unsaved == nil {
		return err
	}
	data, err := json.Marshal(stored)
	if err == nil {
		err = k.store.Write(data)
	}
	if err == nil {
		k.unsaved = nil
	}
	return err
}

// finish waits for a renewal that is under way.
func (k *keeper) finish() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unsaved != nil {
		if err := k.save(); err != nil {
			k.warn("could not store your renewed %s login, so `%s` may ask you to log in: %v", k.name, k.program, err)
		}
	}
	return nil
}

// authorize puts the newest access token in place of any of its placeholders.
func (k *keeper) authorize(req *http.Request, next sender) (*http.Response, error) {
	placeholder := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	if !isStandIn(placeholder) {
		return next(req)
	}
	return swap.Send(req, next, placeholder, func() (string, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		var err error
		if time.Since(k.readAt) > rereadAfter || placeholder != k.standIn(accessKey, k.latest.text(accessKey)) {
			_, err = k.read()
		}
		if token := k.latest.text(accessKey); token != "" {
			return token, nil
		} else if err != nil {
			return "", fmt.Errorf("cannot read your login: %w", err)
		}
		return "", &presets.Refusal{Rule: "login.none", Reason: "the user has logged out of " + k.name, Next: "Log in again."}
	})
}
