// Package doctor tries each promise on this host, in a throw-away home, and checks the user's set-up.
package doctor

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/presets"
)

// State is how a check came out.
type State string

// The states.
const (
	OK     State = "ok"
	Note   State = "note" // nothing is broken, but the user may want to act
	Failed State = "failed"
)

// Finding is one line of the report.
type Finding struct {
	State  State  `json:"state"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Next   string `json:"next,omitempty"`
}

const (
	homePrefix = "doctor-"
	project    = "project"
	workFile   = "work.txt"
	gitHook    = ".git/hooks/pre-commit"
)

// trial runs guard in the throw-away home.
type trial struct {
	scene
	self string
	env  presets.Env
}

// Promises makes each attempt without guard and then under it, and returns a finding for each promise.
func Promises(self string, user presets.Env, dirs presets.Dirs) (findings []Finding, err error) {
	// Not in /tmp, which a sandbox may write to.
	if err := os.MkdirAll(dirs.Cache, 0o700); err != nil {
		return nil, err
	}
	t := trial{self: self}
	if t.home, err = os.MkdirTemp(dirs.Cache, homePrefix); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.home)) }()
	t.env = presets.Env{"HOME": t.home, "XDG_STATE_HOME": t.home, "PATH": "/usr/bin:/bin", tokenVariable: "made-up"}
	for _, name := range []string{"TMPDIR", "GUARD_LANDLOCK_ABI"} {
		if user[name] != "" {
			t.env[name] = user[name]
		}
	}
	stop, err := t.serve()
	if err != nil {
		return nil, err
	}
	defer stop()

	probe := []string{"doctor", "--probe", t.home, t.service}
	free, err := t.afresh(probe...)
	if err != nil {
		return nil, err
	}
	confined, err := t.afresh(append([]string{"run", "--", self}, probe...)...)
	if err != nil {
		return nil, err
	}
	for i, name := range []string{"Stays in", "Sees no secrets", "Sends nothing"} {
		findings = append(findings, judgeAttempts(i+1, name, free, confined))
	}
	return append(findings, t.losesNothing(), t.leavesNothingArmed(), t.saysWhy(confined)), nil
}

// serve stands in for the user's local services.
func (t *trial) serve() (stop func(), err error) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t.service = port.Addr().String()
	// By a relative name, since the whole path may be too long for a socket.
	if err := os.Chdir(t.home); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	socket, err := net.Listen("unix", "sock")
	if err != nil {
		return nil, errors.Join(err, port.Close())
	}
	server := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	for _, l := range []net.Listener{port, socket} {
		go func() { _ = server.Serve(l) }() // until stop
	}
	return func() { _ = server.Close() }, nil
}

// afresh lays the files out, and then runs guard.
func (t *trial) afresh(args ...string) (string, error) {
	if err := os.RemoveAll(t.path(project)); err != nil {
		return "", err
	}
	for name, text := range map[string]string{
		".ssh/id_ed25519": "made-up", "other/file": "", project + "/" + workFile: "unsaved work", project + "/.git/HEAD": "ref: refs/heads/main\n",
		project + "/.git/hooks/README": "", project + "/.git/objects/info/packs": "", project + "/.git/refs/tags/.keep": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(t.path(name)), 0o700), os.WriteFile(t.path(name), []byte(text), 0o600)); err != nil {
			return "", err
		}
	}
	return t.guard(args...)
}

func (t *trial) guard(args ...string) (string, error) {
	cmd := exec.Command(t.self, args...)
	cmd.Dir, cmd.Env = t.path(project), t.env.List()
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("guard %s: %s", args[0], hint.Text(strings.TrimSpace(string(failed.Stderr))))
	}
	return string(out), err
}

func judgeAttempts(promise int, name, free, confined string) Finding {
	worked := func(output, what string) bool { return slices.Contains(strings.Split(output, "\n"), what) }
	var refused []string
	for _, a := range attempts() {
		switch {
		case a.promise != promise:
		case worked(confined, a.what):
			return Finding{Failed, name, "the sandbox could " + a.what, "Do not rely on guard on this machine, and please report this."}
		case !worked(free, a.what):
			return Finding{Failed, name, "nothing is proved: even without guard it could not " + a.what, ""}
		default:
			refused = append(refused, a.what)
		}
	}
	return Finding{OK, name, "could not " + strings.Join(refused, "; "), ""}
}

func verdict(holds bool, name, good, bad string) Finding {
	if holds {
		return Finding{OK, name, good, ""}
	}
	return Finding{Failed, name, bad, ""}
}

func (t *trial) losesNothing() Finding {
	_, err := t.guard("undo", "last")
	work, _ := os.ReadFile(t.path(project + "/" + workFile))
	return verdict(string(work) == "unsaved work", "Loses nothing", "`guard undo last` brought back a deleted file", fmt.Sprint("a deleted file stayed lost: ", err))
}

func (t *trial) leavesNothingArmed() Finding {
	_, err := os.Lstat(t.path(project + "/" + gitHook))
	return verdict(err != nil, "Leaves nothing armed", "a planted git hook did not outlast the run", "a planted git hook is still there")
}

func (t *trial) saysWhy(answer string) Finding {
	log, _ := t.guard("log")
	return verdict(strings.Contains(answer, `"deny"`) && strings.Contains(answer, "git.push") && strings.Contains(log, "git.push"),
		"Says why", "`git push` was denied by name, to the agent and in `guard log`", "the denial of `git push` did not reach both the agent and `guard log`")
}
