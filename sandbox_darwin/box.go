package darwin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"guard/internal/hint"
	"guard/internal/sandbox"
	"guard/presets"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// box is the supervisor's side of one keeper.
type box struct {
	program string // sandboxExec, but for tests
	listers [][]string

	keeper  *exec.Cmd
	orders  *os.File
	reports *json.Decoder
	pid     int
	ended   atomic.Bool // pid may be another process's by now
	close   func() error
}

// New begins a sandbox.
func New() (sandbox.Box, error) {
	if _, err := os.Stat(sandboxExec); err != nil {
		return nil, hint.Errorf("It is a part of macOS, and guard runs nothing without it.", "cannot use sandbox-exec: %w", err)
	}
	return newBox(sandboxExec, portListers), nil
}

func newBox(program string, listers [][]string) *box {
	b := &box{program: program, listers: listers}
	b.close = sync.OnceValue(b.dismiss)
	return b
}

// Ready has nothing to wait for: the profile is tried at Start.
func (b *box) Ready() error { return nil }

// Freeze is not offered: macOS has no way to hold processes still that they cannot undo.
func (b *box) Freeze() (thaw func()) { return nil }

// Prepare has nothing to do ahead.
func (b *box) Prepare(*presets.Policy) error { return nil }

func (b *box) Host() sandbox.Host { return Host() }

// Host is what every Mac can enforce.
func Host() sandbox.Host {
	return sandbox.Host{Kind: sandbox.MacOS, Mechanisms: []string{"Seatbelt"}, DeniesInside: true}
}

// Start tries the profile that lets the run reach its own servers. Unless that is shown to keep
// the user's servers closed, it says so and uses the one that opens listed ports only.
func (b *box) Start(spec sandbox.Spec) error {
	if err := spec.Settle(); err != nil {
		return err
	}
	p := spec.Policy
	for _, temp := range p.Temp {
		_ = os.Mkdir(temp, 0o700) // the sandbox may not, since it could make a symlink
	}
	var c canary
	if spec.Agent {
		outside, err := os.CreateTemp(p.Dirs.State, "canary-")
		if err != nil {
			return err
		}
		defer os.Remove(outside.Name())
		defer outside.Close()
		c.Outside, c.Link = []byte(outside.Name()), []byte(filepath.Join(p.Dirs.Temp(), filepath.Base(outside.Name())))
	}
	before, beforePort, err := listen()
	if err != nil {
		return err
	}
	defer before.Close()
	m := machine{terminals: ownTerminals(), listening: listeningPorts(b.listers, beforePort)}

	leak := "the listening ports cannot be listed"
	if m.listening != nil {
		after, afterPort, err := listen()
		if err != nil {
			return err
		}
		defer after.Close()
		c.Closed, c.Open = closedPorts(p, m), afterPort
		if leak, err = b.launch(spec, m, c); leak == "" {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "guard: only listed ports are open in this run, because %s. To reach a server that the run starts, pass --port.\n", leak)
	m.listedPortsOnly, c.Closed, c.Open = true, []presets.Port{beforePort}, 0
	if leak, err = b.launch(spec, m, c); leak != "" {
		return notHeld(leak)
	}
	return err
}

// listen opens a port for the canary to try.
func listen() (net.Listener, presets.Port, error) {
	l, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, 0, err
	}
	return l, presets.Port(l.Addr().(*net.TCPAddr).Port), nil
}

func notHeld(why string) error {
	return hint.Errorf("Nothing was run. Please report this, with the output of `sw_vers`.", "the sandbox does not hold on this Mac: %s", why)
}

// launch has a keeper start the command. If it does not, there is a leak or an error, and no keeper is left.
func (b *box) launch(spec sandbox.Spec, m machine, c canary) (leak string, err error) {
	if err := b.startKeeper(spec, build(spec.Policy, m, false)); err != nil {
		return "", err
	}
	var first report
	err = errors.Join(json.NewEncoder(b.orders).Encode(order{
		Path: []byte(spec.Path), Dir: []byte(spec.Policy.Project), Argv: asBytes(spec.Argv), Env: asBytes(spec.Env),
		Files: len(spec.Files), Terminal: spec.Terminal != nil, Canary: c,
	}), b.reports.Decode(&first))
	if err == nil && first.PID > 1 {
		b.pid = first.PID
		return "", nil
	}
	keeper := b.keeper
	_ = b.dismiss() // its status is in the message below
	switch {
	case first.PortsLeak != "":
		return first.PortsLeak, nil
	case first.Unconfined != "":
		return "", notHeld(first.Unconfined)
	case first.Errno != 0:
		return "", &sandbox.ExecError{Err: first.Errno}
	}
	return "", hint.Errorf("Sandboxes do not nest on macOS, so run guard from a plain terminal. `guard run --dry-run --os darwin` prints the profile.",
		"the profile did not load (sandbox-exec: %s)", keeper.ProcessState)
}

func asBytes(texts []string) [][]byte {
	list := make([][]byte, len(texts))
	for i, text := range texts {
		list[i] = []byte(text)
	}
	return list
}

func (b *box) startKeeper(spec sandbox.Spec, rules *profile) error {
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return errors.Join(err, orders.Close())
	}
	defer theirReports.Close()

	cmd := exec.Command(b.program, append(rules.arguments(), "--", spec.Policy.Self, keeperFlag)...)
	// The command's variables travel in the order: macOS would strip DYLD_* here, and others would steer the keeper.
	cmd.Env, cmd.Dir = []string{}, "/"
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.ExtraFiles = append([]*os.File{theirOrders, theirReports, spec.Terminal}, spec.Files...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that it outlives a kill of guard's group, or the command's
	if err := cmd.Start(); err != nil {
		return errors.Join(err, orders.Close(), reports.Close())
	}
	b.keeper, b.orders, b.reports = cmd, orders, json.NewDecoder(reports)
	return nil
}

func (b *box) Group() int { return b.pid }

func (b *box) Signal(s syscall.Signal) error {
	if b.pid == 0 || b.ended.Load() {
		return os.ErrProcessDone
	}
	return syscall.Kill(b.pid, s)
}

func (b *box) Wait() (syscall.WaitStatus, error) {
	var r report
	if err := b.reports.Decode(&r); err != nil {
		return 0, errors.New("the sandbox's keeper process was killed, so the run is over")
	}
	b.ended.Store(r.Status.Exited() || r.Status.Signaled())
	return r.Status, nil
}

// Owns cannot be known: Seatbelt does not show connections to the supervisor.
func (b *box) Owns(_, _ netip.AddrPort) bool { return false }

func (b *box) Close() error { return b.close() }

// dismiss has the keeper end the run's processes. Those can stop or kill it, and that is never taken for success.
func (b *box) dismiss() error {
	keeper := b.keeper
	if keeper == nil {
		return nil
	}
	b.keeper = nil
	b.orders.Close()
	done := make(chan error, 1)
	go func() { done <- keeper.Wait() }()
	for deadline := time.After(10 * time.Second); ; {
		select {
		case <-time.After(100 * time.Millisecond):
			_ = keeper.Process.Signal(syscall.SIGCONT)
		case <-deadline:
			_ = keeper.Process.Kill()
		case err := <-done:
			if err == nil || b.pid == 0 {
				return err
			}
			_ = syscall.Kill(-b.pid, syscall.SIGKILL)
			return fmt.Errorf("processes of this run may be left, still confined, because its keeper failed: %w", err)
		}
	}
}
