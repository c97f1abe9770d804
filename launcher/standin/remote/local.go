package remote

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/hint"
	"guard/presets"
)

// A remote on this machine runs its own hooks, so it matters whether a sandbox could ever write to it.

// localPath returns the path that a URL names, if it names one.
func (s *server) localPath(address string) (string, bool) {
	policy := s.host.Policy
	path, local := gitconfig.Folder(address)
	if !local {
		return "", false
	}
	return gitconfig.Entry{Value: path}.Path(cmp.Or(policy.Repo.WorkTree, policy.Project), policy.Dirs.Home), true
}

// exposure returns the folder through which the sandbox can change the local remote at path, or "".
// The sandbox cannot replace that folder itself, so granting it to another gives nothing new away.
func (s *server) exposure(path string) (string, error) {
	policy := s.host.Policy
	for _, path := range []string{path, strings.TrimRight(path, "/") + ".git"} { // git tries both
		top := presets.Real(path)
		if !s.host.Tamperable(path) {
			if slices.ContainsFunc(policy.Paths, func(r presets.PathRule) bool { return r.Access == presets.Write && policy.Within(r.Path, top) }) {
				return top, nil
			}
			continue
		}
		if !s.host.Tamperable(top) {
			return "", hint.Errorf("Ask the user to give the remote its real path.", "the remote %s is reached through a symlink that the sandbox can change", path)
		}
		// Any run can write a shared temp folder, and so follows no symlink that was planted there.
		for !policy.IsTemp(top) && top != "/" && s.host.Tamperable(filepath.Dir(top)) {
			top = filepath.Dir(top)
		}
		return top, nil
	}
	return "", nil
}

// noteExposed remembers the local remotes that this run can write, since what it plants there outlasts it.
func (s *server) noteExposed(l *ledger) (changed bool) {
	for _, a := range addresses(l.Own, s.host.Policy.GitRemotes) {
		path, local := s.localPath(a.under(l.Own))
		if !local || l.Exposed[path] != "" {
			continue
		}
		if grant, _ := s.exposure(path); grant != "" { // a request will get the error
			if l.Exposed == nil {
				l.Exposed = map[string]string{}
			}
			l.Exposed[path], changed = grant, true
		}
	}
	return changed
}
