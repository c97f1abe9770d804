// Package agent adapts each known agent to guard. An adapter reads the user's own configuration,
// opens the agent's API, and gives the agent a config folder for this project, with the hook installed.
//
// It trusts the user's environment and user-level settings. It trusts neither the project's settings
// nor what an earlier run left in the config folder.
package agent

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/launcher/run"
	"guard/presets"
)

// from marks the adapter's grants.
const from = "agent"

// describer returns an agent's adapter, which fills in a config and changes nothing.
// What is particular to one run goes in config.launch.
func describer(command string) func(*config) error {
	switch presets.AgentOf(command) {
	case "claude":
		return describeClaude
	case "codex":
		return describeCodex
	case "gemini":
		return describeGemini
	}
	return nil
}

// config is what an agent needs, as its adapter describes it.
type config struct {
	policy *presets.Policy
	env    presets.Env // the user's
	args   []string    // the user's, without the program
	// bareVariables is set if its settings take $NAME for ${NAME}.
	bareVariables bool

	// user is the user's config folder, and own the one that the agent gets instead.
	user, own string
	// links are names in own that lead to the user's files.
	links []link
	// files are written into own at each launch.
	files []settingsFile
	// kept are the other names in own that outlast a run. They hold data, and nothing that is run.
	kept []string
	// reads are more paths to read.
	reads []string
	// history are folders to write that the agent also uses without guard.
	history []string
	// logs is one more folder to write.
	logs string

	// apis are the URLs of the agent's own API.
	apis    []string
	servers []Server
	// hidden are the URLs with keys in them, and what the sandbox gets for each.
	hidden map[string]string
	// logins are the pages that the supervisor may open.
	logins []string
	// vars are set in the sandbox, and so are the secrets that the policy lets in.
	vars    presets.Env
	secrets []carried
	// warnings are for the user, at the start.
	warnings []string

	// briefed is set if the agent gets its briefing otherwise than from the hook.
	briefed bool
	// sessions is where the agent leaves a trace of each conversation.
	sessions string
	// failures returns what each MCP server that has failed said, if the agent tells.
	failures func() map[string][]string
	// began is when the run did, by the file system's clock.
	began  time.Time
	launch func(*run.Run, *folder) error
}

func (c *config) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// home returns the folder that a variable names, or else the one of this name in the user's home.
func (c *config) home(variable, name string) string {
	if dir := c.env[variable]; dir != "" {
		return c.abs(dir)
	}
	return filepath.Join(c.policy.Dirs.Home, name)
}

func (c *config) abs(path string) string {
	if path = presets.ExpandHome(path, c.policy.Dirs.Home); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.policy.Project, path)
}

// trusted reports whether a file is the user's word, and not one that a project or a sandbox supplies.
func (c *config) trusted(path string) bool {
	return !c.policy.Tamperable(path, false)
}

func describe(policy *presets.Policy, env presets.Env, argv []string) (*config, error) {
	fill := describer(policy.Command)
	if fill == nil {
		return nil, nil
	}
	c := &config{policy: policy, env: env, vars: presets.Env{}, hidden: map[string]string{},
		own: filepath.Join(policy.Dirs.ProjectState, "agents", policy.Command)}
	if len(argv) > 0 {
		c.args = argv[1:]
	}
	return c, fill(c)
}

// Plan adds to the policy what the agent at path needs, and returns the step that joins a run. It changes nothing on disk.
func Plan(policy *presets.Policy, env presets.Env, path string, argv []string) (start func(*run.Run) error, err error) {
	c, err := describe(policy, env, argv)
	if c == nil || err != nil {
		return func(*run.Run) error { return nil }, err
	}
	// An npm package needs the packages beside it.
	program := presets.Real(c.abs(path))
	if prefix, _, ok := strings.Cut(program, "/node_modules/"); ok && path != "" && policy.Readable(program) && !policy.Readable(prefix+"/node_modules") {
		c.reads = append(c.reads, prefix+"/node_modules")
	}
	c.grantFiles()
	return c.start, c.grantHosts()
}

func (c *config) start(r *run.Run) error {
	info, err := os.Stat(r.Dir)
	if err != nil {
		return err
	}
	c.began = info.ModTime()
	maps.Copy(r.Env, c.vars)
	for _, name := range sortedKeys(r.Env) {
		maker, _, _ := strings.Cut(name, "_")
		if slices.Contains(c.apis, r.Env[name]) || strings.HasSuffix(name, "_BASE_URL") && slices.Contains([]string{"ANTHROPIC", "OPENAI", "GOOGLE"}, maker) {
			r.Env[name] = c.hideKeys(r, r.Env[name])
		}
	}
	c.carrySecrets(r)
	for _, file := range c.files {
		if !file.whole {
			c.withhold(r, file.doc, place{})
		}
	}
	own, err := c.prepare(r)
	if err == nil && c.launch != nil {
		err = c.launch(r, own)
	}
	if err != nil {
		return fmt.Errorf("cannot set %s up: %w", r.Policy.Command, err)
	}
	c.nameOtherServers()
	for _, warning := range c.warnings {
		r.Say("%s", warning)
	}
	c.serveHook(r)
	return c.serveDesktop(r)
}
