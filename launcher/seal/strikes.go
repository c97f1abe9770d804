package seal

import (
	"slices"
	"strings"
	"time"
)

// Each change is armed for a moment, so a run that keeps making them must end. No kernel tells an ordinary process who
// wrote a file, so guard goes by what no person does: a person's save is held too, but they cannot keep up a program's pace.

// pace is a number of strikes within some time.
type pace struct {
	strikes int
	within  time.Duration
}

var (
	// oneSetting is for a setting that keeps coming back. An editor's autosave waits for a second without typing.
	oneSetting = [...]pace{{5, 3 * time.Second}, {10, 15 * time.Second}, {20, time.Minute}}
	// anyFile bounds the moments in which something was armed, whatever a program does to stay below the others.
	anyFile = pace{100, time.Hour}
)

type strike struct {
	id   string
	time time.Time
}

// strikes counts the recent changes that were taken out.
type strikes struct {
	// waiting reports whether a held change still waits. One that has had the user's answer does not count.
	waiting  func(id string) bool
	settings map[[2]string][]strike // by path and key
	moments  []strike
}

// add reports whether this one is too many.
func (s *strikes) add(n notice, now time.Time) (tooMany bool) {
	// All that one check takes out was armed in the same moment.
	if len(s.moments) == 0 || now.Sub(s.moments[len(s.moments)-1].time) >= settle {
		s.moments = s.counting(append(s.moments, strike{n.id, now}), now)
		tooMany = anyFile.reachedBy(s.moments, now)
	}
	// Husky sets its key again at each `npm install`.
	if len(n.parts) == 1 && n.parts[0].Key == "core.hookspath" && strings.Contains(n.parts[0].Value, ".husky") {
		return tooMany
	}
	keys := keysOf(n.parts)
	if len(keys) == 0 {
		keys = []string{""}
	}
	for _, key := range keys[:min(len(keys), 8)] { // a file can hold any number
		setting := [2]string{n.path, key}
		s.settings[setting] = s.counting(append(s.settings[setting], strike{n.id, now}), now)
		tooMany = tooMany || slices.ContainsFunc(oneSetting[:], func(p pace) bool { return p.reachedBy(s.settings[setting], now) })
	}
	return tooMany
}

func (s *strikes) counting(list []strike, now time.Time) []strike {
	return slices.DeleteFunc(list, func(old strike) bool {
		return now.Sub(old.time) > anyFile.within || old.id != "" && !s.waiting(old.id)
	})
}

func (p pace) reachedBy(list []strike, now time.Time) bool {
	return len(list) >= p.strikes && now.Sub(list[len(list)-p.strikes].time) <= p.within
}
