package wrapper

import (
	"strings"
	"testing"
	"time"

	"guard/presets"
)

func TestSpells(t *testing.T) {
	for entry, c := range map[string]struct{ yes, no string }{
		"--all":    {"--all --all=1 --al -all -all=1", "all --allow --all-of -- - -l -a --=x"},
		"-f":       {"-f -xf -fx -f=1 --f -f/path", "f --force -x -x=f -x/f"},
		"--to=all": {"--to=all --to --t=all", "--to=me all"},
		"delete":   {"delete", "--delete deleted"},
	} {
		for want, args := range map[bool]string{true: c.yes, false: c.no} {
			for arg := range strings.FieldsSeq(args) {
				if spells(arg, entry) != want {
					t.Errorf("spells(%q, %q) is not %v", arg, entry, want)
				}
			}
		}
	}
}

func TestOverrides(t *testing.T) {
	for _, c := range []struct{ fixed, args, want string }{
		{"--dry-run", "hello --dry-run --draft", ""},
		{"--dry-run", "--dry-run=false", "--dry-run=false"},
		{"--dry-run", "--dry-run false", "--dry-run"},
		{"--dry-run", "--no-dry", "--no-dry"},
		{"--no-send", "--send", "--send"},
		{"--channel test", "--channel general", "--channel"},
		{"--channel=test", "--channel general", "--channel"},
		{"DRY=1", "DRY=0", "DRY=0"},
	} {
		if got := overrides(strings.Fields(c.args), strings.Fields(c.fixed)); got != c.want {
			t.Errorf("%q after %q: got %q, want %q", c.args, c.fixed, got, c.want)
		}
	}
}

func TestLimitsRunOut(t *testing.T) {
	start, two := time.Unix(1e9, 0), 2
	h := history{Times: []time.Time{start, start.Add(50 * time.Minute)}}
	c := call{Wrapper: presets.Wrapper{MaxPerHour: &two, MinInterval: presets.Duration(20 * time.Minute)}}
	for minutes, want := range map[time.Duration]string{59: "wrapper.max-per-hour", 60: "wrapper.min-interval", 70: ""} {
		if got := ruleOf(h.allows(c, start.Add(minutes*time.Minute))); got != want {
			t.Errorf("after %d minutes: got %q, want %q", minutes, got, want)
		}
	}
}
