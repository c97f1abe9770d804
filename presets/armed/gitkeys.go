package armed

import (
	"slices"
	"strings"

	"guard/internal/gitconfig"
)

// gitKey is some keys of a section, under any subsection or none.
type gitKey struct {
	section string
	// names are separated by spaces. "*" is all that no earlier row names, so that a key which git gains later is held.
	names  string
	reason string
	// harmless reports the values that do nothing new.
	harmless func(value string) bool
}

// gitKeys are the keys that run a command, write outside the repository, or decide who gets the user's credentials.
// The first row that names a key decides.
var gitKeys = []gitKey{
	{"core", "hookspath", "git runs the hooks in that folder", func(v string) bool { return v == "/dev/null" || v == ".git/hooks" }},
	{"core", "fsmonitor", "git runs it for `git status`", isSwitch},
	{"core", "editor pager askpass", "git runs it to talk to the user", isPlainProgram},
	{"core", "sshcommand gitproxy alternaterefscommand", "git runs it to reach another repository", nil},
	{"core", "worktree", "a checkout writes its files there", nil},
	{"core", "protecthfs protectntfs", "it lets a checkout write into the git folder", isOn},
	{"core", "abbrev alternaterefsprefixes attributesfile autocrlf checkroundtripencoding checkstat commentchar commentstring createobject " +
		"disambiguate eol excludesfile fsync fsyncmethod hidedotfiles logallrefupdates notesref safecrlf sharedrepository untrackedcache whitespace", "", always},
	{"core", "*", "guard does not know that setting, and it may name a program", isScalar},

	{"include", "path", "git reads more configuration from there", nil},
	{"includeif", "path", "git reads more configuration from there", nil},
	{"init", "templatedir", "git copies hooks from there", nil},
	{"hook", "*", "git runs it as a hook", nil},
	{"alias", "*", "git runs it for that alias", isPlainAlias},
	{"pager", "*", "git runs it to show output", isPlainProgram},
	{"delta", "pager", "delta runs it to show output", isPlainProgram},
	{"sequence", "editor", "git runs it for a rebase", isPlainProgram},
	{"rebase", "instructionformat", "it can add exec lines to a rebase", nil},
	{"interactive", "difffilter", "git runs it for `git add -p`", nil},
	{"filter", "clean smudge process", "git runs it on files that it reads or checks out", isLFS},
	{"diff", "external command textconv", "git runs it to show a change", nil},
	{"diff", "tool guitool", "git loads a script by that name", isName},
	{"difftool", "cmd path", "git runs it to show a change", nil},
	{"merge", "driver", "git runs it to merge a file", isPlainProgram},
	{"merge", "tool guitool", "git loads a script by that name", isName},
	{"mergetool", "cmd path layout", "git runs it to merge a file", nil},
	{"pull", "twohead octopus", "git runs a program by that name to merge", isName},
	{"options", "strategy", "a cherry-pick that is half done runs a program by that name to merge", isName},
	{"branch", "mergeoptions", "it can name a program or a file for a merge", func(v string) bool { return !strings.Contains(v, "/") }},
	{"gpg", "format mintrustlevel", "", always},
	{"gpg", "*", "it decides how git signs and verifies", nil},
	{"submodule", "update", "git runs it to update the submodule", func(v string) bool { return !strings.HasPrefix(v, "!") }},
	{"uploadpack", "packobjectshook", "git runs it to serve a fetch", nil},
	{"maintenance", "repo", "git's scheduled maintenance runs there", nil},
	{"browser", "*", "git runs it to show a page", nil},
	{"web", "browser", "git runs it to show a page", isName},
	{"help", "browser htmlpath", "git opens it to show a manual", isName},
	{"man", "*", "git runs it to show a manual", nil},
	{"instaweb", "*", "git runs a web server with it", nil},
	{"guitool", "cmd", "git gui runs it", nil},
	{"svn", "authorsprog", "git svn runs it", nil},

	// Where git connects, and what it hands over there.
	{"http", "postbuffer version lowspeedlimit lowspeedtime maxrequests minsessions useragent keepaliveidle keepaliveinterval keepalivecount", "", always},
	{"http", "sslverify", "it lets another server pose as the remote and take the user's credentials", isOn},
	{"http", "cookiefile savecookies", "git sends that file's cookies, and can write over it", nil},
	{"http", "*", "it decides who gets the user's credentials", func(v string) bool { return v == "" }},
	{"credential", "helper", "git runs it for a password", func(v string) bool { return v == "" || v == "cache" || v == "osxkeychain" }},
	{"credential", "username usehttppath interactive", "", always},
	{"credential", "*", "it decides where the user's credentials go", nil},
	{"remote", "uploadpack receivepack vcs", "git runs it to fetch or push", nil},
	{"remote", "url pushurl pushdefault", namesHelper, isPlainAddress},
	{"remote", "proxy", "it decides who gets the user's credentials", func(v string) bool { return v == "" }},
	{"remote", "fetch push tagopt partialclonefilter followremotehead negotiationinclude negotiationrestrict lfsurl lfspushurl " +
		"gh-resolved glab-resolved glab-resolved-base glab-resolved-head annex-uuid annex-config-uuid", "", always},
	{"remote", "*", "it decides how git reaches that remote", isScalar},
	{"branch", "remote pushremote", namesHelper, isPlainAddress},
	{"remotes", "*", namesHelper, func(v string) bool { return !strings.Contains(v, "ext:") && !strings.Contains(v, "::") }},
	{"submodule", "url", namesHelper, isPlainAddress},
	{"extensions", "partialclone", namesHelper, isPlainAddress},
	{"protocol", "allow", "it lets an address name a command", func(v string) bool { return v == "never" }},
	{"fetch", "bundleuri uriprotocols", "a fetch goes to other addresses too", nil},
	{"promisor", "acceptfromserver acceptfromserverurl", "it lets a server add remotes", nil},
	{"sideband", "*", "it lets a server write control characters to the terminal", nil},
	{"sendemail", "annotate chainreplyto confirm from multiedit signedoffbycc suppresscc suppressfrom thread transferencoding validate xmailer", "", always},
	{"sendemail", "*", "it decides what git runs to send mail, and who gets the mail and the password", nil},
	{"imap", "*", "it decides what git runs to send mail, and who gets the password", nil},
	{"lfs", "path args clean smudge standalonetransferagent", "Git LFS runs it", nil},
	{"lfs", "access url pushurl fetchinclude fetchexclude pruneremotetocheck", "", always},
	{"lfs", "*", "it decides what Git LFS runs or where it writes", isScalar},

	// Files that git writes, or copies into what the user publishes.
	{"trace2", "normaltarget perftarget eventtarget", "git appends to that file", isSwitch},
	{"format", "outputdirectory suffix", "git writes patches there", isBelow},
	{"format", "signaturefile", "git copies that file into patches", isBelow},
	{"commit", "template", "git copies that file into commit messages", isBelow},
	{"gc", "repackfilterto", "git writes packs there", nil},
	{"fsmonitor", "socketdir", "git makes a socket there", nil},
	{"gitcvs", "*", "git cvsserver writes files and loads code by it", nil},
	{"extensions", "refstorage", "git writes its refs there", isName},
	{"submodule", "gitdir", "git keeps the submodule's hooks and configuration there", func(v string) bool {
		return strings.HasPrefix(v, ".git/modules/") && !strings.Contains(v, "..")
	}},
}

