package wrapper

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/hint"
	"guard/internal/statefile"
	"guard/launcher/standin/outside"
)

// history is the calls of one wrapper that really ran, in any run and any project.
type history struct {
	// Times are those of the last hour, and always the latest one, oldest first.
	Times []time.Time
	// Digests stand for the arguments of each call under no-duplicates.
	Digests []string
}

// limitError is a call that one of the wrapper's keys stops.
type limitError struct {
	error
	key string
}

func (e limitError) Unwrap() error { return e.error }

func ruleOf(err error) string {
	if limit, ok := errors.AsType[limitError](err); ok {
		return "wrapper." + limit.key
	}
	return ""
}

func digest(words []string) string {
	sum := sha256.Sum256([]byte(outside.CommandLine(words...)))
	return hex.EncodeToString(sum[:12])
}

func (c call) historyFile(host outside.Host) string {
	// Two presets may use one name for different programs.
	name := strings.ToLower(c.Wrapper.Name) + "_" + digest(c.Wrapper.Run[:1]) + ".json"
	return filepath.Join(host.Policy.Dirs.State, "wrappers", name)
}

func (h history) repeats(c call) error {
	if !c.Wrapper.NoDuplicates || !slices.Contains(h.Digests, digest(c.argv())) {
		return nil
	}
	return limitError{hint.Errorf("It is done: do not send it again.", "%s has run with these arguments before, and allows no duplicates", c.Wrapper.Name), "no-duplicates"}
}

func (h history) allows(c call, now time.Time) error {
	if err := h.repeats(c); err != nil {
		return err
	}
	wait := func(until time.Time) string {
		return fmt.Sprintf("Try again in %s, or tell the user.", (until.Sub(now) + time.Second).Truncate(time.Second))
	}
	w, recent := c.Wrapper, h.lastHour(now)
	if w.MaxPerHour != nil && len(recent) >= *w.MaxPerHour {
		next := "Ask the user to run it."
		if *w.MaxPerHour > 0 {
			next = wait(recent[len(recent)-*w.MaxPerHour].Add(time.Hour))
		}
		return limitError{hint.Errorf(next, "%s allows %d calls an hour, and has had %d", w.Name, *w.MaxPerHour, len(recent)), "max-per-hour"}
	}
	if interval := time.Duration(w.MinInterval); interval > 0 && len(h.Times) > 0 {
		if until := h.Times[len(h.Times)-1].Add(interval); now.Before(until) {
			return limitError{hint.Errorf(wait(until), "%s needs %s between calls", w.Name, interval), "min-interval"}
		}
	}
	return nil
}

func (h history) lastHour(now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(h.Times), func(t time.Time) bool { return now.Sub(t) >= time.Hour })
}

func (c call) checkRepeat(host outside.Host) error {
	var h history
	if err := statefile.Load(c.historyFile(host), &h); err != nil {
		return err
	}
	return h.repeats(c)
}

// count calls start if the limits allow. The call is written down first, so that a crash cannot
// leave it uncounted, and taken back if the program does not start.
func (c call) count(host outside.Host, start func() error) error {
	file := c.historyFile(host)
	lock, err := statefile.Lock(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer lock.Close()
	var before history
	if err := statefile.Load(file, &before); err != nil {
		return err
	}
	now := time.Now()
	if err := before.allows(c, now); err != nil {
		return err
	}
	after := history{append(before.lastHour(now), now), before.Digests}
	if c.Wrapper.NoDuplicates {
		after.Digests = append(after.Digests, digest(c.argv()))
	}
	if err := statefile.Store(file, &after); err != nil {
		return err
	}
	if err := start(); err != nil {
		return errors.Join(fmt.Errorf("the wrapper %s did not start: %w", c.Wrapper.Name, err), statefile.Store(file, &before))
	}
	return nil
}
