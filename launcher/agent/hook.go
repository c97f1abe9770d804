package agent

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"guard/internal/hint"
	"guard/internal/wire"
	"guard/launcher/agent/explain"
	"guard/launcher/run"
	"guard/presets"
)

const withoutHook = "commands are not judged, and no snapshot comes just before a deletion. The sandbox still holds."

// hookTimeout, in seconds, is above the hook's own deadline, so that the hook is the one to say why it gave up.
const hookTimeout = 90

// hookCommand is the hook for an agent that runs it through a shell, and blocks a call only on status 2.
func (c *config) hookCommand(judges bool) string {
	command := hint.Word(c.policy.Self) + " hook --agent " + c.policy.Command
	if judges && !c.policy.PassOnFailure {
		command += " || { echo 'guard: the hook failed, so the call is blocked.' >&2; exit 2; }"
	}
	return command
}

// briefing is what the agent is told at the start.
func briefing(r *run.Run) string {
	web := "You can read the web (GET only). You cannot upload, push or publish, or reach the user's local services."
	switch r.Policy.Network {
	case presets.NetworkListed:
		web = "You can reach only the hosts that the user has listed."
	case presets.NetworkOpen:
		web = "You can reach other machines, but not the user's local services."
	}
	return strings.Join(append([]string{
		"You are running under guard, a sandbox. You can read and write this project and $TMPDIR, and use the installed tools. The user's other files, keys and tokens are out of reach.",
		web,
		"Before you delete files or discard git work, guard takes a snapshot, which the user can restore with `guard undo`.",
		"A refusal begins \"guard:\" and ends with the next step. Follow that step, or tell the user. Do not look for a way round it.",
	}, r.Briefing...), "\n")
}

// serveHook answers the hook's own calls, and tells the user if a conversation went without it.
func (c *config) serveHook(r *run.Run) {
	var started atomic.Bool
	explainer, ended := explain.New(r), make(chan struct{})
	var watching sync.WaitGroup
	wire.Handle(&r.Calls, wire.HookStarted, func(_ context.Context, session wire.Session) (string, error) {
		if !started.Swap(true) && c.failures != nil && len(c.servers) > 0 {
			watching.Go(func() { c.watchServers(r, explainer, ended) })
		}
		if c.briefed && !session.Resumed { // a resumed conversation keeps its first system prompt
			return "", nil
		}
		return briefing(r), nil
	})
	wire.Handle(&r.Calls, wire.Explain, func(_ context.Context, failure wire.Failure) ([]string, error) {
		return explainer.Explain(failure), nil
	})
	wire.Handle(&r.Calls, wire.TellLater, func(_ context.Context, notice string) (wire.Empty, error) {
		r.Tell("%.4000s", notice)
		return wire.Empty{}, nil
	})
	r.Defer(func() error {
		close(ended)
		watching.Wait()
		if !started.Load() && c.conversed() {
			r.SayAtExit("%s never ran the hook. Its settings may hold a value of the wrong type, your organization may forbid hooks, "+
				"or its version may be too old. Without the hook, %s", r.Policy.Command, withoutHook)
		}
		return nil
	})
}

// watchServers explains each MCP server that fails. It looks while they start, and again at the end.
func (c *config) watchServers(r *run.Run, explainer *explain.Explainer, ended <-chan struct{}) {
	for wait, last := 250*time.Millisecond, false; !last; wait *= 2 {
		var soon <-chan time.Time
		if wait < time.Minute {
			soon = time.After(wait)
		}
		select {
		case <-soon:
		case <-ended:
			last = true
		}
		for name, clues := range c.failures() {
			for _, paragraph := range explainer.ExplainOnce(serverOwner(name), clues) {
				r.Tell("%s", paragraph)
			}
		}
	}
}

// conversed tells a run that held a conversation from one that, say, printed its version.
func (c *config) conversed() (found bool) {
	_ = filepath.WalkDir(c.sessions, func(_ string, entry fs.DirEntry, err error) error { // no folder, no conversation
		if err != nil || filepath.Ext(entry.Name()) != ".jsonl" {
			return err
		} else if info, err := entry.Info(); err == nil && info.ModTime().After(c.began) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
