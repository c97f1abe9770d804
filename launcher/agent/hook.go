package agent

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"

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
	wire.Handle(&r.Calls, wire.HookStarted, func(context.Context, wire.Empty) (string, error) {
		if started.Store(true); c.briefed {
			return "", nil
		}
		return briefing(r), nil
	})
	explainer := explain.New(r)
	wire.Handle(&r.Calls, wire.Explain, func(_ context.Context, failure wire.Failure) ([]string, error) {
		return explainer.Explain(failure), nil
	})
	explainServers := func() (paragraphs []string) {
		if c.failures == nil {
			return nil
		}
		failures := c.failures()
		for _, name := range sortedKeys(failures) {
			paragraphs = append(paragraphs, explainer.ExplainOnce(serverOwner(name), failures[name])...)
		}
		return paragraphs
	}
	wire.Handle(&r.Calls, wire.ExplainServers, func(context.Context, wire.Empty) ([]string, error) { return explainServers(), nil })
	r.Defer(func() error {
		explainServers() // for the summary
		if !started.Load() && c.conversed() {
			r.SayAtExit("%s never ran the hook, most likely because a value in your --settings has the wrong type, your organization's settings forbid hooks, or its version is too old. Without it, %s",
				r.Policy.Command, withoutHook)
		}
		return nil
	})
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
