package agent

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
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
	a.links = append(a.links, link{"projects", filepath.Join(a.user, "projects"), true})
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
	if name := slug(a.policy.Project); len(name) <= longestName {
		a.vars["CLAUDE_CODE_PROJECT_DIR_NAME"] = name
	} else {
		a.shareWorktrees()
	}
}

// shareWorktrees adds the folders for the worktree that it starts in, and for those that it may resume in.
// A conversation that enters a worktree later stays in the folder where it began.
func (a *claude) shareWorktrees() {
	top := mainWorkTree(a.policy) + "/.claude/worktrees/"
	folder := func(name string) string {
		return filepath.Join(presets.Real(filepath.Join(a.user, "projects")), slug(top+name))
	}
	if name := a.nameWorktree(); name != "" {
		a.sessions = folder(name)
		a.history = append(a.history, a.sessions)
	}
	entries, _ := os.ReadDir(top) // most projects have none
	for _, entry := range entries {
		if _, err := os.Lstat(folder(entry.Name())); err == nil && folder(entry.Name()) != a.sessions {
			a.history = append(a.history, folder(entry.Name()))
		}
	}
}

// nameWorktree returns the name of the worktree that the arguments ask for. If they leave it to chance, it adds one.
func (a *claude) nameWorktree() (name string) {
	for i, arg := range a.rest {
		switch {
		case arg == "--":
			return name
		case arg == "-w" || arg == "--worktree" || arg == "-pw":
			if i+1 < len(a.rest) && !strings.HasPrefix(a.rest[i+1], "-") {
				name = a.rest[i+1]
			} else {
				name = "work-" + strings.ToLower(rand.Text()[:8])
				a.rest[i] = strings.Replace(arg, "--worktree", "-w", 1) + name
			}
		case strings.HasPrefix(arg, "--worktree="):
			name = arg[len("--worktree="):]
		case strings.HasPrefix(arg, "-w"):
			name = arg[len("-w"):]
		}
		if _, number, ok := strings.Cut(strings.Replace(name, "/pull/", "#", 1), "#"); ok { // a pull request
			name = "pr-" + strings.Trim(number, "/")
		}
	}
	return name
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
