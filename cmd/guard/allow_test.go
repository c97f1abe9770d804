package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestTheLineOfARefusalOpensAPortInTheSameRun(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/bin/README", "")
	guardtest.Check(t, os.Symlink(guardtest.Guard(t), w.Path("~/bin/guard")))
	w.Env["PATH"] = w.Path("~/bin") + ":" + w.Env["PATH"]
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") }))
	defer service.Close()

	// Through the proxy, which names the line on every kind of host.
	fetch := `curl -s --noproxy '' -x "$HTTP_PROXY" ` + service.URL
	run := w.GuardCommand("run", "sh", "-c", fetch+" > draft; mv draft first; until [ -e allowed ]; do sleep 0.05; done; "+fetch+" > second")
	guardtest.Check(t, run.Start())
	guardtest.Eventually(t, "the port is refused", func() bool { return w.Read("first") != "" })
	line := regexp.MustCompile(`guard allow --port \d+`).FindString(w.Read("first"))
	if line == "" || strings.Contains(w.Read("first"), "served") {
		t.Fatalf("want a refusal with its line, got %q", w.Read("first"))
	}
	w.Sh(line + " && touch allowed").Succeeds().Says("takes effect now")
	guardtest.Check(t, run.Wait())
	if got := w.Read("second"); got != "served" {
		t.Errorf("after `%s`, got %q", line, got)
	}
}
