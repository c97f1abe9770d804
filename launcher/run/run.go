// Package run holds what the parts of the supervisor share during one run.
package run

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"guard/internal/hint"
	"guard/internal/sandbox"
	"guard/internal/wire"
	"guard/presets"
)

// Run is one `guard run`. Each part's Start gets it in turn, and may change the exported
// fields until it returns. Once the command has started they are only read.
type Run struct {
	Folder
	Policy *presets.Policy
	Box    sandbox.Box
	Began  time.Time
	// UserEnv is guard's own environment, secrets included.
	UserEnv presets.Env

	// Path, Argv, Env and Files are the command. Files become descriptors 3 and up.
	Path  string
	Argv  []string
	Env   presets.Env
	Files []*os.File

	// Calls answers the sandbox. Register with wire.Handle.
	Calls wire.Server
	// Briefing is what the agent is told at the start, a line each.
	Briefing []string
	// Web is set by the proxy, for the parts that start after it.
	Web Web
	// Detours and Observe are the sandbox.Spec's.
	Detours map[presets.Port]netip.AddrPort
	Observe func(path string, use sandbox.Use)
	// Walked, if set, is told by the first snapshot which folders hold a file with several names (true), and which hold none (false).
	// The command waits for it.
	Walked func(linked map[string]bool) error
	// Redact takes secret values out of text that is recorded.
	Redact func(string) string

	// Resolve decides the policy again, for Live.
	Resolve func() (*presets.Policy, error)
	// Ended receives the reason when a part ends the run.
	Ended chan error

	mu       sync.Mutex
	cleanUps []func() error
	pauses   []func()
	resumes  []func()
	steps    sync.WaitGroup
	failures []error
	live     *presets.Policy
	edited   time.Time
	events
}

// Go runs a step of the launch beside the others. The command starts only once it has succeeded.
func (r *Run) Go(step func() error) {
	r.steps.Go(func() {
		err := step()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, err)
	})
}

// Settle waits for the steps given to Go.
func (r *Run) Settle() error {
	r.steps.Wait()
	return errors.Join(r.failures...)
}

// Defer adds a step to the clean-up. The steps run in reverse, once no process is left inside.
func (r *Run) Defer(step func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanUps = append(r.cleanUps, step)
}

// Close runs the clean-up.
func (r *Run) Close() error {
	r.steps.Wait()
	errs := []error{r.Calls.Close()}
	for _, step := range slices.Backward(r.cleanUps) {
		errs = append(errs, step())
	}
	return errors.Join(errs...)
}

// OnPause adds a step for when guard is about to stop, as on Ctrl-Z. Call it from Start.
func (r *Run) OnPause(step func()) { r.pauses = append(r.pauses, step) }

// OnResume adds a step for when guard goes on, if nothing inside has run since the OnPause steps. Call it from Start.
func (r *Run) OnResume(step func()) { r.resumes = append(r.resumes, step) }

// Pause holds every process inside still for as long as stop takes, since a stopped supervisor watches nothing.
func (r *Run) Pause(stop func()) {
	thaw := r.Box.Freeze()
	for _, step := range r.pauses {
		step()
	}
	stop()
	if thaw == nil {
		return
	}
	for _, step := range r.resumes {
		step()
	}
	thaw()
}

// End kills the command, and has guard fail with the reason.
func (r *Run) End(reason error) {
	select {
	case r.Ended <- reason:
	default:
	}
}

// Say tells the user something now. While a command may be drawing on the terminal, prefer Record or SayAtExit.
func (r *Run) Say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "guard:", hint.Text(fmt.Sprintf(format, args...)))
}

// Live returns the policy with the hosts and ports that the user's file has gained since the start.
// It costs a stat, so ask only when Policy would refuse.
func (r *Run) Live() *presets.Policy {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live == nil {
		r.live = r.Policy
	}
	info, err := os.Stat(r.Policy.ConfigFile)
	if err != nil || r.Resolve == nil || info.ModTime().Equal(r.edited) {
		return r.live
	}
	r.edited = info.ModTime()
	if host := r.Box.Host(); r.Policy.Tamperable(r.Policy.ConfigFile, host.PrivateTemp) {
		return r.live // the change may be the sandbox's own
	}
	if fresh, err := r.Resolve(); err == nil { // a file in mid-edit changes nothing
		next := *r.Policy
		next.Hosts = slices.Concat(next.Hosts, fresh.Hosts)
		next.ReadHosts = slices.Concat(next.ReadHosts, fresh.ReadHosts)
		next.Ports = slices.Concat(next.Ports, fresh.Ports)
		next.Expose = slices.Concat(next.Expose, fresh.Expose)
		r.live = &next
	}
	return r.live
}
