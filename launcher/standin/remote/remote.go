// Package remote fetches from and pushes to the user's own git remotes, with credentials that stay outside.
//
// It trusts the user's global git configuration, and those entries of a repository's that no sandbox wrote.
// It never runs git in the project: only in a mirror of its own, which no sandbox can reach.
package remote

import (
	"context"
	"fmt"
	"os"
	"strings"

	"guard/internal/wire"
	"guard/launcher/run"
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
	if s.route() {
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
