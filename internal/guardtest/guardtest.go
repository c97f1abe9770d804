// Package guardtest builds guard and gives tests a throw-away home and project to run it in.
package guardtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"guard/presets"
)

// base is not /tmp, which a sandbox may write to, and any user can enter it.
const base = "/var/tmp"

// nobody is the ordinary user of a test that runs as root.
const nobody = 65534

var (
	mu     sync.Mutex
	built  = map[string]string{}
	binDir = sync.OnceValues(func() (string, error) { return openTemp("guard-bin-") })
)

// Main is a TestMain that removes the programs built for the tests.
func Main(m *testing.M) {
	code := m.Run()
	if dir, err := binDir(); err == nil {
		_ = os.RemoveAll(dir)
	}
	os.Exit(code)
}

func openTemp(prefix string) (string, error) {
	dir, err := os.MkdirTemp(presets.Real(base), prefix)
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// Build compiles a main package of this module, once, and returns the program.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	mu.Lock()
	defer mu.Unlock()
	if built[pkg] == "" {
		dir, err := binDir()
		Check(t, err)
		path := filepath.Join(dir, filepath.Base(pkg))
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, pkg)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("go build %s: %v\n%s", pkg, err, out)
		}
		built[pkg] = path
	}
	return built[pkg]
}

// Guard returns the guard binary.
func Guard(t testing.TB) string { return Build(t, "guard/cmd/guard") }

// Check fails the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// World is a throw-away home with a project in it.
type World struct {
	T       testing.TB
	Root    string // holds Home
	Home    string
	Project string // ~/code/app
	// Dir is where commands start; at first, Project.
	Dir string
	Env presets.Env
	// Ordinary runs commands as an ordinary user even when the test runs as root.
	Ordinary bool
	// Prefix goes before each guard command, to simulate another host.
	Prefix []string
}

// New makes a World with an empty project.
func New(t testing.TB) *World {
	t.Helper()
	root, err := openTemp("guard-")
	Check(t, err)
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+rwX", root).Run() // Go's module cache is read-only
		Check(t, os.RemoveAll(root))
	})
	w := &World{T: t, Root: root, Home: root + "/home", Project: root + "/home/code/app"}
	w.Dir = w.Project
	w.Env = presets.Env{"HOME": w.Home, "PATH": "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin", "LANG": "C.UTF-8", "TERM": "xterm", "SHELL": "/bin/bash"}
	if temp := os.Getenv("TMPDIR"); temp != "" { // macOS finds its per-user folders from it
		w.Env["TMPDIR"] = temp
	}
	Check(t, os.MkdirAll(w.Project, 0o755))
	w.Write("~/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n")
	return w
}

// Repo makes the project a repository with main.txt committed.
func (w *World) Repo() *World {
	w.T.Helper()
	w.Write("main.txt", "one\n")
	w.Sh("git init -q && git add -A && git commit -qm first").Succeeds()
	return w
}

// Path makes a name absolute: from home if it begins with ~/, else from the project.
func (w *World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	} else if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Project, name)
}

// Write creates a file and its parents. One that begins with #! is executable.
func (w *World) Write(name, content string) string {
	w.T.Helper()
	path, mode := w.Path(name), fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Check(w.T, os.MkdirAll(filepath.Dir(path), 0o755))
	// A child forked meanwhile would hold the file open for writing, and nobody could run it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Check(w.T, os.WriteFile(path, []byte(content), mode))
	return path
}

// Read returns a file's content, or "" if there is none.
func (w *World) Read(name string) string {
	data, _ := os.ReadFile(w.Path(name))
	return string(data)
}

// Presets writes the user's presets file.
func (w *World) Presets(yaml string) { w.Write("~/.config/guard/presets.yaml", yaml) }

// Policy resolves the policy of `guard run claude`, with more presets if given.
func (w *World) Policy(names ...string) *presets.Policy {
	w.T.Helper()
	policy, err := presets.Resolve(presets.Request{Dir: w.Dir, Env: w.Env, Command: "claude", Presets: names})
	Check(w.T, err)
	return policy
}

// Command prepares a program to run in the World, without guard. It is killed after five minutes, or with the test.
func (w *World) Command(argv ...string) *exec.Cmd {
	w.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	w.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, w.Env.List(), 2*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.Ordinary && os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		Check(w.T, filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && info.Sys().(*syscall.Stat_t).Uid != nobody {
				_ = os.Lchown(path, nobody, nobody) // a running command may have removed it
			}
			return nil
		}))
	}
	return cmd
}

// GuardCommand prepares a guard command.
func (w *World) GuardCommand(args ...string) *exec.Cmd {
	w.T.Helper()
	return w.Command(append(append(append([]string{}, w.Prefix...), Guard(w.T)), args...)...)
}

// Sh runs a script without guard.
func (w *World) Sh(script string) Result {
	w.T.Helper()
	return w.Wait(w.Command("sh", "-c", script))
}

// Guard runs a guard command.
func (w *World) Guard(args ...string) Result {
	w.T.Helper()
	return w.Wait(w.GuardCommand(args...))
}

// Confined runs a script under `guard run`, with its flags.
func (w *World) Confined(script string, flags ...string) Result {
	w.T.Helper()
	return w.Guard(append(append([]string{"run"}, flags...), "--", "sh", "-c", script)...)
}

// Wait runs a prepared command to its end.
func (w *World) Wait(cmd *exec.Cmd) Result {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil && !errors.Is(err, exec.ErrWaitDelay) {
		w.T.Fatal(err)
	}
	return Result{w.T, cmd.Args[1:], stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Result is how a command ended.
type Result struct {
	t              testing.TB
	argv           []string
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

func (r Result) String() string {
	return fmt.Sprintf("%q exited with %d\nstdout: %s\nstderr: %s", r.argv, r.Code, r.Stdout, r.Stderr)
}

// Succeeds fails the test unless the status was 0.
func (r Result) Succeeds() Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits fails the test unless the status was code.
func (r Result) Exits(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want status %d, but %s", code, r)
	}
	return r
}

// Says fails the test unless the output, on either stream, holds each text.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Errorf("want %q in the output, but %s", text, r)
		}
	}
	return r
}

// Eventually waits for a condition that another process brings about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
