package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/hint"
	"guard/internal/sandbox"
	"guard/launcher"
	"guard/launcher/agent"
	"guard/launcher/standin/outside"
	"guard/launcher/toolchain"
	"guard/presets"
	"guard/presets/edit"
)

// Host describes this machine, with the limits of its kind.
func Host(host sandbox.Host) []Finding {
	findings := []Finding{{OK, "Host", fmt.Sprintf("%s: %s", host.Kind, strings.Join(host.Mechanisms, ", ")), ""}}
	for _, limit := range host.Kind.Limits() {
		findings = append(findings, Finding{Note, fmt.Sprint("Limit of promise ", limit.Promise), limit.Text, ""})
	}
	return findings
}

// Setup checks the presets, Claude Code and its MCP servers, as `guard run claude` would find them.
func Setup(req presets.Request, host sandbox.Host) []Finding {
	// From home or above there is no project to look at, but the rest can still be checked.
	if dirs, err := presets.UserDirs(req.Env); err == nil && presets.Within(dirs.Home, presets.Real(req.Dir)) {
		req.Dir = filepath.Join(dirs.Home, "a-project")
	}
	req.Judging = false
	policy, _, err := launcher.Plan(launcher.Options{Request: req, Argv: []string{"claude"}})
	if _, noAgent := errors.AsType[*launcher.ProgramError](err); err != nil && !noAgent {
		return []Finding{{Failed, "Presets", err.Error(), hint.Next(err)}}
	}
	toolchain.Plan(policy, req.Env, host.PrivateTemp)
	if data, err := os.ReadFile(policy.ConfigFile); err == nil {
		if err := edit.Check(policy.ConfigFile, data); err != nil { // in a preset that is not turned on
			return []Finding{{Failed, "Presets", err.Error(), hint.Next(err)}}
		}
	}
	findings := []Finding{{OK, "Presets", strings.Join(policy.Presets, ", "), ""}}
	for _, note := range policy.Notes {
		if note.Warn {
			findings = append(findings, Finding{Note, "Presets", fmt.Sprintf("left out %s: %s", note.Entry, note.Reason), ""})
		}
	}
	findings = append(findings, claudeVersion(outside.Host{Policy: policy, UserEnv: req.Env}))
	servers, err := agent.MCPServers(policy, req.Env)
	if err != nil {
		return append(findings, Finding{Failed, "MCP servers", err.Error(), hint.Next(err)})
	}
	for _, server := range servers {
		finding := checkServer(policy, req.Env, server)
		finding.Check = "MCP server " + server.Name
		findings = append(findings, finding)
	}
	return findings
}

// oldestClaude is the first version that blocks a call when its hook fails.
var oldestClaude = []int{2, 1, 295}

func claudeVersion(host outside.Host) Finding {
	const name = "Claude Code"
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd, err := host.Command(ctx, host.Env(), "claude", "--version")
	if err != nil {
		return Finding{Note, name, "it is not installed outside the project; any other command can still be confined", ""}
	}
	out, err := cmd.Output()
	v := make([]int, 3)
	if _, scanErr := fmt.Sscanf(string(out), "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil || scanErr != nil {
		return Finding{Failed, name, fmt.Sprintf("`claude --version` gave %q: %v", out, errors.Join(err, scanErr)), "Install it again."}
	}
	version := strings.Fields(string(out))[0]
	if slices.Compare(v, oldestClaude) < 0 {
		return Finding{Failed, name, version + " lets a call run when its hook crashes", "claude update"}
	}
	return Finding{OK, name, version, ""}
}

// checkServer starts nothing: a project can define servers, and many take longer to start than the whole report.
func checkServer(policy *presets.Policy, env presets.Env, server agent.Server) Finding {
	if len(server.Command) == 0 {
		return checkRemote(policy, server.URL)
	}
	program := outside.Find(server.Command[0], env["PATH"])
	if program == "" {
		return Finding{State: Failed, Detail: server.Command[0] + " is not installed"}
	}
	for _, word := range append([]string{program}, server.Command[1:]...) {
		if _, err := os.Stat(word); filepath.IsAbs(word) && err == nil && !policy.Readable(presets.Real(word)) {
			return Finding{State: Failed, Detail: "it cannot read " + word, Next: "guard allow --read " + hint.Word(word)}
		} else if word == program && filepath.IsAbs(word) && err != nil {
			return Finding{State: Failed, Detail: word + " does not exist"}
		}
	}
	return Finding{State: OK, Detail: "its program and the paths in its arguments are in reach"}
}

func checkRemote(policy *presets.Policy, address string) Finding {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return Finding{State: Failed, Detail: "it has neither a command nor a valid URL"}
	}
	port := presets.PortOf(u)
	open, next := policy.MaySend(u.Hostname(), port), "guard allow --host "+hint.Word(presets.PatternFor(u.Hostname(), port))
	if presets.IsLoopback(u.Hostname()) {
		open, next = presets.Has(policy.Ports, port), fmt.Sprint("guard allow --port ", port)
	}
	if !open {
		return Finding{State: Note, Detail: u.Host + " is closed", Next: next}
	}
	return Finding{State: OK, Detail: u.Host + " is open"}
}
