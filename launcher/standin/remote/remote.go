// Package remote fetches from and pushes to the user's own git remotes, with credentials that stay outside.
//
// It trusts the user's global git configuration, and those entries of a repository's that no sandbox wrote.
// It never runs git in the project: only in a mirror of its own, which no sandbox can reach.
package remote

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/launcher/standin/githelper"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// server answers one run.
type server struct {
	run   *run.Run
	host  outside.Host
	repos []repository
}

// Start notes which remotes are the user's, and sends the sandbox's git to the supervisor for them.
func Start(r *run.Run) error {
	s := &server{run: r, host: outside.Of(r)}
	if err := s.begin(); err != nil {
		return fmt.Errorf("cannot note which git remotes are yours: %w", err)
	}
	routed := false
	for i, repo := range s.repos {
		names := s.needSupervisor(repo)
		if len(names) == 0 {
			continue
		}
		routed = true
		file := filepath.Join(r.Dir, fmt.Sprintf("remotes%d.gitconfig", i))
		text := githelper.Route(r.Env, r.Policy.Self, file, repo.gitDir, names)
		r.Go(func() error { return os.WriteFile(file, text, 0o600) })
	}
	if routed {
		r.Briefing = append(r.Briefing, "`git fetch` and `git pull` work from the user's own remotes, private ones too.")
	}
	const push = "`guard push` takes the arguments of `git push`, and pushes to the user's own remotes. "
	switch r.Policy.Pushing() {
	case presets.Pass:
		r.Briefing = append(r.Briefing, push+"Forcing and deleting are held for the user's approval.")
	case presets.Ask:
		r.Briefing = append(r.Briefing, push+"Each push is held for the user's approval.")
	}
	wire.Handle(&r.Calls, wire.IsOwnRemote, func(ctx context.Context, url string) (bool, error) {
		_, found, err := s.lookUp(ctx, url, forFetch)
		return found, err
	})
	wire.HandleStream(&r.Calls, wire.UploadPack, s.uploadPack)
	wire.Handle(&r.Calls, wire.ListForPush, s.listForPush)
	wire.HandleStream(&r.Calls, wire.Push, s.push)
	return nil
}

// needSupervisor names the remotes that the sandbox could not fetch from by itself.
func (s *server) needSupervisor(repo repository) []string {
	var names []string
	for _, e := range repo.Seen {
		section, name, key := gitconfig.Split(e.Key)
		if section != "remote" || key != "url" || slices.Contains(names, name) {
			continue
		}
		if !slices.Contains(repo.Own, e) && !slices.Contains(s.host.Policy.GitRemotes, e.Value) {
			continue
		}
		url := rewrite(e.Value, repo.Own, "insteadof")
		path, local := s.localPath(url)
		if local && !s.visible(presets.Real(path)) || !local && builtInTransport(url) {
			names = append(names, name)
		}
	}
	return names
}

// visible reports whether the sandbox sees at path what the user does.
func (s *server) visible(path string) bool {
	policy := s.host.Policy
	return policy.Readable(path) && (!s.host.PrivateTemp || !policy.IsTemp(path) || policy.Within(path, policy.Dirs.Temp()))
}

// gitDirs lists a repository's git folder and those of its submodules.
func gitDirs(common string) []string {
	const maxFolders = 1000 // the sandbox can make any number
	dirs := []string{common}
	for queue, seen := []string{common + "/modules"}, 0; len(queue) > 0 && seen < maxFolders; queue, seen = queue[1:], seen+1 {
		dir := queue[0]
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		if _, err := os.Lstat(dir + "/HEAD"); err == nil && !strings.HasSuffix(dir, "/modules") {
			dirs, queue = append(dirs, dir), append(queue, dir+"/modules")
			continue
		}
		entries, _ := os.ReadDir(dir) // then its remotes are nobody's
		for _, entry := range entries {
			queue = append(queue, dir+"/"+entry.Name())
		}
	}
	return dirs
}
