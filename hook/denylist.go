package hook

import (
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/internal/gitfile"
	"guard/internal/hint"
	"guard/presets"
)

// spellings are the plainest forms of what built-in rules stop, as patterns of
// Claude Code's. The patterns match words, so each must fit nothing that the
// rules named with it would let run.
var spellings = [...]struct{ rules, commands string }{
	// A pattern cannot leave out --dry-run, so none ends in a wildcard that could hold it.
	{"git.push", "git push|git push --force|git push -f|git push --force-with-lease|git push --mirror|git push --all|git push --tags"},
	{"git.reset-hard", "git reset --hard *"},
	{"git.add-all", "git add -A|git add --all|git add .|git add -A ."},
	{"git.discard", "git stash drop *|git stash clear|git branch -D *"},
	{"delete.vital", "rm -rf /|rm -rf ~|rm -rf ~/|rm -rf .git"},
	{"delete.vital delete.outside delete.inside delete.unknown delete.temp", "rm -r *|rm -f *|rm -rf *|rm -fr *"},
	{"remote.publish", "npm publish|pnpm publish|yarn publish|cargo publish"},
	{"remote.destroy", "terraform destroy|terraform destroy -auto-approve|crontab -r"},
	{"run.indirect", "eval *|source *"},
	{"run.decode", "base64 -d *|base64 --decode *"},
	{"secret.environment", "export -p"},
}

// DenyList returns Claude Code's permissions.deny entries for a policy. They
// hold when the hook is off, and stop nothing that the policy would let run.
func DenyList(policy *presets.Policy) []string {
	var list []string
	for _, s := range spellings {
		if !slices.ContainsFunc(strings.Fields(s.rules), func(id string) bool { return !alwaysDenies(policy, id) }) {
			for command := range strings.SplitSeq(s.commands, "|") {
				list = append(list, "Bash("+command+")")
			}
		}
	}
	if alwaysDenies(policy, "git.push") {
		list = append(list, forcePushes(policy)...)
	}
	if alwaysDenies(policy, "guard.settings") {
		for _, path := range settingsFiles(policy) {
			list = append(list, "Edit(/"+path+")")
		}
	}
	for i := range policy.Rules {
		if entry := entryFor(policy, &policy.Rules[i]); entry != "" && !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

// forcePushes spells out the force pushes of the usual branches and of the current one.
func forcePushes(policy *presets.Policy) (list []string) {
	branches := []string{"HEAD", "main", "master", "HEAD:main", "HEAD:master"}
	head, _ := readText(policy.Repo.GitDir+"/HEAD", 1024)
	if branch, ok := strings.CutPrefix(gitfile.Ref(head), "ref: refs/heads/"); ok && hint.Word(branch) == branch && !slices.Contains(branches, branch) {
		branches = append(branches, branch)
	}
	push := func(words ...string) { list = append(list, "Bash(git push "+strings.Join(words, " ")+")") }
	for _, force := range []string{"--force", "-f", "--force-with-lease"} {
		push(force, "origin")
		for _, branch := range branches {
			push(force, "origin", branch)
			push("origin", branch, force)
		}
	}
	for _, branch := range branches {
		push("origin", "+"+branch)
	}
	return list
}

// alwaysDenies reports whether a built-in rule denies, with no exception that could let something through.
func alwaysDenies(policy *presets.Policy, id string) bool {
	rule := builtin(id)
	f := usually(policy, id)
	return f.verdict == presets.Deny && (f.by != nil && f.by.Tighten || !slices.ContainsFunc(policy.Rules, func(r presets.Rule) bool {
		return r.Verdict != presets.Deny && !r.Tighten && (r.ID == id && isNarrow(&r) || r.ID == "" && !rule.Firm && mayExcept(&r, id))
	}))
}

// mayExcept reports whether a rule for a command could lift a built-in rule in one of its spellings.
func mayExcept(r *presets.Rule, id string) bool {
	for _, s := range spellings {
		for command := range strings.SplitSeq(s.commands, "|") {
			words := strings.Fields(command)
			differs := len(r.Args) > 0 && words[0] == "git" && !strings.HasPrefix(r.Args[0], "-") && !effect.Wildcard(r.Args[0], words[1])
			if strings.Contains(s.rules, id) && r.Command != "" && effect.Wildcard(r.Command, words[0]) && !differs {
				return true
			}
		}
	}
	return false
}

func settingsFiles(policy *presets.Policy) []string {
	// The patterns are gitignore's, but Claude Code matches nothing with an escaped \ or ?, so any one character stands for those.
	escape := strings.NewReplacer(`\`, "?", "*", `\*`, "[", `\[`, "]", `\]`).Replace
	project, home := escape(policy.Project), escape(policy.Dirs.Home)
	files := []string{escape(policy.Dirs.Config) + "/**", escape(policy.ConfigFile), home + "/.claude/settings.json", home + "/.claude.json"}
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json", presets.ProjectFile} {
		files = append(files, project+"/"+name)
	}
	return files
}

// entryFor spells one of the user's denials, unless another of their rules makes an exception to it.
func entryFor(policy *presets.Policy, r *presets.Rule) string {
	overlaps := func(a, b string) bool {
		return effect.Wildcard(a, b) || effect.Wildcard(b, a) || strings.HasPrefix(a, b+"__") || strings.HasPrefix(b, a+"__")
	}
	excepted := !r.Tighten && slices.ContainsFunc(policy.Rules, func(o presets.Rule) bool {
		return o.ID == "" && o.Verdict != presets.Deny && !o.Tighten && overlaps(o.Command, r.Command) && (r.Command != "" || overlaps(o.Tool, r.Tool))
	})
	words := strings.Join(append([]string{r.Command}, r.Args...), " ")
	switch {
	case r.ID != "" || r.Verdict != presets.Deny || excepted || strings.ContainsAny(words+r.Tool, "()\n"):
		return ""
	case r.Command == "":
		return r.Tool
	case r.Tool != "" && r.Tool != "Bash" || strings.Contains(words, "*"): // there, * would match several words
		return ""
	}
	return "Bash(" + words + " *)"
}
