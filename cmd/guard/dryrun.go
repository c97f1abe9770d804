package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"guard/internal/hint"
	"guard/internal/sandbox"
	"guard/launcher"
	"guard/launcher/seal"
	"guard/launcher/toolchain"
	"guard/presets"
	darwin "guard/sandbox_darwin"
)

// printPolicy is `guard run --dry-run`.
func printPolicy(opts launcher.Options) error {
	policy, _, err := launcher.Plan(opts)
	if _, noProgram := errors.AsType[*launcher.ProgramError](err); err != nil && !noProgram {
		return err
	}
	host := darwin.Host()
	if opts.OS != "darwin" {
		if host, err = launcher.Host(); err != nil {
			return err
		}
	}
	seal.Fit(policy, host)
	toolchain.Plan(policy, opts.Env, host.PrivateTemp)
	text := describePolicy(policy, host)
	if opts.OS == "darwin" {
		text = "; " + strings.ReplaceAll(text, "\n", "\n; ") + "\n" + darwin.Describe(policy)
	}
	_, err = os.Stdout.WriteString(text)
	return err
}

type policyTable struct{ *tabwriter.Writer }

func (t policyTable) row(kind, value, from string) {
	if from != "" {
		from = "  (" + from + ")"
	}
	fmt.Fprintf(t, "%s\t%s\n", kind, hint.Line(value+from))
}

func listRows[T comparable](t policyTable, kind string, list []presets.Listed[T]) {
	for _, l := range list {
		t.row(kind, fmt.Sprint(l.Value), l.From)
	}
}

func describePolicy(p *presets.Policy, host sandbox.Host) string {
	var text strings.Builder
	t := policyTable{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	t.row("project", p.Project, "")
	t.row("presets", strings.Join(p.Presets, ", "), "")
	t.row("host", fmt.Sprintf("%s: %s", host.Kind, strings.Join(host.Mechanisms, ", ")), "")
	for _, limit := range host.Kind.Limits() {
		t.row("limit", limit.Text, fmt.Sprint("promise ", limit.Promise))
	}
	t.paths(p, host)
	t.row("network", p.Network.String(), "")
	listRows(t, "send to", p.Hosts)
	listRows(t, "read from", p.ReadHosts)
	listRows(t, "query", p.GraphQL)
	listRows(t, "port", p.Ports)
	listRows(t, "expose", p.Expose)
	listRows(t, "socket", p.Sockets)
	t.row("own", "the run's folder, its socket and the proxy's port, which are chosen at launch", "guard")
	t.environment(p)
	t.agent(p)
	for _, note := range p.Notes {
		t.row("skipped", note.Entry+": "+note.Reason, note.From)
	}
	t.Flush()
	return text.String()
}

func (t policyTable) paths(p *presets.Policy, host sandbox.Host) {
	for _, access := range []presets.Access{presets.Write, presets.Read} {
		for _, rule := range p.Paths {
			if rule.Limit || rule.Access != access || p.Access(rule.Path) < access {
				continue
			}
			if _, err := os.Lstat(rule.Path); err != nil && slices.Contains(p.Create, rule.Path) {
				rule.From += "; will be created"
			}
			t.row(access.String(), rule.Path, rule.From)
		}
	}
	for _, rule := range p.Tree() {
		if rule.Limit {
			t.row(map[presets.Access]string{presets.None: "hidden", presets.Read: "read-only"}[rule.Access], rule.Path, rule.From)
		}
	}
	t.row("temp", strings.Join(p.Temp, " "), "")
	if host.PrivateTemp {
		t.row("temp", "/tmp inside is "+p.Dirs.Temp(), "")
	} else {
		t.row("temp", "$TMPDIR is "+p.Dirs.Temp(), "")
	}
}

// environment prints names only, since values may be secret.
func (t policyTable) environment(p *presets.Policy) {
	for rules := p.Env; len(rules) > 0; {
		var patterns []string
		from := rules[0].From
		for ; len(rules) > 0 && rules[0].From == from; rules = rules[1:] {
			patterns = append(patterns, rules[0].Pattern)
		}
		t.row("env", strings.Join(patterns, " "), from)
	}
	for _, set := range p.SetEnv {
		t.row("set", set.Name, set.From)
	}
	for _, secret := range p.Secrets {
		t.row("secret", fmt.Sprintf("%s, for %s", secret.Name, strings.Join(secret.Hosts, ", ")), secret.From)
	}
	for _, name := range slices.Sorted(maps.Keys(p.SecretCommands)) {
		t.row("secret", fmt.Sprintf("%s, if it is not set, from %s", name, p.SecretCommands[name][0]), "")
	}
	if withheld := slices.DeleteFunc(slices.Sorted(maps.Keys(environment())), p.LetsIn); len(withheld) > 0 {
		t.row("withheld", strings.Join(withheld, " "), "")
	}
}

// agent prints the hook's rules, and what the supervisor does for the agent.
func (t policyTable) agent(p *presets.Policy) {
	for _, rule := range p.Rules {
		subject := slices.DeleteFunc(append([]string{rule.ID, rule.Tool, rule.Command}, rule.Args...), func(s string) bool { return s == "" })
		for _, dir := range rule.Paths {
			subject = append(subject, "in", dir.Path)
		}
		t.row("rule", fmt.Sprintf("%s: %s", strings.Join(subject, " "), rule.Verdict), rule.From)
	}
	for _, wrapper := range p.Wrappers {
		t.row("wrapper", wrapper.Name+": "+strings.Join(wrapper.Run, " "), "")
	}
	for _, url := range p.GitRemotes {
		t.row("remote", url, "")
	}
	for _, key := range []struct {
		on   bool
		text string
	}{
		{p.Pushing() != presets.Deny, "guard push: " + p.Pushing().String()}, {p.Rehearse, "rehearse"},
		{p.BypassPermissions, "bypass-permissions"}, {p.PassOnFailure, "on-failure: pass"}, {p.RealLogin, "swap-login: false"},
		{p.Connectors, "connectors"}, {p.IDE, "ide"}, {p.PasteImages, "paste-images"},
		{p.Keychain, "allow-keychain"}, {p.ShareLinks, "unshare-links: false"},
	} {
		if key.on {
			t.row("on", key.text, "")
		}
	}
}
