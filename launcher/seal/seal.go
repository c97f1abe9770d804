// Package seal keeps a run from leaving anything that git, an agent or an editor would run later.
//
// Where the host can make such a path read-only at no cost to ordinary work, Plan has it do so. The rest
// is noted at launch, watched during the run and checked at exit. A new part that runs is taken out
// and held for `guard approve`. Package armed says which files and parts those are.
//
// It trusts what was there at launch, what was committed outside a run, and what the user approved.
// It runs nothing, and never writes through a symlink.
package seal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/launcher/run"
)

// formatVersion is the "v" of each file that this release writes.
const formatVersion = 1

// source names the seal in the policy and the journal.
const source = "seal"

// Start notes what is there, and has it watched until the run ends.
func Start(r *run.Run) error {
	host := r.Box.Host()
	if !host.DeniesInside {
		dropLimitsOutside(r.Policy)
	}
	c := newChecker(newState(r.Policy, r.UserEnv, host), r.Folder)
	c.survey.Quick()
	if err := c.unshareAtLaunch(r.Say); err != nil {
		return errors.Join(err, c.close())
	}
	c.report, c.say = reporter(r), r.SayAtExit
	watching := make(chan func(), 1)
	r.Go(func() error {
		defer close(watching)
		if err := c.adoptAll(); err != nil {
			return hint.Errorf("Free some space, or point XDG_STATE_HOME at a writable folder.", "cannot note the files that run later: %w", err)
		}
		watching <- c.watch(r.End)
		return nil
	})
	r.Defer(func() error {
		stop, started := <-watching
		if !started {
			return c.close()
		}
		stop()
		if err := c.finish(); err != nil {
			return err
		}
		return os.Remove(statePath(r.Folder)) // if another part's clean-up is tried again, this check is not
	})
	return nil
}

// reporter tells the user and the agent of each change that is taken out, and ends a run that makes too many.
func reporter(r *run.Run) func(notice) {
	var tampering strikes
	return func(n notice) {
		r.Record(n.entry())
		r.Tell("%s", n.forAgent())
		if n.id == "" {
			r.SayAtExit("%s", n.forUser())
		}
		if tampering.add(n) {
			r.End(hint.Errorf("`guard approve` lists what was taken out.", "ended the run: it kept changing files that run later, last %s", n.shown))
		}
	}
}

// Finish completes the check of a run whose supervisor died, and returns lines for the user.
func Finish(folder run.Folder) (lines []string, err error) {
	s := new(state)
	if err := readJSON(statePath(folder), s); errors.Is(err, fs.ErrNotExist) || errors.Is(err, errTorn) {
		return nil, nil // the command never started, or the whole machine went down
	} else if err != nil {
		return nil, err
	}
	c := newChecker(s, folder)
	c.recovering = true
	c.say = func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	c.report = func(n notice) {
		c.say("after run %s was killed, %s", folder.ID, n.forUser())
		entry := n.entry()
		entry.Run = folder.ID
		_ = journal.Append(s.Dirs.ProjectState, entry, func(text string) string { return text }) // the user has been told
	}
	// Trying for ever would judge the user's later edits too, so a second failure is told and left.
	if err := c.finish(); err != nil {
		c.say("after run %s was killed, guard could not finish its check. Look before you run git or an agent in %s: %v", folder.ID, s.Project, err)
	}
	return lines, nil
}

func statePath(folder run.Folder) string { return filepath.Join(folder.Private, "seal.json") }

var errTorn = errors.New("it is damaged")

// readJSON reads a file that writeJSON wrote.
func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ V int }
	if json.Unmarshal(data, &head) == nil && head.V > formatVersion {
		return fmt.Errorf("%s was written by a newer guard", path)
	} else if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w: %w", path, errTorn, err)
	}
	return nil
}

// writeJSON replaces a file in one step. Only one process at a time may write it.
func writeJSON[T any](path string, value *T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
