package darwin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

// The keeper is guard itself, as the first process under the profile. macOS has no process namespace
// and no signal for a parent's death. So the keeper starts the command, waits for its pipe from the
// supervisor to close, and then kills whatever Seatbelt lets it signal: just the run's processes,
// wherever they have moved. It has no right that the command lacks.
const keeperFlag = "--seatbelt-keeper"

// The keeper's descriptors.
const (
	ordersFD = 3 + iota
	reportsFD
	terminalFD
	firstFileFD
)

// lastPID is the highest process id on macOS.
const lastPID = 99999

// kill is replaced by the tests on Linux, where the keeper's own threads answer to process ids.
var kill = syscall.Kill

// order is the supervisor's one message. Its text is bytes, which JSON carries unchanged.
type order struct {
	Path, Dir []byte
	Argv, Env [][]byte
	Files     int
	Terminal  bool
	Canary    canary
}

// report is a message from the keeper: first how the start went, then each change in the command.
type report struct {
	Unconfined string // why the profile cannot be trusted
	PortsLeak  string // why its rules for ports cannot
	Errno      syscall.Errno
	PID        int
	Status     syscall.WaitStatus
}

// Stage takes over, and never returns, if this process is a keeper.
func Stage() {
	if len(os.Args) != 2 || os.Args[1] != keeperFlag {
		return
	}
	if err := keep(os.NewFile(ordersFD, "orders"), json.NewEncoder(os.NewFile(reportsFD, "reports"))); err != nil {
		fmt.Fprintln(os.Stderr, "guard:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func keep(orders io.Reader, reports *json.Encoder) error {
	// Caught, not ignored: the command would inherit an ignored signal.
	for s := syscall.SIGHUP; s < 32; s++ {
		if s != syscall.SIGURG && s != syscall.SIGCHLD && !signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	var o order
	if err := json.NewDecoder(orders).Decode(&o); err != nil {
		return fmt.Errorf("the keeper got no order: %w", err)
	}
	if err := o.Canary.checkConfined(); err != nil {
		return reports.Encode(report{Unconfined: err.Error()})
	}
	if err := o.Canary.checkPorts(); err != nil {
		return reports.Encode(report{PortsLeak: err.Error()})
	}
	if err := keepDescriptors(); err != nil {
		return err
	}
	pid, err := o.start()
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return reports.Encode(report{Errno: errno})
	} else if err != nil {
		return err
	}
	defer sweep()
	go follow(pid, reports)
	_, err = io.Copy(io.Discard, orders)
	return err
}

// keepDescriptors keeps the pipes, and whatever the user's shell left open, from the command.
func keepDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0) // ReadDir may stat them, which fails for some on macOS
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func (o *order) start() (int, error) {
	files := []uintptr{0, 1, 2}
	for i := range o.Files {
		files = append(files, uintptr(firstFileFD+i))
		defer syscall.Close(firstFileFD + i)
	}
	text := func(b []byte) string { return string(b) }
	return syscall.ForkExec(string(o.Path), each(o.Argv, text), &syscall.ProcAttr{
		Dir: string(o.Dir), Env: each(o.Env, text), Files: files,
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: o.Terminal, Ctty: terminalFD},
	})
}

// follow reports until the command is gone. A failed write means that the supervisor is, and the sweep follows.
func follow(pid int, reports *json.Encoder) {
	for r := (report{PID: pid}); reports.Encode(r) == nil; {
		_, err := syscall.Wait4(pid, &r.Status, syscall.WUNTRACED, nil)
		for errors.Is(err, syscall.EINTR) {
			_, err = syscall.Wait4(pid, &r.Status, syscall.WUNTRACED, nil)
		}
		if err != nil {
			return
		}
	}
}

// sweep kills the run's processes, until a pass finds none that is new: a zombie answers for ever.
// It tries each id, because a list of processes would have to be open to the command too.
func sweep() {
	killed := map[int]bool{os.Getpid(): true}
	for before := 0; before < len(killed); {
		before = len(killed)
		for pid := 2; pid <= lastPID; pid++ {
			if !killed[pid] && kill(pid, syscall.SIGKILL) == nil {
				killed[pid] = true
			}
		}
	}
}
