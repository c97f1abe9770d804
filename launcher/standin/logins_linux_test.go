package standin_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestLoginInTheRepositorysConfigOpensNothingElse(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	const token = "plain4words8only"
	n.Site("forge.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); strings.Contains(user+password+r.Header.Get("Authorization"), token) {
			fmt.Fprint(rw, "private")
		} else {
			fmt.Fprint(rw, "public")
		}
	}))
	const byURL, byHeader = `curl -s "$(git config remote.origin.url)/../other"`, `curl -s -H "$(git config http.extraheader)" https://forge.test/other`
	for _, c := range []struct{ setUp, use string }{
		{"git remote add origin https://me:" + token + "@forge.test/app", byURL},
		{"git remote add origin https://" + token + "more:x-oauth-basic@forge.test/app", byURL},
		{"git remote add origin https://" + token + "more:x@forge.test/app", byURL},
		{"git config http.extraheader 'AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)) + "'", byHeader},
		{"git config include.path more; git config -f .git/more http.extraheader 'Authorization: Bearer " + token + "'", byHeader},
	} {
		w := n.World(t).Repo()
		w.Sh(c.setUp + "; " + strings.Replace(c.use, "-s", `-s --cacert "$SSL_CERT_FILE"`, 1)).Says("private")
		if r := w.Confined(c.use+"; curl -s https://forge.test/").Says("holds a login", "net.secret", "public"); strings.Contains(r.Stdout+r.Stderr, token) {
			t.Error(r)
		}
	}
	// A password too short to search for, and one that is sent only as a hash.
	n.Site("old.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "short" || strings.Contains(r.Header.Get("Authorization"), "response=") {
			fmt.Fprint(rw, "private")
			return
		}
		rw.Header().Set("WWW-Authenticate", `Digest realm="git", nonce="1"`)
		http.Error(rw, "who is it?", http.StatusUnauthorized)
	}))
	w := n.World(t).Repo()
	w.Sh("git remote add origin https://me:short@old.test/app").Succeeds()
	for _, use := range []string{byURL, byURL + " --digest"} {
		w.Sh(use).Says("private")
		w.Confined(use).Says("holds a login", "net.secret")
		w.Confined(use, "--host", "old.test").Says("private")
	}
	w.Confined("curl -s -u me:other https://old.test/").Says("who is it?")

	w = n.World(t).Repo()
	w.Sh("git remote add origin https://a-long-name-of-a-team@forge.test/app").Succeeds()
	same(t, "what is said of a mere name", w.Confined(byURL).Says("public").Stderr, "")
}
