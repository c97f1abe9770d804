package armed

import (
	"bytes"
	"slices"
	"strings"

	"guard/internal/gitconfig"
)

// HookNames are the files that git looks for in a folder of hooks; see githooks(5).
var HookNames = []string{
	"applypatch-msg", "commit-msg", "fsmonitor-watchman", "p4-changelist", "p4-post-changelist", "p4-pre-submit",
	"p4-prepare-changelist", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge",
	"post-receive", "post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit",
	"pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg", "proc-receive", "push-to-checkout",
	"reference-transaction", "sendemail-validate", "update",
}

// gitKey is some keys of a section, under any subsection or none.
type gitKey struct {
	section string
	names   string // separated by spaces; "*" is any
	reason  string
	// harmless reports the values that run nothing new.
	harmless func(value string) bool
}

var gitKeys = []gitKey{
	{"core", "hookspath", "git runs the hooks in that folder", func(v string) bool { return v == "/dev/null" || v == ".git/hooks" }},
	{"core", "fsmonitor", "git runs it for `git status`", isSwitch},
	{"core", "editor pager askpass", "git runs it to talk to the user", isPlainProgram},
	{"core", "sshcommand gitproxy alternaterefscommand", "git runs it to reach another repository", nil},
	{"core", "worktree", "a checkout writes its files there", nil},
	{"include", "path", "git reads more configuration from there", nil},
	{"includeif", "path", "git reads more configuration from there", nil},
	{"init", "templatedir", "git copies hooks from there", nil},
	{"hook", "command", "git runs it as a hook", nil},
	{"alias", "*", "git runs it for that alias", isPlainAlias},
	{"pager", "*", "git runs it to show output", isPlainProgram},
	{"sequence", "editor", "git runs it for a rebase", isPlainProgram},
	{"interactive", "difffilter", "git runs it for `git add -p`", nil},
	{"filter", "clean smudge process", "git runs it on files that it reads or checks out", isLFS},
	{"diff", "external command textconv", "git runs it to show a change", nil},
	{"merge", "driver", "git runs it to merge a file", isPlainProgram},
	{"difftool", "cmd path", "git runs it to show a change", nil},
	{"mergetool", "cmd path", "git runs it to merge a file", nil},
	{"diff", "tool guitool", "git loads a script by that name", isName},
	{"merge", "tool guitool", "git loads a script by that name", isName},
	{"pull", "twohead octopus", "git runs a program by that name to merge", isName},
	{"credential", "helper", "git runs it for a password", func(v string) bool { return v == "" || v == "cache" || v == "osxkeychain" }},
	{"gpg", "program defaultkeycommand", "git runs it to sign or verify", nil},
	{"remote", "uploadpack receivepack vcs", "git runs it to fetch or push", nil},
	{"remote", "url pushurl", "git runs the helper that the address names", isPlainAddress},
	{"submodule", "url", "git runs the helper that the address names", isPlainAddress},
	{"submodule", "update", "git runs it to update the submodule", func(v string) bool { return !strings.HasPrefix(v, "!") }},
	{"protocol", "allow", "it lets an address name a command", func(v string) bool { return v == "never" }},
	{"uploadpack", "packobjectshook", "git runs it to serve a fetch", nil},
	{"gc", "recentobjectshook", "git runs it to collect garbage", nil},
	{"trailer", "cmd command", "git runs it to write a trailer", nil},
	{"tar", "command", "git runs it for `git archive`", nil},
	{"sendemail", "tocmd cccmd headercmd sendmailcmd smtpserver", "git runs it to send mail", nil},
	{"imap", "tunnel", "git runs it to send mail", nil},
	{"browser", "cmd path", "git runs it to show a page", nil},
	{"man", "cmd path", "git runs it to show a manual", nil},
	{"instaweb", "httpd modulepath", "git runs it as a web server", nil},
	{"guitool", "cmd", "git gui runs it", nil},
	{"lfs", "path args clean smudge", "Git LFS runs it", nil},
	{"delta", "pager", "delta runs it to show output", isPlainProgram},
	{"trace2", "normaltarget perftarget eventtarget", "git appends to that file", isSwitch},
}

