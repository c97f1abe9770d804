package linux

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/sandbox_linux/filter"
	"guard/sandbox_linux/procs"
)

// stageName is the stage's first argument. The user's and group's numbers follow.
const stageName = "guard-stage"

// The stage's channels to the supervisor.
const (
	stageControl channel = 3 + iota
	stageSockets
)

// Stage takes over, and never returns, if this process was started by New.
func Stage() {
	if len(os.Args) != 3 || os.Args[0] != stageName {
		return
	}
	runtime.LockOSThread() // so that the thread that gets confined is never the main one
	if err := stage(); err != nil {
		failure := message{words: []string{msgFailed, err.Error()}}
		errno, _ := errors.AsType[execError](err)
		failure.put(int(errno.Errno))
		_ = stageControl.send(failure) // the supervisor may be gone
	}
	unix.Exit(0)
}

// execError is a failure of the command's own program, as opposed to the sandbox.
type execError struct{ syscall.Errno }

// stage is the launch, top to bottom.
func stage() error {
	// Nothing that guard's own parent left open may reach the command.
	if err := unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return os.NewSyscallError("close_range", err)
	}
	var root *root
	if os.Getpid() == 1 {
		err := mapUser(os.Args[1], os.Args[2])
		if err == nil {
			root, err = newRoot()
		}
		if err == nil {
			err = stageControl.send(newMessage(msgReady))
		}
		if err != nil {
			return err
		}
	}
	// Orphans must come here to be ended, and no process inside may read or trace this one.
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)); err != nil {
		return err
	}
	m, err := stageControl.receive()
	for ; err == nil && m.word() == msgPrepare; m, err = stageControl.receive() {
		_ = root.gather(m.layout()) // what fails now is tried again, if it is still wanted
	}
	if err != nil {
		return err
	}
	s := m.setup()
	p, err := choose(s.offers)
	if err != nil {
		return err
	}
	if s.observe {
		p.parts = append(p.parts, filter.Observe)
	}

	// A relay needs sockets before the command starts, and a broker only afterwards.
	network := new(privateNetwork)
	if !p.listener {
		go network.serve(stageSockets)
	}
	// One thread confines itself and starts the command, while this one lays out the files that it will see.
	var pid int
	laidOut, spawned := make(chan *ruleset, 1), make(chan error)
	go func() {
		runtime.LockOSThread()
		err := confine(p, network, laidOut)
		if err == nil {
			pid, err = spawn(s)
		}
		spawned <- err
		select {} // the command's parent-death signal is tied to this thread
	}()
	rules, err := layOut(p, s, root)
	if err != nil {
		return err
	}
	laidOut <- rules
	if err := <-spawned; err != nil {
		return err
	}
	started := newMessage(msgStarted, pid)
	if p.namespaces {
		started.pid = pid
	}
	err = stageControl.send(started)
	// A reader of the command's output must see its end when the command closes it.
	for _, fd := range append(s.files, 0, 1, 2) {
		_ = unix.Close(fd)
	}
	if err != nil {
		procs.KillDescendants()
		return err
	}
	if p.listener && p.namespaces {
		go network.serve(stageSockets)
	}
	return follow(pid)
}

// mapUser makes the user the same inside the new user namespace as outside.
func mapUser(user, group string) error {
	for _, file := range [][2]string{{"setgroups", "deny"}, {"uid_map", user + " " + user + " 1"}, {"gid_map", group + " " + group + " 1"}} {
		fd, err := unix.Open("/proc/self/"+file[0], unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		if _, err := unix.Write(fd, []byte(file[1])); errors.Join(err, unix.Close(fd)) != nil {
			return fmt.Errorf("%s: %w", file[0], err)
		}
	}
	return nil
}

// layOut enters the sandbox's root folder, and returns Landlock's rules if the plan has any.
func layOut(p plan, s *setup, root *root) (*ruleset, error) {
	// Before the rules, which name the new mounts.
	if p.namespaces {
		if err := root.enter(s.layout); err != nil {
			return nil, err
		}
	}
	if err := unix.Chdir(s.dir); err != nil {
		return nil, &os.PathError{Op: "chdir", Path: s.dir, Err: err}
	}
	if !p.fileRules {
		return nil, nil
	}
	return newRuleset(p, s.rules)
}

// confine applies the plan to the calling thread, and returns once the supervisor lets the command run.
func confine(p plan, network *privateNetwork, laidOut <-chan *ruleset) error {
	// First, since it takes a capability and a call that the filter refuses.
	if !p.listener {
		if err := network.enter(); err != nil {
			return fmt.Errorf("network namespace: %w", err)
		}
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	// This sets no_new_privs too, so exec gives nothing back, not even to root.
	listener, err := installFilter(p.parts, p.listener)
	if err != nil {
		return err
	}
	if rules := <-laidOut; p.fileRules {
		if err := rules.restrict(); err != nil {
			return err
		}
	}
	if p.listener {
		if err := errors.Join(stageControl.send(message{words: []string{msgListener}, fds: []int{listener}}), unix.Close(listener)); err != nil {
			return err
		}
	}
	_, err = stageControl.receive() // msgGo
	return err
}

func dropCapabilities() error {
	// This fails past the last capability, and at once for an ordinary user, who has none to lose.
	for c := uintptr(0); unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0) == nil; {
		c++
	}
	var none [2]unix.CapUserData
	return os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func spawn(s *setup) (int, error) {
	attr := &syscall.ProcAttr{
		Env: s.env, Files: []uintptr{0, 1, 2},
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: s.foreground, Pdeathsig: unix.SIGKILL},
	}
	for _, fd := range s.files {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	pid, err := syscall.ForkExec(s.path, s.argv, attr)
	if errors.Is(err, unix.ENOEXEC) { // as execvp does for a script with no #! line
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", s.path}, s.argv[1:]...), attr)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return 0, execError{errno}
	}
	return pid, err
}

// follow reports the command's stops, and its end once every other process is gone too.
func follow(command int) error {
	go func() {
		// The supervisor sends nothing more, so this returns when it closes the channel or dies.
		_, _ = stageControl.receive()
		procs.KillDescendants()
		unix.Exit(0)
	}()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED|unix.WALL, nil)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		} else if pid != command {
			continue
		}
		if !status.Stopped() {
			procs.KillDescendants()
		}
		if err := stageControl.send(newMessage(msgStatus, int(status))); !status.Stopped() {
			return err
		}
	}
}
