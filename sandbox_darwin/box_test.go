package darwin

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"guard/internal/guardtest"
	"guard/internal/sandbox"
	"guard/presets"
)

// On a Mac these tests use sandbox-exec. On Linux they use a stand-in, which shows that the keeper
// and the supervisor do their part, and nothing about Seatbelt.

func TestMain(m *testing.M) {
	actAsSystemTool()
	Stage()
	if len(os.Args) == 4 && os.Args[1] == "--supervise" {
		supervise(os.Args[2], os.Args[3])
	}
	os.Exit(m.Run())
}

// supervise stands for guard, running a script in the working directory on guard's own descriptor 3.
func supervise(program, script string) {
	dir, _ := os.Getwd()
	spec, err := specFor(dir, presets.ParseEnv(os.Environ()), script)
	spec.Files = []*os.File{os.NewFile(3, "out")}
	spec.Terminal, _ = os.Open("/dev/tty")
	b := newBox(program, testListers())
	if err == nil {
		err = b.Start(spec)
	}
	if err == nil {
		_, err = b.Wait()
	}
	if err = errors.Join(err, b.Close()); err != nil {
		panic(err)
	}
	os.Exit(0)
}

func specFor(dir string, env presets.Env, script string) (sandbox.Spec, error) {
	p, err := presets.Resolve(presets.Request{Dir: dir, Env: env})
	if err != nil {
		return sandbox.Spec{}, err
	}
	return sandbox.Spec{Policy: p, Path: "/bin/bash", Argv: []string{"bash", "-c", script}, Env: env.List(), Agent: true, Settle: func() error { return nil }},
		errors.Join(os.MkdirAll(p.Dirs.State, 0o700), os.MkdirAll(p.Dirs.Temp(), 0o700))
}

// trial is a script in a box. All that it starts holds descriptor 3, so the end of out is the end of them all.
type trial struct {
	*guardtest.World
	box  *box
	spec sandbox.Spec
	out  *bufio.Reader
}

func newTrial(t *testing.T, script string) *trial {
	w := guardtest.New(t)
	spec, err := specFor(w.Project, w.Env, script)
	guardtest.Check(t, err)
	out, in, err := os.Pipe()
	guardtest.Check(t, err)
	guardtest.Check(t, out.SetDeadline(time.Now().Add(time.Minute)))
	spec.Files = []*os.File{in}
	b := newBox(testProgram(t), testListers())
	t.Cleanup(func() { b.Close() })
	return &trial{w, b, spec, bufio.NewReader(out)}
}

func (tr *trial) start() error {
	defer tr.spec.Files[0].Close()
	return tr.box.Start(tr.spec)
}

func (tr *trial) wait() syscall.WaitStatus {
	tr.T.Helper()
	status, err := tr.box.Wait()
	guardtest.Check(tr.T, err)
	return status
}

func (tr *trial) line() string {
	tr.T.Helper()
	line, err := tr.out.ReadString('\n')
	guardtest.Check(tr.T, err)
	return strings.TrimSpace(line)
}

func (tr *trial) rest() string {
	tr.T.Helper()
	text, err := io.ReadAll(tr.out)
	guardtest.Check(tr.T, err)
	return string(text)
}

func (tr *trial) run() string {
	tr.T.Helper()
	guardtest.Check(tr.T, tr.start())
	tr.wait()
	guardtest.Check(tr.T, tr.box.Close())
	return tr.rest()
}

func (tr *trial) supervisor() *exec.Cmd {
	cmd := tr.Command(tr.spec.Policy.Self, "--supervise", tr.box.program, tr.spec.Argv[2])
	cmd.ExtraFiles = tr.spec.Files
	return cmd
}

// daemon leaves a process with no parent, in a session of its own.
const daemon = `perl -MPOSIX -e 'fork and exit; setsid; fork and exit; $| = 1; print "$$\n"; sleep 600' >&3`

func TestCommandGetsItsSpec(t *testing.T) {
	if !isolated(t) {
		return
	}
	leaked, err := syscall.Open("/dev/null", syscall.O_WRONLY, 0)
	guardtest.Check(t, err)
	guardtest.Check(t, errors.Join(dupTo(leaked, 60), syscall.Close(leaked)))
	defer syscall.Close(60)
	tr := newTrial(t, `printf '%s|' "$0" "$ODD" "$(pwd -P)" >&3; for fd in 4 5 6 60; do (: >&$fd) 2>/dev/null && echo "open $fd" >&3; done; exit 7`)
	tr.spec.Argv, tr.spec.Env = append(tr.spec.Argv, "\xff\n\"é"), append(tr.spec.Env, "ODD=\xfe=")
	guardtest.Check(t, tr.start())
	if status := tr.wait(); status.ExitStatus() != 7 {
		t.Errorf("status %#x", status)
	}
	if got, want := tr.rest(), "\xff\n\"é|\xfe=|"+tr.Project+"|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := tr.box.Signal(syscall.SIGTERM); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("a signal after the end: %v", err)
	}
}

