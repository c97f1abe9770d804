package guardtest

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestIsolate(t *testing.T) {
	n := Isolate(t)
	if n == nil {
		return
	}
	n.Site("docs.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the manual") }))
	w := n.World(t)
	w.Sh("curl -sS https://docs.test/a").Succeeds().Says("the manual")
	n.Name("docs.test", PrivateAddr)
	w.Sh("curl -sS -d x http://docs.test/b").Succeeds().Says("the manual")
	if got := n.Requests(); !slices.Equal(got, []string{"GET docs.test/a", "POST docs.test/b"}) {
		t.Errorf("the site saw %q", got)
	}
	if !slices.Contains(n.Lookups(), "docs.test") {
		t.Errorf("the name server saw %q", n.Lookups())
	}
}
