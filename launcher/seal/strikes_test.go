package seal

import (
	"fmt"
	"testing"
	"time"

	"guard/presets/armed"
)

func TestWhatEndsARun(t *testing.T) {
	const never = 0
	same := func(int) (string, armed.Part) { return "a", armed.Part{Key: "hooks.Stop"} }
	newFile := func(i int) (string, armed.Part) { return fmt.Sprint(i), armed.Part{} }
	newKey := func(i int) (string, armed.Part) { return "a", armed.Part{Key: fmt.Sprint("alias.", i)} }
	husky := func(int) (string, armed.Part) { return "a", armed.Part{Key: "core.hookspath", Value: ".husky/_"} }
	for _, c := range []struct {
		name     string
		change   func(i int) (path string, part armed.Part)
		times    int
		every    time.Duration
		answered bool
		endsAt   int
	}{
		{"a burst of autosaves", same, 9, 1100 * time.Millisecond, false, never},
		{"saves by hand", same, 60, 4 * time.Second, false, never},
		{"saves that are approved", same, 200, 100 * time.Millisecond, true, never},
		{"a set-up script", newKey, 30, 50 * time.Millisecond, false, never},
		{"an archive full of settings", newFile, 500, time.Millisecond, false, never},
		{"a day of installs", husky, 500, time.Minute, false, never},
		{"a tight loop", same, 200, 50 * time.Millisecond, false, 5},
		{"a loop that sleeps", same, 200, time.Second, false, 10},
		{"a loop that sleeps longer", same, 200, 3 * time.Second, false, 20},
		{"a slow loop", same, 200, 30 * time.Second, false, 100},
		{"a loop over new files", newFile, 200, 50 * time.Millisecond, false, 100},
		{"a loop that poses as Husky", husky, 200, 50 * time.Millisecond, false, 100},
	} {
		s := strikes{waiting: func(string) bool { return !c.answered }, settings: map[[2]string][]strike{}}
		endsAt, start := never, time.Now()
		for i := 1; i <= c.times && endsAt == never; i++ {
			if path, part := c.change(i); s.add(notice{path: path, parts: []armed.Part{part}, id: "id"}, start.Add(time.Duration(i)*c.every)) {
				endsAt = i
			}
		}
		if endsAt != c.endsAt {
			t.Errorf("%s: ends at %d, want %d", c.name, endsAt, c.endsAt)
		}
	}
}
