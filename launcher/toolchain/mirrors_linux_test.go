package toolchain

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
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

func TestTokenInAMirrorsPathReachesOnlyItsPlace(t *testing.T) {
	const key = "q8Zr41LmT0x7Vb2N"
	w := guardtest.New(t)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, ok := strings.CutPrefix(r.URL.Path, "/"+key+"/corp/"); ok {
			_, _ = w.Write([]byte("http://" + r.Host + "/" + key + "/corp/next-" + rest))
		} else {
			http.Error(w, strings.ToUpper(r.URL.Path), http.StatusNotFound)
		}
	}))
	defer mirror.Close()
	w.Env["PIP_INDEX_URL"] = mirror.URL + "/" + key + "/corp"
	w.Env["NPM_CONFIG_USERCONFIG"] = w.Write("~/npmrc", "registry="+w.Env["PIP_INDEX_URL"])
	const look = `set -f; env; cat "$NPM_CONFIG_USERCONFIG"; curl -sS "$(curl -sS $PIP_INDEX_URL/a)"; curl -sS $PIP_INDEX_URL/../../x/$(echo $PIP_INDEX_URL | cut -d/ -f4)`
	w.Sh(look).Says(key, strings.ToUpper(key), "next-next-a")
	if r := w.Confined(look).Says("next-next-a", "/X/GUARD-PLACEHOLDER-"); strings.Contains(strings.ToUpper(r.Stdout), strings.ToUpper(key)) {
		t.Errorf("the token got in: %s", r)
	}
	// A lock file that was made outside has the token, and must go on working.
	w.Confined("curl -fsS " + w.Env["PIP_INDEX_URL"] + "/a").Succeeds()
}

func TestPlanAddsWhatARunDoes(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/.npmrc", "registry=https://me:"+token+"@m.example")
	policy := w.Policy()
	if Plan(policy, w.Env, true); !presets.Has(policy.ReadHosts, "m.example:443") {
		t.Errorf("the hosts to read are %v", policy.ReadHosts)
	}
	w.Sh("test ! -e ~/.cache/guard").Succeeds()
}