// GitKey reports whether setting a key of git's configuration to a value has git run something, and why.
func GitKey(key, value string) (reason string, runs bool) {
	section, subsection, name := gitconfig.Split(key)
	switch {
	case section == "url" && !isPlainAddress(subsection):
		return "git runs the helper that the address names", true
	case section == "url" && isFolder(subsection):
		return "it sends a push to a folder, whose hooks git runs", true
	case section == "protocol" && slices.Contains([]string{"file", "git", "http", "https", "ssh"}, subsection):
		return "", false
	}
	for _, k := range gitKeys {
		if k.section == section && (k.names == "*" || hasWord(k.names, name)) && (k.harmless == nil || !k.harmless(value)) {
			return k.reason, true
		}
	}
	return "", false
}

func hasWord(words, word string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if w == word {
			return true
		}
	}
	return false
}

func isSwitch(value string) bool {
	return value == "" || hasWord("true false yes no on off 0 1", strings.ToLower(value))
}

func isPlainProgram(value string) bool {
	return isSwitch(value) || hasWord(": cat less more vi vim nvim nano", value)
}

func isName(value string) bool { return !strings.ContainsAny(value, "/ ") }

// isLFS knows what `git lfs install` writes.
func isLFS(value string) bool {
	return slices.Contains([]string{"", "cat", "git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process",
		"git-lfs smudge --skip -- %f", "git-lfs filter-process --skip"}, value)
}

// isPlainAlias knows the commands that have no option that runs a program. Some can write a file with --output.
func isPlainAlias(value string) bool {
	command, options, _ := strings.Cut(value, " ")
	return hasWord("add blame branch checkout cherry-pick commit diff log reflog reset restore shortlog show stash status switch tag", command) &&
		!strings.Contains(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(options), "--ou")
}

func isFolder(address string) bool {
	host, _, found := strings.Cut(address, ":")
	return !found || host == "file" || strings.Contains(host, "/")
}

// isLFSHook knows the hooks that Git LFS writes whenever it runs. Their message differs between its releases.
func isLFSHook(text string) bool {
	for _, say := range []string{`printf >&2 "\n%s\n\n" "`, `printf >&2 "\n`, `echo >&2 "\n`} {
		if rest, ok := strings.CutPrefix(text, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { "+say); ok {
			message, rest, _ := strings.Cut(rest, "\"; exit 2; }\ngit lfs ")
			hook, ok := strings.CutSuffix(rest, " \"$@\"\n")
			return ok && slices.Contains(HookNames, hook) && !strings.ContainsAny(strings.TrimSuffix(message, `\n`), "\"$`\\")
		}
	}
	return false
}

// isPlainAddress rules out HELPER::ADDRESS, and anything that a rewrite could complete to it.
func isPlainAddress(value string) bool {
	scheme, rest, _ := strings.Cut(value, ":")
	return scheme != "ext" && (!strings.HasPrefix(rest, ":") || strings.ContainsAny(scheme, "/["))
}

func configParts(config gitconfig.Config) []Part {
	var parts []Part
	for _, e := range config {
		if _, runs := GitKey(e.Key, e.Value); runs {
			parts = append(parts, Part{e.Key, e.Value})
		}
	}
	return parts
}

func mergeConfig(base, from []byte, keys []string) ([]byte, bool) {
	old, baseErr := gitconfig.Parse(base)
	wanted, fromErr := gitconfig.Parse(from)
	if baseErr != nil || fromErr != nil {
		return nil, false
	}
	var merged []byte
	at := 0
	for _, e := range old {
		if !slices.Contains(keys, e.Key) {
			continue
		}
		merged, at = append(merged, strings.TrimRight(string(base[at:e.Start]), " \t")...), e.End
		if line, _, _ := bytes.Cut(base[at:], []byte("\n")); bytes.HasSuffix(merged, []byte("\n")) {
			at = min(at+len(line)+1, len(base))
		}
	}
	merged = append(merged, base[at:]...)
	for _, e := range wanted {
		if slices.Contains(keys, e.Key) {
			// The blank line ends a last line that has no ending, or that a backslash continues.
			if !bytes.HasSuffix(merged, []byte("\n")) || bytes.HasSuffix(bytes.TrimRight(merged, "\r\n"), []byte(`\`)) {
				merged = append(merged, "\n\n"...)
			}
			merged = append(merged, e.String()...)
		}
	}
	if config, err := gitconfig.Parse(merged); err == nil && slices.Equal(settings(config), settings(wanted)) {
		return from, true
	}
	return merged, true
}

// settings lists a file's entries in an order that keeps only what git minds.
func settings(config gitconfig.Config) []Part {
	var all []Part
	for _, e := range config {
		all = append(all, Part{e.Key, e.Value})
	}
	slices.SortStableFunc(all, func(a, b Part) int { return strings.Compare(a.Key, b.Key) })
	return all
}
