package snapshot

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guard/internal/journal"
	"guard/internal/undo"
	"guard/internal/wire"
	"guard/presets"
)

// Timeout bounds a snapshot for the hook, with the wait for others. An agent allows its hook a minute.
const Timeout = 50 * time.Second

// Save takes a snapshot for the hook: through the supervisor in a run, and by itself outside one.
// redact takes secret values out of the cause.
func Save(policy *presets.Policy, save wire.Save, redact func(string) string) (wire.Saved, error) {
	if dir := os.Getenv(wire.RunVariable); dir != "" {
		return wire.TakeSnapshot.Call(dir, shrink(save))
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	project := undo.ProjectOf(policy, false)
	if project.IsHome() && save.Prompt {
		return wire.Saved{}, nil
	}
	snap, err := undo.Take(ctx, project, request(save, redact))
	if snap == nil {
		return wire.Saved{}, err
	}
	// The snapshot is made, and neither of these is a reason to stop the command.
	if !save.Prompt {
		_ = journal.Append(policy.Dirs.ProjectState, entry(snap), redact)
	}
	_ = undo.Expire(ctx, project.Store(), time.Now())
	return wire.Saved{ID: snap.ID, Note: snap.Gaps()}, nil
}

func request(save wire.Save, redact func(string) string) undo.Request {
	if save.Prompt {
		return undo.Request{Kind: undo.Prompt, Cause: redact(save.Cause)}
	}
	return undo.Request{Kind: undo.Save, Cause: redact(save.Cause), Scope: save.Scope}
}

func entry(snap *undo.Snapshot) journal.Entry {
	return journal.Entry{Kind: journal.Saved, Source: "snapshot", Subject: snap.Cause, Reason: snap.Gaps(), Next: "guard undo " + snap.ID}
}

// shrink makes a request fit the socket. A glob can name any number of files, and their folders cover them.
func shrink(save wire.Save) wire.Save {
	save.Cause = save.Cause[:min(len(save.Cause), 4096)]
	for {
		if body, _ := json.Marshal(save); len(body) < wire.MaxRequest {
			return save
		}
		s := save.Scope.Map(filepath.Dir)
		for _, list := range []*[]string{&s.Paths, &s.Reverts, &s.Cleans, &s.Refs} {
			slices.Sort(*list)
			*list = slices.Compact(*list)
		}
		save.Scope = s
	}
}
