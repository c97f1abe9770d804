// Package wrapper runs the user's wrappers outside the sandbox, within their limits.
// It trusts their configuration. From the sandbox it takes a name and arguments, and nothing else.
package wrapper

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// Start checks each wrapper's program, and offers the wrappers to the sandbox.
func Start(r *run.Run) error {
	for _, w := range r.Policy.Wrappers {
		if err := checkProgram(outside.Of(r), w); err != nil {
			return err
		}
		r.Briefing = append(r.Briefing, describe(w))
	}
	wire.Handle(&r.Calls, wire.CallWrapper, func(ctx context.Context, request wire.WrapperCall) (wire.Outcome, error) {
		return answer(ctx, r, request)
	})
	return nil
}

func describe(w presets.Wrapper) string {
	parts := []string{fmt.Sprintf("`guard call %s ARG…` runs the user's wrapper outside the sandbox", w.Name)}
	add := func(set bool, text string) {
		if set {
			parts = append(parts, text)
		}
	}
	add(w.Description != "", strings.TrimSuffix(strings.TrimSpace(w.Description), "."))
	add(len(w.Replaces) > 0, "use it instead of "+strings.Join(w.Replaces, ", "))
	add(len(w.DenyArgs) > 0, "it refuses "+strings.Join(w.DenyArgs, ", "))
	if w.MaxPerHour != nil {
		parts = append(parts, fmt.Sprintf("at most %d calls an hour", *w.MaxPerHour))
	}
	add(w.MinInterval > 0, fmt.Sprintf("at least %s between calls", time.Duration(w.MinInterval)))
	add(w.NoDuplicates, "never the same arguments twice")
	add(w.Approve, "each call waits for the user's approval")
	return strings.Join(parts, "; ") + "."
}

// call is a wrapper with the agent's arguments.
type call struct {
	Wrapper presets.Wrapper
	Args    []string
}

func (c call) entry(rule string) journal.Entry {
	subject := outside.CommandLine(append([]string{"guard", "call", c.Wrapper.Name}, c.Args...)...)
	return journal.Entry{Kind: journal.Ran, Source: "wrapper", Rule: rule, Subject: subject}
}

func (c call) argv() []string { return slices.Concat(c.Wrapper.Run, c.Args) }

func answer(ctx context.Context, r *run.Run, request wire.WrapperCall) (wire.Outcome, error) {
	w, err := lookUp(r.Policy, request.Name)
	if err != nil {
		return wire.Outcome{}, err
	}
	c, host := call{w, append([]string{}, request.Args...)}, outside.Of(r)
	if arg, denied := firstMatch(c.Args, w.DenyArgs); arg != "" {
		return wire.Outcome{}, outside.Refuse(r, c.entry("wrapper.deny-args"),
			hint.Errorf("Call it without that argument, or ask the user to run it.", "%q is, or may be read as, %s, which %s refuses", arg, denied, w.Name))
	}
	var stdout, stderr outside.Output
	var code int
	switch {
	case r.Policy.Rehearse:
		code, err = c.rehearse(ctx, r, &stdout, &stderr)
	case w.Approve:
		// The user is not asked about a call that could never run.
		if err = c.checkRepeat(host); err == nil {
			entry := c.entry("wrapper.approve")
			entry.Reason = "each call of " + w.Name + " needs the user's approval"
			err = outside.Hold(r, held.Call, entry, c)
		}
	default:
		if code, err = c.run(ctx, host, &stdout, &stderr); err == nil {
			entry := c.entry("")
			entry.Reason = fmt.Sprint("exit status ", code)
			r.Record(entry)
		}
	}
	if rule := ruleOf(err); rule != "" {
		err = outside.Refuse(r, c.entry(rule), err)
	}
	return wire.Outcome{Stdout: stdout, Stderr: stderr, Code: code}, err
}

func lookUp(policy *presets.Policy, name string) (presets.Wrapper, error) {
	var names []string
	for _, w := range policy.Wrappers {
		if w.Name == name {
			return w, nil
		}
		names = append(names, w.Name)
	}
	next := "This run has no wrappers. The user can add one under `wrappers` in a preset."
	if len(names) > 0 {
		next = "The wrappers are: " + strings.Join(names, ", ") + "."
	}
	return presets.Wrapper{}, hint.Errorf(next, "there is no wrapper named %q", name)
}

// run runs the call for real if its limits allow, and counts it.
func (c call) run(ctx context.Context, host outside.Host, stdout, stderr io.Writer) (int, error) {
	cmd, err := host.Command(ctx, host.Env(), c.argv()...)
	if err != nil {
		return 0, err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := c.count(host, cmd.Start); err != nil {
		return 0, err
	}
	return outside.Status(cmd)
}

func (c call) rehearse(ctx context.Context, r *run.Run, stdout, stderr io.Writer) (int, error) {
	w, host, entry := c.Wrapper, outside.Of(r), c.entry("rehearse")
	if len(w.RehearseArgs) == 0 {
		entry.Reason = "rehearsal: not run"
		r.Record(entry)
		fmt.Fprintf(stderr, "guard: this run is a rehearsal, so the call of %s was logged and not run\n", w.Name)
		return 0, nil
	}
	if arg := overrides(c.Args, w.RehearseArgs); arg != "" {
		return 0, outside.Refuse(r, entry, hint.Errorf("Call it without that argument.", "%q could undo the rehearse-args of %s", arg, w.Name))
	}
	// They go first, where no "--" or unfinished option of the agent's can swallow them.
	cmd, err := host.Command(ctx, host.Env(), slices.Concat(w.Run, w.RehearseArgs, c.Args)...)
	if err != nil {
		return 0, err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	entry.Reason = "rehearsal: run with " + outside.CommandLine(w.RehearseArgs...)
	r.Record(entry)
	return outside.Status(cmd)
}

// Held is a call that waits for `guard approve`.
type Held struct {
	host outside.Host
	call call
}

// Open reads a held call. adopt fills in what the approving process knows of the host.
func Open(item held.Item, adopt func(*outside.Host)) (*Held, error) {
	waiting, err := outside.Held[call](item)
	if err != nil {
		return nil, err
	}
	adopt(&waiting.Host)
	return &Held{waiting.Host, waiting.Request}, nil
}

// Show prints exactly what would run.
func (h *Held) Show(w io.Writer) error {
	_, err := fmt.Fprintf(w, "The wrapper %s runs this outside the sandbox:\n  %s\n", h.call.Wrapper.Name, hint.Line(outside.CommandLine(h.call.argv()...)))
	return err
}

// Apply runs the call, within the wrapper's limits, and returns its exit status. With an error it has not run.
func (h *Held) Apply(stdout, stderr io.Writer) (int, error) {
	if err := checkProgram(h.host, h.call.Wrapper); err != nil {
		return 0, err
	}
	return h.call.run(context.Background(), h.host, stdout, stderr)
}
