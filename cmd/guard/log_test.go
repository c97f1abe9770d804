package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/journal"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

func TestLog(t *testing.T) {
	w := guardtest.New(t)
	w.Guard("log").Succeeds().Says("Nothing was refused")
	list := func(args ...string) (entries []journal.Entry) {
		guardtest.Check(t, json.Unmarshal([]byte(w.Guard(append([]string{"log", "--json"}, args...)...).Succeeds().Stdout), &entries))
		return entries
	}
	if entries := list(); entries == nil || len(entries) > 0 {
		t.Errorf("want an empty array, got %v", entries)
	}

	state := w.Policy().Dirs.ProjectState
	for i := range 40 {
		guardtest.Check(t, journal.Append(state, journal.Entry{Run: "first", Kind: journal.Saved, Subject: fmt.Sprintf("file-%02d", i)}, strings.Clone))
	}
	for range 3 {
		guardtest.Check(t, journal.Append(state, journal.Entry{
			Run: "second", Kind: journal.Refused, Rule: "net.method", Subject: "POST \x1b[2J", Reason: "it sends", Next: "guard allow --host a.test",
		}, strings.Clone))
	}
	out := w.Guard("log").Succeeds().Says(`POST \x1b[2J  (3 times)`, "net.method: it sends", "→ guard allow --host a.test", "file-11", "--all").Stdout
	if strings.Contains(out, "file-10") || strings.Index(out, "file-39") > strings.Index(out, "POST") {
		t.Errorf("want the latest 30, oldest first:\n%s", out)
	}
	w.Guard("log", "--all").Says("file-00")
	if all, last, two := list(), list("--last"), list("-n", "2"); len(all) != 43 || all[0].Run != "second" || len(last) != 3 || len(two) != 2 {
		t.Errorf("got %d entries, %d of the last run and %d for -n 2", len(all), len(last), len(two))
	}
	w.Guard("log", "-n", "-1").Exits(2)
	w.Confined(guardtest.Guard(t) + " log").Exits(1).Says("only outside")
}
