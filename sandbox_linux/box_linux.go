package linux

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/presets"
	"guard/sandbox_linux/broker"
	"guard/sandbox_linux/procs"
	"guard/sandbox_linux/relay"
)

// box is the supervisor's side of a sandbox.
type box struct {
	stage            int
	control, sockets channel
	asking           sync.Mutex // for sockets

	decided chan struct{}
	plan    plan
	err     error

	command int
	ended   atomic.Bool // the stage has reported that nothing is left inside
	gateMu  sync.Mutex
	gate    gate
	close   func() error
}

// gate is what stands between the sandbox and the host's network: the broker, or else the relay.
type gate interface {
	Owns(client, server netip.AddrPort) bool
	Close() error
}

// New starts the stage in the background. Errors come from Ready or Start.
func New() (sandbox.Box, error) {
	b := &box{decided: make(chan struct{})}
	b.close = sync.OnceValue(b.end)
	go func() {
		defer close(b.decided)
		b.plan, b.err = b.decide()
	}()
	return b, nil
}

// decide tries namespaces first. Only really mounting shows whether they work: Ubuntu grants them, and then refuses their use.
func (b *box) decide() (plan, error) {
	o, err := b.startStage(true)
	if err != nil {
		if o, err = b.startStage(false); err != nil {
			return plan{}, fmt.Errorf("cannot start the sandbox: %w", err)
		}
		// If the stage is killed, what it leaves comes here.
		if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
			return plan{}, err
		}
	}
	return choose(o)
}

func (b *box) startStage(namespaces bool) (o offers, err error) {
	var theirs [2]int
	for i, c := range []*channel{&b.control, &b.sockets} {
		if *c, theirs[i], err = newChannel(); err != nil {
			return o, err
		}
	}
	sys := &syscall.SysProcAttr{Setpgid: true} // so that no signal for the job reaches it
	if namespaces {
		// The stage maps its own user, so nothing has to happen between fork and exec, and no memory needs copying.
		sys.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_VM | unix.CLONE_VFORK
		sys.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
	}
	b.stage, err = syscall.ForkExec("/proc/self/exe", []string{stageName, strconv.Itoa(os.Geteuid()), strconv.Itoa(os.Getegid())}, &syscall.ProcAttr{
		Env: []string{"GOMAXPROCS=2"}, Files: []uintptr{0, 1, 2, uintptr(theirs[0]), uintptr(theirs[1])}, Sys: sys,
	})
	_, _ = unix.Close(theirs[0]), unix.Close(theirs[1])
	if err == nil {
		// Without namespaces the stage has nothing to try, and the launch goes on while it starts.
		if o = probe(namespaces); namespaces {
			_, err = b.expect(msgReady)
		}
	}
	if err != nil {
		b.reap()
		_, _ = unix.Close(int(b.control)), unix.Close(int(b.sockets))
	}
	return o, err
}

func (b *box) expect(kind string) (message, error) {
	m, err := b.control.receive()
	if err != nil {
		return m, fmt.Errorf("the sandbox's first process is gone: %w", err)
	} else if m.word() == kind {
		return m, nil
	}
	text := m.word()
	if errno := syscall.Errno(m.number()); errno != 0 {
		return m, &sandbox.ExecError{Err: errno}
	}
	return m, errors.New(text)
}

func (b *box) Host() sandbox.Host {
	<-b.decided
	p := b.plan
	h := sandbox.Host{Kind: sandbox.Linux, PrivateTemp: p.namespaces, DeniesInside: p.namespaces, Observes: p.listener}
	if p.fileRules {
		h.Mechanisms = append(h.Mechanisms, fmt.Sprint("Landlock ", p.landlock))
	}
	h.Mechanisms = append(h.Mechanisms, "seccomp")
	switch {
	case !p.namespaces:
		h.Kind, h.Mechanisms = sandbox.LinuxNoNamespaces, append(h.Mechanisms, "broker")
	case !p.listener:
		h.Kind, h.Mechanisms = sandbox.LinuxNoBroker, append(h.Mechanisms, "namespaces", "network namespace")
	default:
		h.Mechanisms = append(h.Mechanisms, "namespaces", "broker")
	}
	return h
}

