package proxy

import (
	"fmt"
	"net/http"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

func TestSmoke(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	n.Site("docs.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the manual") }))
	w := n.World(t)
	w.Confined("curl -sS https://docs.test/a").Succeeds().Says("the manual")
	w.Confined("curl -sS http://docs.test/a").Succeeds().Says("the manual")
	w.Confined("curl -sS -d x https://docs.test/a").Succeeds().Says("net.method", "guard allow --host docs.test")
	w.Confined("curl -sS -d x https://docs.test/a", "--host", "docs.test").Succeeds().Says("the manual")
}
