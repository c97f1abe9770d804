package remote

import (
	"os"
	"strings"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/presets"
)

func TestShortenedLogKeepsRunsThatAreStillGoing(t *testing.T) {
	policy := &presets.Policy{Dirs: presets.Dirs{State: t.TempDir()}}
	guardtest.Check(t, os.MkdirAll(policy.Dirs.Runs()+"/long", 0o700))
	guardtest.Check(t, logStart(policy, event{Run: "long", Writable: []string{"/code"}}))
	for range 30 {
		guardtest.Check(t, logStart(policy, event{Run: "short", Writable: []string{"/" + strings.Repeat("x", maxLog/20)}}))
		guardtest.Check(t, logEnd(policy, "short", nil))
	}
	if info, err := os.Stat(logFile(policy)); err != nil || info.Size() >= maxLog {
		t.Errorf("the log was not shortened: %v, %v", info, err)
	}
	for gitDir, want := range map[string]bool{"/code/app/.git": true, "/other/.git": false} {
		if got, err := writtenInside(policy, gitDir, time.Now(), false); err != nil || got != want {
			t.Errorf("%s: got %v, %v", gitDir, got, err)
		}
	}
}
