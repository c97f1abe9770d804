package login

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
)

type memoryStore struct {
	data string
	full bool
}

func (m *memoryStore) Read() ([]byte, error) { return []byte(m.data), nil }

func (m *memoryStore) Write(data []byte) error {
	if m.full {
		return errors.New("no space")
	}
	m.data = string(data)
	return nil
}

const oldLogin = `{"claudeAiOauth": {"accessToken": "access-0", "refreshToken": "refresh-0", "scopes": ["a", "b"]}}`

// renewWith asks for a renewal as a client that has already hung up, and returns what the server was sent.
func renewWith(t *testing.T, store Store) (k *keeper, sent string, err error) {
	k = &keeper{service: claude(), store: store, dir: filepath.Join(t.TempDir(), "claude"), swapping: true, conceal: func(_, _ string) {}, warn: t.Errorf}
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "https://platform.claude.com"+k.tokenPath,
		strings.NewReader(`{"grant_type": "refresh_token", "refresh_token": "someone-elses", "scope": "a", "expires_in": 1}`))
	resp, err := k.tokenEndpoint(req, func(out *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(out.Body)
		sent = string(body)
		return respond(out, http.StatusOK, []byte(`{"access_token": "access-1", "refresh_token": "refresh-1", "id_token": "id-1"}`)), out.Context().Err()
	})
	if err == nil {
		if body, _ := io.ReadAll(resp.Body); strings.Contains(string(body), `-1"`) {
			t.Errorf("the sandbox got %s", body)
		}
	}
	return k, sent, err
}

func TestARenewalIsTheUsersAndOutlivesItsClient(t *testing.T) {
	store := &memoryStore{data: "\ufeff" + oldLogin + "\r\n"}
	_, sent, err := renewWith(t, store)
	if want := `{"grant_type":"refresh_token","refresh_token":"refresh-0","scope":"a b"}`; err != nil || sent != want || !strings.Contains(store.data, "refresh-1") {
		t.Errorf("sent %s and stored %s, with the error %v", sent, store.data, err)
	}
}

func TestAStoreThatFails(t *testing.T) {
	damaged := &memoryStore{data: oldLogin[:40]}
	if _, sent, err := renewWith(t, damaged); err == nil || sent != "" || damaged.data != oldLogin[:40] {
		t.Errorf("with a damaged store, sent %q and stored %s", sent, damaged.data)
	}

	full := &memoryStore{data: oldLogin, full: true}
	k, _, err := renewWith(t, full)
	guardtest.Check(t, err)
	if stored, _ := k.read(); k.unpack(stored).text(accessKey) != "access-1" {
		t.Errorf("the run went on with %s", stored[loginKey])
	}
	full.full = false
	if guardtest.Check(t, k.finish()); !strings.Contains(full.data, "refresh-1") {
		t.Errorf("at exit the store holds %s", full.data)
	}
}

func TestLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	guardtest.Check(t, os.Mkdir(path, 0o700))
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := lock(ended, path); err == nil {
		t.Fatal("took a lock that is held")
	}
	guardtest.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*staleAfter)))
	unlock, err := lock(ended, path)
	guardtest.Check(t, err)
	if unlock(); os.Mkdir(path, 0o700) != nil {
		t.Error("the lock stayed")
	}
}
