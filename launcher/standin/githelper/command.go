package githelper

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"guard/presets"
)

// modeVariable tells the helper that `guard push` started git, and what git would not pass on.
const (
	modeVariable = "GUARD_PUSH"
	modeUpstream = "+upstream"
	modeRehearse = "+rehearse"
)

// PushCommand prepares the `git push` behind `guard push`, with every destination routed through the supervisor.
func PushCommand(policy *presets.Policy, env presets.Env, args []string) (*exec.Cmd, error) {
	names, err := git("", "remote")
	if err != nil {
		return nil, err
	}
	remotes := strings.Fields(names)
	for _, e := range routes(policy.Self, remotes) {
		AddConfig(env, e.Key, e.Value)
	}
	env[modeVariable] = "push"
	env["GIT_LFS_SKIP_PUSH"] = "1" // its pre-push hook has no credentials, and checkLFS says so better
	for _, arg := range args {
		// Any word may be a URL. For one that is not, the rule has nothing to match.
		word := strings.TrimPrefix(arg, "--repo=")
		if strings.ContainsAny(word, ":/.") && !strings.HasPrefix(word, "-") && !strings.Contains(word, "\n") && !slices.Contains(remotes, word) {
			AddConfig(env, "url."+transport+"::"+word+".pushInsteadOf", word)
		}
		if letters, _, _ := strings.Cut(arg, "o"); strings.HasPrefix(arg, "--set-u") ||
			strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(letters, "u") {
			env[modeVariable] += modeUpstream
		}
	}
	if policy.Rehearse { // or the tracking refs would say that it was pushed
		env[modeVariable] += modeRehearse
		args = append([]string{"--dry-run"}, args...)
	}
	cmd := exec.Command("git", append([]string{"push"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env.List(), os.Stdin, os.Stdout, os.Stderr
	return cmd, nil
}
