package launcher

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"guard/internal/hint"
	"guard/launcher/run"
	"guard/presets"
)

// ProgramError is a command that cannot be started. Code is what a shell would exit with.
type ProgramError struct {
	error
	Code int
}

func (e *ProgramError) Unwrap() error { return e.error }

// findProgram looks the command up, and lets the sandbox read it, since the user named it.
func findProgram(policy *presets.Policy, name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return "", &ProgramError{errors.New(name + ": command not found"), 127}
	} else if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", &ProgramError{errors.New(name + ": not an executable file"), 126}
	}
	whole := path
	if !filepath.IsAbs(path) {
		whole = policy.Project + "/" + path
	}
	if _, limited := policy.LimitOn(presets.Real(whole)); !limited {
		policy.Grant(whole, presets.Read, "command")
	}
	return path, nil
}

// cannotRun words a failed exec inside the sandbox.
func cannotRun(name string, errno syscall.Errno) error {
	err := hint.Errorf("If it, or its interpreter, lies outside the readable paths, pass that folder to --read.", "%s: %w", name, errno)
	if errno == syscall.ENOENT {
		return &ProgramError{err, 127}
	}
	return &ProgramError{err, 126}
}

// offerGuard puts this guard on the sandbox's PATH, wherever it lies and whatever its name, for `guard trash` and its kin.
func offerGuard(r *run.Run) error {
	if found, err := exec.LookPath("guard"); err == nil && found == r.Policy.Self {
		return nil
	}
	if path := r.Env["PATH"]; path != "" {
		r.Env["PATH"] = r.Dir + string(filepath.ListSeparator) + path
	}
	return os.Symlink(r.Policy.Self, filepath.Join(r.Dir, "guard"))
}