func (b *box) Ready() error {
	<-b.decided
	return b.err
}

func (b *box) Prepare(policy *presets.Policy) error {
	m := newMessage(msgPrepare)
	m.putLayout(privateLayout(policy)) // before the wait, which is otherwise idle
	if err := b.Ready(); err != nil || !b.plan.namespaces {
		return err
	}
	return b.control.send(m)
}

func (b *box) Start(spec sandbox.Spec) error {
	if err := b.Ready(); err != nil {
		return err
	}
	s := &setup{offers: b.plan.offers, path: spec.Path, dir: spec.Policy.Project, argv: spec.Argv, env: spec.Env}
	s.foreground, s.observe = spec.Terminal != nil, spec.Observe != nil && b.plan.listener
	for _, f := range spec.Files {
		s.files = append(s.files, int(f.Fd()))
	}
	if b.plan.namespaces {
		s.layout = privateLayout(spec.Policy)
	} else {
		s.layout = sharedLayout(spec.Policy)
	}
	if spec.Policy.Network == presets.NetworkOpen {
		s.env = append(s.env, "RES_OPTIONS=use-vc") // datagrams stay inside, so names are looked up over TCP
	}
	if err := b.control.send(s.message()); err != nil {
		return err
	}
	if err := spec.Settle(); err != nil {
		return err
	}
	if err := b.openGate(spec, s); err != nil {
		return err
	}
	started, err := b.expect(msgStarted)
	if err != nil {
		return err
	}
	if b.command = started.number(); b.plan.namespaces {
		b.command = started.pid
	}
	return nil
}

// openGate lets the command go. The relay must stand before that; the broker is only waited for.
func (b *box) openGate(spec sandbox.Spec, s *setup) error {
	b.gateMu.Lock()
	defer b.gateMu.Unlock()
	if !b.plan.listener {
		r, err := relay.Start(spec, b.privateSocket)
		if err != nil {
			return fmt.Errorf("network namespace: %w", err)
		}
		b.gate = r
	}
	_ = b.control.send(newMessage(msgGo)) // if the stage has failed, its next message says why
	if !b.plan.listener {
		return nil
	}
	listener, err := b.expect(msgListener)
	if err != nil {
		return err
	}
	config := broker.Config{Spec: spec, Stage: b.stage, Writable: s.writable, TakeFD: b.plan.takeFD, LandlockJudgesUnix: b.plan.landlock >= abiUnix}
	if b.plan.namespaces {
		config.PrivateSocket = b.privateSocket
	}
	b.gate = broker.Start(listener.fds[0], config)
	return nil
}

func (b *box) Group() int { return b.command }

func (b *box) Signal(s syscall.Signal) error { return unix.Kill(b.command, s) }

func (b *box) Wait() (syscall.WaitStatus, error) {
	m, err := b.expect(msgStatus)
	if err != nil {
		return 0, err
	}
	status := syscall.WaitStatus(m.number())
	b.ended.Store(!status.Stopped())
	return status, nil
}

func (b *box) Freeze() (thaw func()) { return procs.Freeze(b.stage) }

func (b *box) Owns(client, server netip.AddrPort) bool {
	b.gateMu.Lock()
	gate := b.gate
	b.gateMu.Unlock()
	return gate != nil && gate.Owns(client, server)
}

func (b *box) Close() error { return b.close() }

func (b *box) end() error {
	<-b.decided
	if b.ended.Load() {
		go b.reap() // only the stage's own exit is left
	} else if b.reap(); !b.plan.namespaces && b.command != 0 {
		procs.KillDescendants() // they have become our children; with namespaces the kernel has ended them
	}
	if b.gate != nil {
		return b.gate.Close()
	}
	return nil
}

func (b *box) reap() {
	if b.stage == 0 {
		return
	}
	_ = unix.Kill(b.stage, unix.SIGKILL)
	for _, err := unix.Wait4(b.stage, nil, 0, nil); errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(b.stage, nil, 0, nil)
	}
	b.stage = 0
}
