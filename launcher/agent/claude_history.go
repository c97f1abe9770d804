package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"guard/presets"
)

// shareHistory shares the project's transcripts and memory with plain `claude`.
func (a *claude) shareHistory() {
	// The link is to the whole of projects, of which the sandbox has only these: Claude Code will not
	// save a long output, or write a memory unasked, through a link further down.
	transcripts, memory := claudeHistory(a.policy, a.user)
	a.links = append(a.links, link{"projects", filepath.Join(a.user, "projects"), presets.None})
	a.reads = append(a.reads, filepath.Join(a.user, "projects", slug(a.policy.Project))) // with the links on the way to it
	a.history, a.sessions, a.memory = []string{transcripts}, transcripts, memory
	if !presets.Within(memory, transcripts) {
		a.history = append(a.history, memory)
	}
	for _, project := range []string{a.policy.Project, mainWorkTree(a.policy)} {
		if dir := filepath.Join(a.user, "projects", slug(project)); !a.believes(dir, presets.Write) {
			a.warn("this conversation cannot be saved, since %s %s", dir, doubt(dir, ""))
			a.history = nil
			return
		}
	}
	// In a worktree of its own making it would want another folder. It takes only a short name for this one.
	const longestName = 64
	i := slices.IndexFunc(a.rest, func(arg string) bool { return arg == "-w" || arg == "--worktree" })
	if name := slug(a.policy.Project); len(name) <= longestName {
		a.vars["CLAUDE_CODE_PROJECT_DIR_NAME"] = name
	} else if i >= 0 && i+1 < len(a.rest) && !strings.HasPrefix(a.rest[i+1], "-") {
		a.sessions = presets.Real(filepath.Join(a.user, "projects", slug(mainWorkTree(a.policy)+"/.claude/worktrees/"+a.rest[i+1])))
		a.history = append(a.history, a.sessions)
	} else if hasFlag(a.rest, "-w", "--worktree") {
		a.warn("this conversation cannot be saved unless you name the worktree, as in `--worktree NAME`")
	}
}

// claudeHistory returns the folders of the project's transcripts and of its repository's memory.
func claudeHistory(policy *presets.Policy, user string) (transcripts, memory string) {
	// No sandbox can write to projects, so a link there is the user's.
	dir := func(project string) string { return presets.Real(filepath.Join(user, "projects", slug(project))) }
	return dir(policy.Project), filepath.Join(dir(mainWorkTree(policy)), "memory")
}

// GrantNotes lets a Claude Code that runs without a sandbox write its plans and its memory, as it can in a run.
func GrantNotes(policy *presets.Policy, env presets.Env) {
	user := (&config{policy: policy, env: env}).home("CLAUDE_CONFIG_DIR", ".claude")
	transcripts, memory := claudeHistory(policy, user)
	for _, dir := range []string{transcripts, memory, presets.Real(filepath.Join(user, "plans"))} {
		policy.GrantOwn(dir, presets.Write, from)
	}
}

func mainWorkTree(policy *presets.Policy) string {
	if dir, ok := strings.CutSuffix(policy.Repo.CommonDir, "/.git"); ok {
		return dir
	}
	return cmp.Or(policy.Repo.WorkTree, policy.Project)
}

// slug is Claude Code's name for a project's folder.
func slug(path string) string {
	const longest = 200
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(path)) {
		hash = hash*31 + int32(unit)
		if unit >= '0' && unit <= '9' || unit|0x20 >= 'a' && unit|0x20 <= 'z' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= longest {
		return string(name)
	}
	return string(name[:longest]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