const namesHelper = "git runs the helper that the address names"

// commandEndings tell a key that names a command in any other section, such as that of a tool built on git.
const commandEndings = "cmd command program helper hook"

// GitKey reports whether setting a key of git's configuration to a value arms git, and why.
func GitKey(key, value string) (reason string, runs bool) {
	section, subsection, name := gitconfig.Split(key)
	switch {
	case (section == "url" || section == "remote") && !isPlainAddress(subsection):
		return namesHelper, true
	case section == "url" && isFolder(subsection):
		return "it sends a push to a folder, whose hooks git runs", true
	case section == "protocol" && hasWord("file git http https ssh", subsection):
		return "", false
	}
	for _, k := range gitKeys {
		if k.section != section || k.names != "*" && !hasWord(k.names, name) {
			continue
		} else if k.harmless != nil && k.harmless(value) {
			return "", false
		}
		return k.reason, true
	}
	for ending := range strings.SplitSeq(commandEndings, " ") {
		if strings.HasSuffix(name, ending) && !isSwitch(value) {
			return "it names a command, which git or one of its tools runs", true
		}
	}
	return "", false
}

func always(string) bool { return true }

func isOn(value string) bool { return hasWord("true yes on 1", strings.ToLower(value)) }

// isScalar knows switches, and numbers such as 512m.
func isScalar(value string) bool {
	digits := strings.TrimRight(strings.TrimPrefix(value, "-"), "kKmMgG")
	return isSwitch(value) || digits != "" && strings.Trim(digits, "0123456789") == ""
}

// isBelow knows a path that is spelled to stay in the work tree.
func isBelow(path string) bool {
	return !strings.HasPrefix(path, "/") && !strings.ContainsAny(path, "~%:") && !slices.Contains(strings.Split(path, "/"), "..")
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

// isPlainAlias knows the commands whose only such options are --output, which writes a file, and --strategy, which runs a program.
func isPlainAlias(value string) bool {
	command, options, _ := strings.Cut(value, " ")
	options = strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(options)
	return hasWord("add blame branch checkout cherry-pick commit diff log reflog reset restore shortlog show stash status switch tag", command) &&
		!strings.Contains(options, "--ou") && !strings.Contains(options, "--strategy")
}

// isFolder also knows the start of such an address, which a rewrite completes.
func isFolder(address string) bool {
	_, local := gitconfig.Folder(address)
	return local || strings.HasPrefix(address, "file:")
}

// isPlainAddress rules out HELPER::ADDRESS, and anything that a rewrite could complete to it.
func isPlainAddress(value string) bool {
	scheme, rest, _ := strings.Cut(value, ":")
	return scheme != "ext" && (!strings.HasPrefix(rest, ":") || strings.ContainsAny(scheme, "/["))
}
