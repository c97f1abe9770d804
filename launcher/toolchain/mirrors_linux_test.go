package toolchain

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"guard/internal/guardtest"
)

func TestMirrorOnLoopbackTakesNoUpload(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		var uploads atomic.Int32
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+token {
				w.WriteHeader(http.StatusUnauthorized)
			} else if r.Method != http.MethodGet {
				uploads.Add(1)
			}
		}))
		defer mirror.Close()
		w.Env["NPM_CONFIG_USERCONFIG"] = w.Write("~/npmrc", "registry="+mirror.URL+"\n"+strings.TrimPrefix(mirror.URL, "http:")+"/:_authToken="+token)
		curl := `curl -fsS -H "Authorization: Bearer $(sed -n 's/.*Token=//p' "$NPM_CONFIG_USERCONFIG")" ` + mirror.URL
		w.Sh(curl + " -X PUT -d data").Succeeds()
		w.Confined(curl).Succeeds()
		w.Confined(curl + " -X PUT -d data").Exits(22).Says("403")
		if uploads.Load() != 1 {
			t.Errorf("%d uploads, want only the one without guard", uploads.Load())
		}
	})
}
