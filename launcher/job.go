package launcher

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/launcher/run"
)

// job makes the command look, to the user's shell, as if it were guard itself.
//
// The command has a process group of its own, so that kill(0) inside reaches nothing outside and
// no signal arrives twice. So guard passes on signals, the terminal, and stops.
type job struct {
	box sandbox.Box
	tty *os.File // the controlling terminal, or nil
	// holder is the process group inside that wants the terminal whenever guard is in the foreground.
	holder int
}

type change struct {
	status syscall.WaitStatus
	err    error
}

// supervise starts the command and follows it to its end.
func supervise(r *run.Run, spec sandbox.Spec) (syscall.WaitStatus, error) {
	j := &job{box: r.Box}
	if tty, err := os.OpenFile("/dev/tty", os.O_RDWR|syscall.O_NONBLOCK, 0); err == nil {
		defer tty.Close()
		j.tty = tty
	}
	// In a pipeline another member may be using the terminal, so there the command gets it only when it asks.
	interactive := isControlling(os.Stdin) && isControlling(os.Stdout)
	if interactive && j.foreground() == syscall.Getpgrp() {
		spec.Terminal = j.tty
	}

	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH, unix.SIGTSTP, unix.SIGCONT,
	} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	err := j.box.Start(spec)
	for _, f := range spec.Files {
		_ = f.Close() // the command has its own copy
	}
	if spec.Terminal != nil {
		defer func() { j.setForeground(syscall.Getpgrp()) }()
	}
	if failed, ok := errors.AsType[*sandbox.ExecError](err); ok {
		return 0, cannotRun(spec.Argv[0], failed.Err)
	} else if err != nil {
		return 0, err
	}
	if interactive {
		j.holder = j.box.Group()
	}

	changes := make(chan change)
	go func() {
		for c := (change{status: 0x7f}); c.err == nil && !c.status.Exited() && !c.status.Signaled(); changes <- c {
			c.status, c.err = j.box.Wait()
		}
	}()
	for {
		select {
		case reason := <-r.Ended:
			return 0, reason
		case s := <-signals:
			j.forward(s.(syscall.Signal))
		case c := <-changes:
			if c.err != nil || c.status.Exited() || c.status.Signaled() {
				j.end(c.status)
				return c.status, c.err
			}
			j.stopped(syscall.Signal(c.status >> 8 & 0xff))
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
	mine := syscall.Getpgrp()
	if (s == unix.SIGTTIN || s == unix.SIGTTOU) && j.foreground() == mine {
		j.holder = j.box.Group()
		j.resume()
		return
	}
	target := os.Getpid()
	if j.inside(j.foreground()) {
		// Without guard, the key press would have stopped the whole job.
		j.holder, target = j.foreground(), 0
		j.setForeground(mine)
	}
	if target == 0 {
		signal.Ignore(unix.SIGTSTP)
		_ = syscall.Kill(0, unix.SIGTSTP)
	}
	if s == unix.SIGSTOP && j.tty == nil {
		return // whoever stopped it from inside will continue it from there
	}
	stopSelf()
	j.resume()
}

// stopSelf returns when guard is continued, or at once if no shell is there to continue it.
// Go cannot give a caught SIGTSTP its default action back, but SIGTTIN has the same one.
func stopSelf() {
	_ = raise(unix.SIGTTIN)
}

func (j *job) resume() {
	if j.holder != 0 && j.foreground() == syscall.Getpgrp() {
		j.setForeground(j.holder)
		_ = syscall.Kill(-j.holder, unix.SIGCONT)
	}
	_ = syscall.Kill(-j.box.Group(), unix.SIGCONT)
	_ = j.box.Signal(unix.SIGCONT)
}

// end takes the terminal back. If Ctrl-C ended the command, a script that started guard hears of it too.
func (j *job) end(status syscall.WaitStatus) {
	if !j.inside(j.foreground()) {
		return
	}
	j.setForeground(syscall.Getpgrp())
	if s := status.Signal(); status.Signaled() && (s == unix.SIGINT || s == unix.SIGQUIT) {
		_ = syscall.Kill(0, s)
		time.Sleep(time.Millisecond)
	}
}

// inside reports whether the terminal's foreground group is one that the command was given or made.
func (j *job) inside(group int) bool {
	return j.holder != 0 && group > 0 && group != syscall.Getpgrp()
}

func (j *job) foreground() int {
	if j.tty == nil {
		return 0
	}
	group, _ := unix.IoctlGetInt(int(j.tty.Fd()), unix.TIOCGPGRP)
	return group
}

func (j *job) setForeground(group int) {
	signal.Ignore(unix.SIGTTOU) // or this call would stop guard, which is in the background
	_ = unix.IoctlSetPointerInt(int(j.tty.Fd()), unix.TIOCSPGRP, group)
}

func isControlling(f *os.File) bool {
	_, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil
}

func raise(s syscall.Signal) error { return syscall.Kill(os.Getpid(), s) }
