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
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/statefile"
	"guard/launcher/run"
)

// source names the seal in the policy and the journal.
const source = "seal"

// Start notes what is there, and has it watched until the run ends.
func Start(r *run.Run) error {
	host := r.Box.Host()
	Fit(r.Policy, host)
	c := newChecker(newState(r.Policy, r.UserEnv, host), r.Folder)
	c.survey.Quick()
	if err := c.links.afterSurvey(c.survey.Marked(), r.Say); err != nil {
		return errors.Join(err, c.close())
	}
	c.report, c.say = reporter(r), r.SayAtExit
	s := &shifts{c: c, end: r.End, over: true}
	r.Walked = func(linked map[string]bool) error { return s.afterSnapshot(linked, r.Say) }
	r.Go(func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := c.adopt(); err != nil {
			return hint.Errorf("Free some space, or point XDG_STATE_HOME at a writable folder.", "cannot note the files that run later: %w", err)
		}
		s.over = false
		s.startWatch()
		return nil
	})
	r.OnPause(s.pause)
	r.OnResume(s.resume)
	r.Defer(func() error {
		if s.over { // the launch failed
			return c.close()
		} else if err := s.finish(); err != nil {
			return err
		}
		return os.Remove(statePath(r.Folder)) // if another part's clean-up is tried again, this check is not
	})
	return nil
}

// reporter tells the user and the agent of each change that is taken out, and ends a run that makes too many.
func reporter(r *run.Run) func(notice) {
	tampering := strikes{settings: map[[2]string][]strike{}, waiting: func(id string) bool {
		_, err := held.In(r.Policy.Dirs.ProjectState).Get(id)
		return err == nil
	}}
	return func(n notice) {
		r.Record(n.entry())
		r.Tell("%s", n.forAgent())
		if n.id == "" {
			r.SayAtExit("%s", n.forUser())
		}
		if tampering.add(n, time.Now()) {
			r.End(hint.Errorf("Each change was taken out, and none is lost: `guard approve` lists them and puts them back.",
				"ended the run: a program kept changing files that run later, last %s", n.shown))
		}
	}
}

// Finish completes the check of a run whose supervisor died, and returns lines for the user.
func Finish(folder run.Folder) (lines []string, err error) {
	s := new(state)
	if err := statefile.Load(statePath(folder), s); err == nil && s.Start.IsZero() || errors.Is(err, statefile.ErrDamaged) {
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
