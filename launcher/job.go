package launcher

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/launcher/run"
)

// job makes the command look, to the user's shell, as if it were guard itself.
//
// The command has a process group of its own, so that kill(0) inside reaches nothing outside and
// no signal arrives twice. So guard passes on signals, the terminal, and stops.
type job struct {
	run *run.Run
	box sandbox.Box
	tty *os.File // the controlling terminal, or nil
	// holder is the process group inside that wants the terminal whenever guard is in the foreground.
	holder  int
	lent    bool // the terminal is inside now
	signals chan os.Signal
}

type change struct {
	status syscall.WaitStatus
	err    error
}

// supervise starts the command and follows it to its end.
func supervise(r *run.Run, spec sandbox.Spec) (syscall.WaitStatus, error) {
	j := &job{run: r, box: r.Box, signals: make(chan os.Signal, 16)}
	if tty, err := os.OpenFile("/dev/tty", os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
		defer tty.Close()
		j.tty = tty
	}
	// In a pipeline another member may be using the terminal, so there the command gets it only when it asks.
	interactive := isControlling(os.Stdin) && isControlling(os.Stdout)
	if j.lent = interactive && j.inForeground(); j.lent {
		spec.Terminal = j.tty
	}
	defer j.takeTerminal()

	settle := spec.Settle
	spec.Settle = func() error { return j.catchSignalsDuring(settle) }
	err := j.box.Start(spec)
	for _, f := range spec.Files {
		_ = f.Close() // the command has its own copy
	}
	if failed, ok := errors.AsType[*sandbox.ExecError](err); ok {
		return 0, cannotRun(spec.Argv[0], failed.Err)
	} else if err != nil {
		return 0, err
	}
	if interactive {
		j.holder = j.box.Group()
	}

	return j.follow()
}

// catchSignalsDuring gets ready to pass signals on while work runs, since both are slow.
// There is no command yet, so a signal that comes meanwhile, such as Ctrl-C in a long snapshot, is for guard itself.
func (j *job) catchSignalsDuring(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for _, s := range []os.Signal{
		unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGTSTP, unix.SIGCONT, unix.SIGWINCH, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
	} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(j.signals, s)
		}
	}
	for {
		select {
		case err := <-done:
			return err
		case s := <-j.signals:
			Raise(s.(syscall.Signal))
			signal.Notify(j.signals, s)
		}
	}
}

func (j *job) follow() (syscall.WaitStatus, error) {
	changes := make(chan change, 1)
	wait := func() {
		status, err := j.box.Wait()
		changes <- change{status, err}
	}
	go wait()
	for {
		select {
		case reason := <-j.run.Ended:
			return 0, reason
		case s := <-j.signals:
			j.forward(s.(syscall.Signal))
		case c := <-changes:
			if c.err != nil || c.status.Exited() {
				return c.status, c.err
			} else if c.status.Signaled() {
				j.share(c.status.Signal())
				return c.status, nil
			}
			j.stopped(syscall.Signal(c.status >> 8 & 0xff))
			go wait()
		}
	}
}

// Errors from signalling are dropped below: they mean that the command has just ended, which Wait reports.

func (j *job) forward(s syscall.Signal) {
	switch s {
	case unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM:
		_ = j.box.Signal(s)
	case unix.SIGCONT:
		j.resume()
	default: // a terminal sends these to a whole job
		_ = syscall.Kill(-j.box.Group(), s)
	}
}

func (j *job) stopped(s syscall.Signal) {
	switch {
	case (s == unix.SIGTTIN || s == unix.SIGTTOU) && j.inForeground():
		j.holder = j.box.Group()
	case s == unix.SIGSTOP && j.tty == nil:
		return // no shell is there to continue guard, and whoever stopped the command will see to it
	default:
		j.run.Pause(func() {
			j.share(s)
			Raise(s) // until the shell continues guard
			signal.Notify(j.signals, unix.SIGTSTP)
		})
	}
	j.resume()
}

// share takes the terminal back. Without guard, the key press behind a signal would also have reached a script that started it.
func (j *job) share(s syscall.Signal) {
	if j.takeTerminal() && (s == unix.SIGTSTP || s == unix.SIGINT || s == unix.SIGQUIT) {
		signal.Ignore(s)
		_ = syscall.Kill(0, s)
	}
}

func (j *job) resume() {
	if j.holder != 0 && j.inForeground() {
		j.setForeground(j.holder)
	}
	j.lent = j.holder != 0 && j.foreground() == j.holder
	for _, group := range slices.Compact([]int{j.box.Group(), cmp.Or(j.holder, j.box.Group())}) {
		_ = syscall.Kill(-group, unix.SIGCONT)
	}
}

// takeTerminal takes back a terminal that was lent, and reports whether it was.
func (j *job) takeTerminal() bool {
	if !j.lent {
		return false
	}
	j.holder, j.lent = j.foreground(), false
	j.setForeground(syscall.Getpgrp())
	return true
}

func (j *job) inForeground() bool { return j.foreground() == syscall.Getpgrp() }

func (j *job) foreground() int {
	if j.tty == nil {
		return 0
	}
	group, _ := unix.IoctlGetInt(int(j.tty.Fd()), unix.TIOCGPGRP)
	return int(int32(group))
}

func (j *job) setForeground(group int) {
	signal.Ignore(unix.SIGTTOU) // or this call would stop guard when it is in the background
	_ = unix.IoctlSetPointerInt(int(j.tty.Fd()), unix.TIOCSPGRP, group)
}

func isControlling(f *os.File) bool {
	_, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil
}

// Raise has a signal take its default action on guard, which Go's runtime would not allow for most.
func Raise(s syscall.Signal) {
	signal.Ignore(s)
	_ = syscall.Setrlimit(unix.RLIMIT_CORE, &syscall.Rlimit{}) // a dump of the supervisor would hold secrets
	raiseDefault(s)
}