func TestStopsAndSignals(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, `kill -TERM $PPID; kill -TSTP $PPID; echo $$ >&3; exec sleep 600`)
	guardtest.Check(t, tr.start())
	if group, _ := syscall.Getpgid(tr.box.Group()); tr.line() != strconv.Itoa(group) {
		t.Error("the command does not lead its own group")
	}
	guardtest.Check(t, tr.box.Signal(syscall.SIGTSTP))
	if status := tr.wait(); !status.Stopped() {
		t.Errorf("status %#x", status)
	}
	guardtest.Check(t, errors.Join(tr.box.Signal(syscall.SIGCONT), tr.box.Signal(syscall.SIGTERM)))
	if status := tr.wait(); status.Signal() != syscall.SIGTERM {
		t.Errorf("status %#x", status)
	}
}

func TestCloseEndsDaemonsAndNothingElse(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, daemon+`; kill -STOP $PPID`)
	bystander := tr.Command("sleep", "600")
	guardtest.Check(t, errors.Join(bystander.Start(), tr.start()))
	pid, _ := strconv.Atoi(tr.line())
	if err := syscall.Kill(pid, 0); pid == 0 || err != nil {
		t.Fatalf("no daemon: %v", err)
	}
	guardtest.Check(t, tr.box.Close())
	tr.rest()
	guardtest.Check(t, bystander.Process.Signal(syscall.SIGTERM))
	if err := bystander.Wait(); fmt.Sprint(err) != "signal: terminated" {
		t.Errorf("the process outside ended with %v", err)
	}
}

func TestAllEndsWithTheSupervisor(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, daemon+`; sleep 600`)
	cmd := tr.supervisor()
	guardtest.Check(t, errors.Join(cmd.Start(), tr.spec.Files[0].Close()))
	tr.line()
	guardtest.Check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	if err := cmd.Wait(); err == nil {
		t.Error("the supervisor ended by itself")
	}
	tr.rest()
}

func TestKilledKeeperIsReported(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, `exec sleep 600`)
	guardtest.Check(t, errors.Join(tr.start(), tr.box.keeper.Process.Kill()))
	if _, err := tr.box.Wait(); err == nil {
		t.Error("Wait saw nothing wrong")
	}
	if err := tr.box.Close(); !strings.Contains(fmt.Sprint(err), "may be left") {
		t.Errorf("Close returned %v", err)
	}
	tr.rest()
}

func TestCommandGetsTheTerminal(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, `stty raw && stty sane && echo ready >&3 && read line && echo "$line" >&3`)
	cmd := tr.supervisor()
	terminal, err := pty.Start(cmd)
	guardtest.Check(t, errors.Join(err, tr.spec.Files[0].Close()))
	defer terminal.Close()
	go io.Copy(io.Discard, terminal) //nolint:errcheck // it ends with the terminal
	tr.line()
	fmt.Fprintln(terminal, "typed")
	if got := tr.line(); got != "typed" {
		t.Errorf("read %q", got)
	}
	guardtest.Check(t, cmd.Wait())
}

func TestMissingProgram(t *testing.T) {
	if !isolated(t) {
		return
	}
	tr := newTrial(t, "")
	tr.spec.Path = tr.Path("absent")
	if err, ok := errors.AsType[*sandbox.ExecError](tr.start()); !ok || err.Err != syscall.ENOENT {
		t.Errorf("got %v", err)
	}
}

// portTrial tries a server of the user's and one that the policy lists.
func portTrial(t *testing.T) *trial {
	var ports [2]presets.Port
	for i := range ports {
		l, port, err := listen()
		guardtest.Check(t, err)
		t.Cleanup(func() { l.Close() })
		ports[i] = port
	}
	script := fmt.Sprintf(`try() { (: </dev/tcp/127.0.0.1/$2) 2>/dev/null && echo $1; }; try user %d; try listed %d`, ports[0], ports[1])
	tr := newTrial(t, "exec >&3; "+script)
	tr.Wait(tr.Command("bash", "-c", script)).Says("user", "listed")
	tr.spec.Policy.Ports = []presets.Listed[presets.Port]{{Value: ports[1]}}
	return tr
}

func TestListeningPortsAreClosed(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, listers := range [][][]string{testListers(), {{"/usr/bin/true"}}} {
		tr := portTrial(t)
		tr.box.listers = listers
		if got := tr.run(); got != "listed\n" {
			t.Errorf("with %v, reached %q", listers, got)
		}
	}
}
