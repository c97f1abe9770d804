package standin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/held"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// world starts a parallel test.
func world(t *testing.T) *guardtest.World {
	t.Parallel()
	return guardtest.New(t)
}

// withOrigin gives the project a local remote that the sandbox cannot see, and a colleague's clone of it in ~/peer.
func withOrigin(w *guardtest.World) *guardtest.World {
	w.T.Helper()
	w.Repo().Sh(`git init -q --bare ~/origin.git && git remote add origin ~/origin.git && git push -qu origin main && git clone -q ~/origin.git ~/peer`).Succeeds()
	return w
}

const commit = "echo $$ >> work.txt && git add work.txt && git commit -qm work"

// peerPushes adds a colleague's commit to the remote's main, and returns its id.
func peerPushes(w *guardtest.World) string {
	w.T.Helper()
	return out(w, "cd ~/peer && git pull -q && echo $$ >> peer.txt && git add . && git commit -qm peer && git push -q && git rev-parse HEAD")
}

func pushing(w *guardtest.World, script string, flags ...string) guardtest.Result {
	w.T.Helper()
	return w.Confined(script, append(flags, "--preset", "git-push")...)
}

func out(w *guardtest.World, script string) string {
	w.T.Helper()
	return strings.TrimSpace(w.Sh(script).Succeeds().Stdout)
}

func originRefs(w *guardtest.World) string { return out(w, "git -C ~/origin.git for-each-ref") }
func originMain(w *guardtest.World) string { return out(w, "git -C ~/origin.git rev-parse main") }

func heldItems(w *guardtest.World) []held.Item {
	w.T.Helper()
	var items []held.Item
	guardtest.Check(w.T, json.Unmarshal([]byte(w.Guard("approve", "--json").Succeeds().Stdout), &items))
	return items
}

// onlyHeld returns the id of the one item that waits.
func onlyHeld(w *guardtest.World) string {
	w.T.Helper()
	items := heldItems(w)
	if len(items) != 1 {
		w.T.Fatalf("want one held item, got %+v", items)
	}
	return items[0].ID
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func fails(t testing.TB, r guardtest.Result) guardtest.Result {
	t.Helper()
	if r.Code == 0 {
		t.Fatalf("want a failure, but %s", r)
	}
	return r
}
