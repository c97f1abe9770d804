package presets

import (
	"os"
	"path/filepath"
	"strings"

	"guard/internal/gitfile"
)

// Repo is the git repository that the project is in. It is zero if there is none.
type Repo struct {
	WorkTree string
	GitDir   string
	// CommonDir differs from GitDir in a linked worktree.
	CommonDir string
}

// findRepo looks upwards without running git. It stops below home, so that a dotfiles
// repository there is never taken for the project's, and at the temp folders, where anyone can plant one.
func (r *resolver) findRepo() Repo {
	for dir := r.Project; !Within(r.Dirs.Home, dir) && dir != "/"; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		info, err := os.Lstat(dotGit)
		if err != nil {
			continue
		}
		if parent, err := os.Stat(dir); dir != r.Project && (err != nil || parent.Mode()&os.ModeSticky != 0) {
			break
		}
		if info.IsDir() {
			return Repo{WorkTree: dir, GitDir: dotGit, CommonDir: dotGit}
		}
		if repo, ok := followGitFile(dir); ok && info.Mode().IsRegular() {
			return repo
		}
		r.Notes = append(r.Notes, Note{Entry: dotGit, From: "repository", Warn: true,
			Reason: "the git folder that it names does not point back here; if that folder is this project's, pass it to --allow"})
		break
	}
	return Repo{}
}

// followGitFile believes a .git file only if the folder that it names points back at it.
// The agent can write the file, but not the other repository.
func followGitFile(workTree string) (Repo, bool) {
	dotGit := filepath.Join(workTree, ".git")
	text, _ := readFile(dotGit)
	gitDir := gitfile.Target(workTree, string(text))
	if gitDir == "" {
		return Repo{}, false
	}
	gitDir = Real(gitDir)
	if common := gitfile.CommonDir(gitDir); common != gitDir && pathIn(gitDir+"/gitdir", "", gitDir) == dotGit {
		_, err := os.Stat(filepath.Join(common, "objects"))
		return Repo{workTree, gitDir, common}, err == nil && !Within(gitDir, workTree) || Within(common, workTree)
	}
	// A submodule, or a git folder kept inside the work tree.
	return Repo{workTree, gitDir, gitDir}, Within(gitDir, workTree) || pathIn(gitDir+"/config", "worktree = ", gitDir) == workTree
}

// pathIn returns the path on the first line of file that begins with prefix, resolved from base.
func pathIn(file, prefix, base string) string {
	data, _ := readFile(file)
	for line := range strings.Lines(string(data)) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			if path = strings.Trim(path, `"`); !filepath.IsAbs(path) {
				path = base + "/" + path
			}
			return Real(path)
		}
	}
	return ""
}
