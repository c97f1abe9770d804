package hook

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/hook/script"
	"guard/hook/shell"
	"guard/internal/gitconfig"
	"guard/presets"
	"guard/presets/secret"
)

// machine shows package effect the files and variables that the agent's shell would find.
type machine struct{ *hearing }

func (m machine) Getenv(name string) (string, bool) {
	switch name {
	case "HOME":
		return m.policy.Dirs.Home, true
	case "TMPDIR":
		return m.policy.Dirs.Temp(), true
	case "SHELL":
		return "/bin/sh", true
	case "CLAUDE_PROJECT_DIR": // hooks are given it, and commands are not
		return "", false
	}
	if secret.IsName(name) {
		return "", false
	}
	return os.LookupEnv(name)
}

func (machine) SecretNames() []string {
	var names []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); secret.IsName(name) {
			names = append(names, name)
		}
	}
	return names
}

func (m machine) SecretLines(dir string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			file := dir + "/" + entry.Name()
			if !strings.HasPrefix(entry.Name(), ".env") || !secret.IsFile(file) {
				continue
			}
			text, _ := readText(file, 1<<16)
			lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
				_, found := m.secrets.Find(line)
				return !found
			})
			if len(lines) > 0 && !yield(file, lines) {
				return
			}
		}
	}
}

func (m machine) ReadOwn(path string) (string, bool) {
	if !shell.Known(path) {
		return "", false
	}
	path = presets.Real(path)
	inWorkTree := m.policy.Repo.WorkTree != "" && m.policy.Within(path, m.policy.Repo.WorkTree)
	if m.policy.Access(path) == presets.Read && !inWorkTree || isInstalled(strings.TrimPrefix(path, m.policy.Project)) || secret.IsFile(path) {
		return "", false
	}
	return readText(path, script.MaxSize+1)
}

// isInstalled reports whether a path lies among packages from elsewhere.
func isInstalled(path string) bool {
	return slices.ContainsFunc([]string{"/node_modules/", "/site-packages/", "/dist-packages/", "/.yarn/", "venv/bin/"},
		func(part string) bool { return strings.Contains(path, part) })
}

// readText reads the start of a regular file that is not binary. Nothing at path can make it wait.
func readText(path string, most int64) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer f.Close()
	const head = 512
	var text strings.Builder
	if _, err = io.CopyN(&text, f, head); err == nil && !strings.ContainsRune(text.String(), 0) {
		_, _ = io.CopyN(&text, f, most-head) // what was read is all that there is to judge
	}
	content := shell.Plain(strings.ReplaceAll(strings.TrimPrefix(text.String(), "\uFEFF"), "\r\n", "\n"))
	return content, !strings.ContainsRune(content[:min(len(content), head)], 0)
}

func (machine) IsDir(path string) (isDir, exists bool) {
	info, err := os.Stat(path)
	return err == nil && info.IsDir(), err == nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (m machine) WorkTree(dir string) string {
	for at := dir; shell.Known(at) && filepath.IsAbs(at) && !m.policy.Within(m.policy.Dirs.Home, at); at = filepath.Dir(at) {
		if exists(at + "/.git") {
			return at
		}
	}
	if m.policy.Within(dir, m.policy.Project) {
		return m.policy.Project
	}
	return dir
}

func (m machine) GitAlias(name string) (string, bool) {
	entry := m.gitSetting("alias." + strings.ToLower(name))
	return entry.Value, entry.Key != ""
}

// gitSetting returns the value that the user's and the project's git configuration give a key.
func (h *hearing) gitSetting(key string) gitconfig.Entry {
	home := h.policy.Dirs.Home
	if h.config == nil {
		h.config = gitconfig.Config{}
		files := []string{filepath.Dir(h.policy.Dirs.Config) + "/git/config", home + "/.gitconfig"}
		if h.policy.Repo.CommonDir != "" {
			files = append(files, h.policy.Repo.CommonDir+"/config")
		}
		for _, file := range files {
			h.config = append(h.config, readGitConfig(file, home, 3)...)
		}
	}
	return h.config.Get(key)
}

func readGitConfig(file, home string, depth int) (all gitconfig.Config) {
	const maxIncludes = 8
	text, _ := readText(file, 1<<20)
	config, _ := gitconfig.Parse([]byte(text)) // git itself refuses to run with a bad line
	includes := 0
	for _, entry := range config {
		if all = append(all, entry); entry.IsInclude() && depth > 0 && includes < maxIncludes {
			includes++
			all = append(all, readGitConfig(entry.Path(filepath.Dir(file), home), home, depth-1)...)
		}
	}
	return all
}
