// Package launcher is one run from start to exit. Its process is the supervisor: it stays
// outside the sandbox, and trusts nothing that comes from inside, the project's files included.
package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"

	"guard/internal/hint"
	"guard/internal/sandbox"
	"guard/internal/wire"
	"guard/launcher/agent"
	"guard/launcher/proxy"
	"guard/launcher/run"
	"guard/launcher/seal"
	"guard/launcher/snapshot"
	"guard/launcher/standin"
	"guard/launcher/toolchain"
	"guard/presets"
)

// Options are what to run. Request.Command is taken from Argv.
type Options struct {
	presets.Request
	Argv []string
	// Parts join the run after the built-in ones.
	Parts []func(*run.Run) error
}

// Run runs a command confined, and returns how it ended. Each step says why it comes where it does.
func Run(opts Options) (status syscall.WaitStatus, err error) {
	if opts.Env[wire.RunVariable] != "" {
		return 0, hint.Errorf("Run the command directly: it is confined already.", "guard run does not work inside guard run")
	}
	// First, so that the sandbox's process starts up while the policy is decided.
	box, err := newBox()
	if err != nil {
		return 0, err
	}
	defer box.Close()

	// Before this run takes the project as it finds it.
	Recover(opts.Env)

	policy, path, startAgent, err := plan(opts)
	if err != nil {
		return 0, err
	}
	r, err := newRun(opts, policy, path, box)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, finish(r)) }()

	parts := []func(*run.Run) error{
		proxy.Start,     // first, since its CA takes longest; and before the parts that hand it secrets
		prepareBox,      // the first step that needs the sandbox's process
		seal.Start,      // notes what is there before anything can change
		snapshot.Start,  // likewise
		toolchain.Start, // points tools at the proxy
		standin.Start,
		startAgent, // last, since it tells the agent what the others offer
	}
	for _, start := range append(parts, opts.Parts...) {
		if err := start(r); err != nil {
			return 0, err
		}
	}
	// The parts have had their say, so the policy is final.
	if err := r.Calls.Listen(r.Dir); err != nil {
		return 0, err
	}
	return supervise(r, sandbox.Spec{
		Settle: func() error { return errors.Join(policy.Save(wire.PolicyPath(r.Dir)), r.Settle()) },
		Policy: policy, Live: r.Live, Refused: r.Record, Observe: r.Observe, Detours: r.Detours, Agent: presets.AgentOf(policy.Command) != "",
		Path: r.Path, Argv: r.Argv, Env: r.Env.List(), Files: r.Files,
	})
}

// Plan decides the policy and finds the program. It changes nothing, so --dry-run shows just this.
// With a ProgramError the policy is still whole.
func Plan(opts Options) (policy *presets.Policy, path string, err error) {
	policy, path, _, err = plan(opts)
	return policy, path, err
}

func plan(opts Options) (policy *presets.Policy, path string, startAgent func(*run.Run) error, err error) {
	if policy, err = opts.resolve(); err != nil {
		return nil, "", nil, err
	}
	var notFound error
	if len(opts.Argv) > 0 {
		path, notFound = findProgram(policy, opts.Argv[0])
	}
	if startAgent, err = agent.Plan(policy, opts.Env, path, opts.Argv); err != nil {
		return nil, "", nil, err
	}
	return policy, path, startAgent, cmp.Or(seal.Plan(policy), notFound)
}

// Host tells what this machine can enforce, or why guard cannot run on it.
func Host() (sandbox.Host, error) {
	box, err := newBox()
	if err != nil {
		return sandbox.Host{}, err
	}
	return box.Host(), errors.Join(box.Ready(), box.Close())
}

func (opts Options) resolve() (*presets.Policy, error) {
	if len(opts.Argv) > 0 {
		opts.Command = opts.Argv[0]
	}
	return presets.Resolve(opts.Request)
}

func newRun(opts Options, policy *presets.Policy, path string, box sandbox.Box) (*run.Run, error) {
	const next = "guard needs room for its state. Free some space, or point XDG_STATE_HOME and XDG_CACHE_HOME at a writable folder."
	for _, dir := range policy.Create {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, &hint.Error{Cause: err, Next: next}
		}
	}
	folder, err := run.NewFolder(policy.Dirs)
	if err != nil {
		return nil, &hint.Error{Cause: err, Next: next}
	}
	r := &run.Run{
		Began: time.Now(), Folder: folder, Policy: policy, Box: box, UserEnv: opts.Env,
		Path: path, Argv: opts.Argv, Env: policy.Environ(opts.Env),
		Detours: map[presets.Port]netip.AddrPort{},
		Redact:  func(text string) string { return text }, Resolve: opts.resolve, Ended: make(chan error, 1),
	}
	r.ServeEvents()
	policy.GrantOwn(r.Dir, presets.Read, "guard")
	policy.Sockets = append(policy.Sockets, presets.Listed[string]{Value: wire.SocketPath(r.Dir), From: "guard"})

	r.Env[wire.RunVariable], r.Env["PWD"] = r.Dir, policy.Project
	for _, note := range policy.Notes {
		if note.Warn {
			r.Say("left out %s: %s", note.Entry, note.Reason)
		}
	}
	if root := policy.Repo.WorkTree; root != "" && !policy.Writable(root) {
		r.Say("the repository outside this folder is read-only; to change that, add --allow %s", hint.Word(root))
	}
	if owner, closed := closedToRoot(policy.Project); closed {
		r.Say("this folder is read-only, since root has no privileges in the sandbox; to change that, run guard as its owner, user %d", owner)
	}
	return r, offerGuard(r)
}

// closedToRoot reports a folder that guard can write only because it runs as root, such as a volume in a container.
func closedToRoot(dir string) (owner uint32, closed bool) {
	var stat syscall.Stat_t
	if os.Geteuid() != 0 || syscall.Stat(dir, &stat) != nil {
		return 0, false
	}
	byGroup := stat.Mode&0o020 != 0 && int(stat.Gid) == os.Getegid()
	return stat.Uid, stat.Uid != 0 && stat.Mode&0o002 == 0 && !byGroup
}

func prepareBox(r *run.Run) error {
	if err := r.Box.Prepare(r.Policy); err != nil {
		return err
	}
	pointAtTemp(r)
	return nil
}

func finish(r *run.Run) error {
	// The last check means something only when nothing inside can still write.
	err := r.Box.Close()
	var emptied sync.WaitGroup
	emptied.Go(func() { _ = os.RemoveAll(r.Dir) }) // meanwhile; Remove reports what is left
	err = errors.Join(err, r.Close())
	if emptied.Wait(); err != nil {
		summarize(r)
		return fmt.Errorf("the clean-up is unfinished, and the next guard command will try again: %w", errors.Join(err, r.Release()))
	}
	summarize(r)
	return r.Remove()
}

// Recover finishes the clean-up of each run whose supervisor was killed.
func Recover(env presets.Env) {
	dirs, err := presets.UserDirs(env)
	if err != nil || env[wire.RunVariable] != "" {
		return
	}
	for _, folder := range run.Abandoned(dirs) {
		_ = os.Remove(shortTemp(folder)) // most runs have none
		lines, err := seal.Finish(folder)
		if err == nil {
			err = folder.Remove()
		} else {
			err = errors.Join(err, folder.Release())
		}
		if err != nil {
			lines = append(lines, fmt.Sprintf("cannot finish the clean-up of run %s: %v", folder.ID, err))
		}
		for _, line := range lines {
			fmt.Fprintln(os.Stderr, "guard:", hint.Text(line))
		}
	}
}
