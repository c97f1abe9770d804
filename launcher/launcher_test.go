package launcher_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

func onHosts(t *testing.T, test func(*testing.T, *guardtest.World)) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), test)
}

func TestStatusAndStreams(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		cmd := w.GuardCommand("run", "sh", "-c", `cat; printf '%s|' "$@"; echo err >&2; exit 7`, "sh", "", "a b", "--dry-run", "\xff\n")
		cmd.Stdin = strings.NewReader("in\x00put ")
		if r := w.Wait(cmd).Exits(7); r.Stdout != "in\x00put |a b|--dry-run|\xff\n|" || r.Stderr != "err\n" {
			t.Error(r)
		}
		for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGINT, syscall.SIGPIPE} {
			cmd := w.GuardCommand("run", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", s))
			r := w.Wait(cmd)
			if status := cmd.ProcessState.Sys().(syscall.WaitStatus); !status.Signaled() || status.Signal() != s || r.Stderr != "" {
				t.Errorf("want death by %v, but %s", s, r)
			}
		}
		if entries, _ := os.ReadDir(w.Project); len(entries) > 0 {
			t.Errorf("left in the project: %v", entries)
		}
	})
}

func TestFailuresToStart(t *testing.T) {
	w := guardtest.New(t)
	w.Write("data", "text")
	w.Write("orphan", "#!/no/such/interpreter\n")
	guardtest.Check(t, os.Chmod(w.Write("bare", "echo from sh"), 0o755))
	w.Guard("run", "no-such-program").Exits(127).Says("guard: no-such-program: command not found")
	w.Guard("run", "./data").Exits(126).Says("not an executable file")
	w.Guard("run", "./orphan").Exits(127).Says("interpreter")
	w.Guard("run", "./bare").Succeeds().Says("from sh")
	w.Guard("run").Exits(125).Says("name the command")
	w.Guard("run", "--no-such-flag", "true").Exits(125).Says("no-such-flag")
	w.Guard("run", "--preset", "strcit", "true").Exits(125).Says(`did you mean "strict"`)
	w.Confined("guard run true").Exits(125).Says("inside guard run")
	for _, dir := range []string{"/", w.Root, w.Home} {
		w.Dir = dir
		w.Guard("run", "true").Exits(125).Says("whole home folder")
	}
	w.Dir = w.Project
	w.Sh("mkdir gone && cd gone && rmdir ../gone && " + guardtest.Guard(t) + " run true").Exits(125).Says("working directory was deleted")
}

func TestReadOnlyHome(t *testing.T) {
	w := guardtest.New(t)
	w.Ordinary = true
	guardtest.Check(t, os.Chmod(w.Home, 0o555))
	w.Guard("run", "true").Exits(125).Says("permission denied", "XDG_STATE_HOME")
	w.Env["XDG_STATE_HOME"], w.Env["XDG_CACHE_HOME"] = w.Root+"/state", w.Root+"/cache"
	w.Guard("run", "true").Succeeds()
}

// start returns once the script has printed a line.
func start(t *testing.T, w *guardtest.World, script string) (*exec.Cmd, *bufio.Scanner) {
	t.Helper()
	cmd := w.GuardCommand("run", "sh", "-c", script)
	out, err := cmd.StdoutPipe()
	guardtest.Check(t, err)
	guardtest.Check(t, cmd.Start())
	lines := bufio.NewScanner(out)
	if !lines.Scan() {
		t.Fatal("the command printed nothing")
	}
	return cmd, lines
}

func TestSignalsArriveOnce(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		cmd, lines := start(t, w, `for s in HUP INT USR1 WINCH; do trap "echo $s" $s; done; trap 'exit 9' TERM; echo ready; while :; do sleep 0.02; done`)
		for name, s := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "USR1": syscall.SIGUSR1, "WINCH": syscall.SIGWINCH} {
			guardtest.Check(t, syscall.Kill(-cmd.Process.Pid, s))
			if lines.Scan(); lines.Text() != name {
				t.Fatalf("sent %s, and the command saw %q", name, lines.Text())
			}
		}
		guardtest.Check(t, cmd.Process.Signal(syscall.SIGTERM))
		if lines.Scan() {
			t.Errorf("%s came twice", lines.Text())
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
			t.Errorf("the status is %v", cmd.ProcessState)
		}
	})
}

// daemon leaves its session, its parent and its output behind, and holds a lock on a file for as long as it lives.
const daemon = `perl -e 'use POSIX; exit if fork; setsid; exit if fork; open F, ">lock"; flock F, 2; print "up\n"; close STDOUT; close STDERR; sleep 100' | head -1`

func locked(t *testing.T, w *guardtest.World) bool {
	f, err := os.Open(w.Path("lock"))
	guardtest.Check(t, err)
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func TestNothingOutlivesTheRun(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		if w.Sh(strings.Replace(daemon, "100", "1", 1)).Says("up"); !locked(t, w) {
			t.Fatal("without guard the daemon should live on")
		}
		if w.Confined(daemon).Succeeds().Says("up"); locked(t, w) {
			t.Error("the daemon outlived the run")
		}

		cmd, _ := start(t, w, daemon+"; sleep 100")
		guardtest.Check(t, cmd.Process.Kill())
		_ = cmd.Wait()
		guardtest.Eventually(t, "the daemon dies with the supervisor", func() bool { return !locked(t, w) })
		w.Guard("log").Succeeds()
		if left, _ := filepath.Glob(w.Path("~/.local/state/guard/runs/*")); len(left) > 0 {
			t.Errorf("the next command left %v", left)
		}
	})
}

func TestFiftyRunsAtOnce(t *testing.T) {
	w := guardtest.New(t).Repo()
	var runs sync.WaitGroup
	for i := range 50 {
		cmd := w.GuardCommand("run", "sh", "-c", fmt.Sprintf("echo %d > out%[1]d; sleep 0.2; cat out%[1]d", i))
		runs.Go(func() {
			if r := w.Wait(cmd); r.Code != 0 || r.Stdout != fmt.Sprintln(i) || r.Stderr != "" {
				t.Error(r)
			}
		})
	}
	runs.Wait()
	if left, _ := filepath.Glob(w.Path("~/.local/state/guard/runs/*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCommits(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		w.Repo().Sh("mkdir sub && git worktree add -q ../linked").Succeeds()
		for _, dir := range []string{w.Project, w.Project + "/sub", w.Path("~/code/linked")} {
			w.Dir = dir
			r := w.Confined("echo x > new.txt && git add -A . && git commit -qm " + filepath.Base(dir)).Succeeds()
			if subject := w.Sh("git log -1 --format=%s").Stdout; subject != filepath.Base(dir)+"\n" {
				t.Errorf("in %s the last commit is %q; %s", dir, subject, r)
			}
		}
		w.Dir = w.Project + "/sub"
		w.Confined("cat ../main.txt && ! echo x >> ../main.txt").Succeeds().Says("one", "--allow")
	})
}

func TestProjectAndHomeInTemp(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		root, err := os.MkdirTemp("/tmp", "guard-")
		guardtest.Check(t, err)
		defer os.RemoveAll(root)
		w.Root, w.Home, w.Project, w.Dir, w.Env["HOME"] = root, root+"/home", root+"/app", root+"/app", root+"/home"
		w.Write("~/notes", "private")
		w.Write("main.txt", "one")
		w.Confined(`cat main.txt && echo x > new && echo x > "$TMPDIR/a" && ! cat ~/notes && ! echo x > ~/planted`).Succeeds()
	})
}
