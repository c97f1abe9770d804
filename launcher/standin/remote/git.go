package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/gitconfig"
	"guard/internal/hint"
	"guard/launcher/standin/githelper"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// git runs git outside, with the user's global configuration and nothing of the project's.
type git struct {
	host outside.Host
	env  presets.Env
	// rules are the user's global insteadOf and pushInsteadOf.
	rules []setting
}

func newGit(ctx context.Context, host outside.Host) (git, error) {
	g := git{host: host, env: host.Env()}
	maps.DeleteFunc(g.env, func(name, _ string) bool { return !keepsOutside(name) })
	g.env["GIT_DIR"], g.env["GIT_ALLOW_PROTOCOL"] = os.DevNull, "https:http:ssh:git:file"
	if !host.Attended {
		g.env["GIT_TERMINAL_PROMPT"] = "0"
	}
	config, err := g.config(ctx)
	if err != nil {
		return g, err
	}
	// An includeIf that holds for the project would not for the mirror, and may choose the key to log in with.
	more := false
	for _, e := range config {
		if _, condition, _ := gitconfig.Split(e.Key); e.IsInclude() && holdsFor(host.Policy, condition, e.dir()) {
			githelper.AddConfig(g.env, "include.path", e.Path(e.dir(), host.Policy.Dirs.Home))
			more = true
		}
	}
	if more {
		if config, err = g.config(ctx); err != nil {
			return g, err
		}
	}
	for _, e := range config {
		if strings.HasPrefix(e.Key, "url.") {
			g.rules = append(g.rules, setting{e.Key, e.Value})
		}
	}
	githelper.AddConfig(g.env, "core.hooksPath", os.DevNull)
	githelper.AddConfig(g.env, "gc.autoDetach", "false")
	githelper.AddConfig(g.env, "maintenance.autoDetach", "false")
	return g, g.checkSources(config)
}

// keepsOutside drops the variables that would lead git to another repository, or print credentials.
func keepsOutside(name string) bool {
	rest, ok := strings.CutPrefix(name, "GIT_")
	for _, prefix := range []string{"CONFIG_", "SSH", "SSL_", "HTTP_", "PROXY_", "ASKPASS", "EXEC_PATH"} {
		ok = ok && !strings.HasPrefix(rest, prefix)
	}
	return !ok
}

// sourced is a config entry and the file that it came from, if any.
type sourced struct {
	gitconfig.Entry
	file string
}

func (e sourced) dir() string { return filepath.Dir(e.file) }

func (g git) config(ctx context.Context) ([]sourced, error) {
	out, err := g.output(ctx, nil, "config", "--list", "--show-origin", "-z")
	var config []sourced
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		var e sourced
		e.Key, e.Value, _ = strings.Cut(fields[1], "\n")
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			e.file = file
		}
		config = append(config, e)
	}
	return config, err
}

// holdsFor reports whether an includeIf's condition is a gitdir that matches the project's. dir holds the file that says so.
func holdsFor(policy *presets.Policy, condition, dir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	gitDir := policy.Repo.GitDir
	switch {
	case kind != "gitdir" && kind != "gitdir/i" || gitDir == "":
		return false
	case strings.HasPrefix(pattern, "~/"):
		pattern = presets.Real(policy.Dirs.Home) + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		pattern = presets.Real(dir) + pattern[1:]
	case !strings.HasPrefix(pattern, "/"):
		pattern = "/**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if kind == "gitdir/i" {
		pattern, gitDir = strings.ToLower(pattern), strings.ToLower(gitDir)
	}
	return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "{", `\{`), gitDir) // git has no alternatives in braces
}

// checkSources refuses if the sandbox can write the user's configuration, or a program that it names,
// as it can when the project is their dotfiles.
func (g git) checkSources(config []sourced) error {
	home := g.host.Policy.Dirs.Home
	paths := []string{
		cmp.Or(g.env["GIT_CONFIG_GLOBAL"], home+"/.gitconfig"),
		g.env.Folder("XDG_CONFIG_HOME", home+"/.config") + "/git/config", home + "/.ssh/config",
	}
	commands := []string{g.env["GIT_SSH"], g.env["GIT_SSH_COMMAND"], g.env["GIT_ASKPASS"], g.env["SSH_ASKPASS"]}
	for _, e := range config {
		switch section, _, name := gitconfig.Split(e.Key); {
		case e.IsInclude():
			paths = append(paths, e.Path(e.dir(), home))
		case section == "credential" && name == "helper", section == "core" && (name == "sshcommand" || name == "askpass"):
			commands = append(commands, e.Value)
		}
		paths = append(paths, e.file)
	}
	for _, command := range commands {
		if words := strings.Fields(strings.TrimPrefix(command, "!")); len(words) > 0 {
			paths = append(paths, strings.Trim(words[0], `"'`))
		}
	}
	for _, path := range paths {
		if path = presets.ExpandHome(path, home); filepath.IsAbs(path) && path != os.DevNull && g.host.Tamperable(path) {
			return hint.Errorf("Ask the user to fetch or push in another terminal.", "git would use %s outside the sandbox, and it is writable from inside", path)
		}
	}
	return nil
}

// with returns a git that has one more variable.
func (g git) with(name, value string) git {
	g.env = maps.Clone(g.env)
	g.env[name] = value
	return g
}

// run returns what git printed on standard error. If git fails, that is the error.
func (g git) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) (string, error) {
	cmd, err := g.host.Command(ctx, g.env, append([]string{"git"}, args...)...)
	if err != nil {
		return "", err
	}
	var stderr outside.Output
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	if err := cmd.Start(); err != nil {
		return "", err
	}
	code, err := outside.Status(cmd)
	messages := anonymous(string(stderr))
	if code != 0 {
		err = errors.New(cmp.Or(strings.TrimSpace(messages), fmt.Sprint("exit status ", code)))
		err = fmt.Errorf("git %s, outside the sandbox: %w", args[0], err)
	}
	return messages, err
}

func (g git) output(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stdout bytes.Buffer
	_, err := g.run(ctx, stdin, &stdout, args...)
	return stdout.String(), err
}
