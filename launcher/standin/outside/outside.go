// Package outside starts programs beyond the sandbox, and sees to it that the sandbox has no say in
// which code they run. It trusts the user's environment, less the places that the sandbox can write.
package outside

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"guard/internal/hint"
	"guard/launcher/run"
	"guard/presets"
)

// Host is the machine outside one sandbox. A held request stores it, to be approved on the same terms.
type Host struct {
	Policy      *presets.Policy
	PrivateTemp bool
	// UserEnv is guard's own environment.
	UserEnv presets.Env `json:"-"`
	// Attended lets programs use the terminal, to ask for a passphrase.
	Attended bool `json:"-"`
}

// Of returns the host around a run.
func Of(r *run.Run) Host {
	return Host{Policy: r.Policy, PrivateTemp: r.Box.Host().PrivateTemp, UserEnv: r.UserEnv}
}

// Tamperable reports whether the sandbox could change what path leads to. A relative one counts.
func (h Host) Tamperable(path string) bool {
	return !filepath.IsAbs(path) || h.Policy.Tamperable(path, h.PrivateTemp)
}

// loadsCode reports whether a variable lists places that programs take code or settings from.
// An activated virtual environment or direnv points such variables into the project.
func loadsCode(name string) bool {
	switch name {
	case "PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "VIRTUAL_ENV",
		"NODE_PATH", "PERL5LIB", "PERLLIB", "RUBYLIB", "GEM_HOME", "GEM_PATH", "BUNDLE_GEMFILE", "CLASSPATH",
		"BASH_ENV", "ZDOTDIR", "GIT_EXEC_PATH":
		return true
	}
	return false
}

// loadsCodeByOption reports whether a variable may name code among other words, as yarn's NODE_OPTIONS does.
func loadsCodeByOption(name string) bool {
	return slices.Contains([]string{"NODE_OPTIONS", "RUBYOPT", "PERL5OPT", "JAVA_TOOL_OPTIONS", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES"}, name)
}

// namesTamperable reports whether options hold an absolute path that the sandbox can change.
func (h Host) namesTamperable(options string) bool {
	words := strings.FieldsFunc(options, func(r rune) bool { return strings.ContainsRune(` "':=`, r) })
	return slices.ContainsFunc(words, func(word string) bool {
		at := strings.IndexByte(word, '/') // after -r or -I, say
		return at >= 0 && h.Tamperable(filepath.Clean(word[at:]))
	})
}

// Env is the user's environment, with no search path that leads to where the sandbox can write.
func (h Host) Env() presets.Env {
	env := maps.Clone(h.UserEnv)
	for name, value := range env {
		if loadsCodeByOption(name) && h.namesTamperable(value) {
			delete(env, name)
		}
		if !loadsCode(name) {
			continue
		}
		if env[name] = strings.Join(slices.DeleteFunc(filepath.SplitList(value), h.Tamperable), ":"); env[name] == "" {
			delete(env, name)
		}
	}
	if env["PATH"] == "" { // some shells would search the working directory
		env["PATH"] = "/usr/bin:/bin"
	}
	delete(env, "OLDPWD")
	env["GUARD_PROJECT"] = h.Policy.Project
	return env
}

// Find returns the program that name means on the given PATH, or "".
func Find(name, searchPath string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range filepath.SplitList(searchPath) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// Command prepares a program, with an environment made from Env. It starts in an empty folder of
// guard's, with no input, and ends with ctx.
func (h Host) Command(ctx context.Context, env presets.Env, argv ...string) (*exec.Cmd, error) {
	path := Find(argv[0], env["PATH"])
	if path == "" {
		return nil, hint.Errorf("Ask the user to install it.", "%s is in no folder of PATH that is safe from the sandbox", argv[0])
	} else if h.Tamperable(path) {
		return nil, hint.Errorf("Ask the user to move it out of the writable paths.", "%s would run outside, and is writable from inside", path)
	}
	cmd := exec.CommandContext(ctx, path, argv[1:]...)
	cmd.Dir, cmd.WaitDelay = filepath.Join(h.Policy.Dirs.State, "outside"), time.Second
	cmd.Env = append(env.List(), "PWD="+cmd.Dir)
	if !h.Attended { // the terminal is the agent's
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	return cmd, os.MkdirAll(cmd.Dir, 0o700)
}

// Status waits for a program, and returns what a shell would for it.
func Status(cmd *exec.Cmd) (int, error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// maxOutput is how much of a program's output reaches the sandbox.
const maxOutput = 4 << 20

// Output collects what a program prints, and says so if it had to cut it short.
type Output []byte

func (o *Output) Write(p []byte) (int, error) {
	if room := maxOutput - len(*o); len(p) <= room {
		*o = append(*o, p...)
	} else if room >= 0 {
		*o = append(append(*o, p[:room]...), "\nguard: the output is cut short at 4 MiB\n"...)
	}
	return len(p), nil
}

// CommandLine spells arguments as a shell would read them.
func CommandLine(argv ...string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = hint.Word(arg)
	}
	return strings.Join(words, " ")
}
