package remote

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"guard/internal/gitconfig"
	"guard/internal/statefile"
	"guard/internal/watch"
	"guard/launcher/standin/githelper"
	"guard/presets"
)

// followAfter spares a short run the watch, which is slow to close.
const followAfter = 30 * time.Millisecond

// route is the file that tells the sandbox's git which remotes of a repository to reach through guard.
type route struct {
	repository
	file string
}

// route sends the sandbox's git to the supervisor where it must, and reports whether that is anywhere.
func (s *server) route() bool {
	var routes []*route
	for i, repo := range s.repos {
		if names := s.needSupervisor(repo.Own, repo.Seen); len(names) > 0 {
			file := filepath.Join(s.run.Dir, fmt.Sprintf("remotes%d.gitconfig", i))
			githelper.Include(s.run.Env, repo.gitDir, file)
			s.run.Go(func() error { return os.WriteFile(file, githelper.Routes(s.host.Policy.Self, names), 0o600) })
			routes = append(routes, &route{repo, file})
		}
	}
	if len(routes) == 0 {
		return false
	}
	ctx, cancel := context.WithCancel(context.Background())
	var writing sync.Mutex
	timer := time.AfterFunc(followAfter, func() { s.follow(ctx, routes, &writing) })
	s.run.Defer(func() error {
		writing.Lock()
		defer writing.Unlock()
		timer.Stop()
		cancel()
		return nil
	})
	return true
}

// follow keeps the routes in step as remotes are renamed and removed. To git, a route is a remote,
// and one with no URL left crashes it. This is for convenience alone: each request is judged by its URL.
func (s *server) follow(ctx context.Context, routes []*route, writing *sync.Mutex) {
	w, _, err := watch.New()
	if err != nil {
		return
	}
	for _, r := range routes {
		_, _ = w.Add(r.gitDir, true)
	}
	context.AfterFunc(ctx, w.Close)
	for events := []watch.Event{{}}; err == nil; events, err = w.Read() {
		writing.Lock()
		for _, r := range routes {
			touched := func(e watch.Event) bool {
				return e.Path == "" || e.Path == r.gitDir && (e.Name == "" || e.Name == "config")
			}
			if ctx.Err() == nil && slices.ContainsFunc(events, touched) {
				s.reroute(r)
			}
		}
		writing.Unlock()
	}
}

func (s *server) reroute(r *route) {
	config, _, _ := readConfig(r.gitDir) // a config that is gone has no remotes
	now := settingsOf(config)
	if slices.Equal(now, r.Seen) {
		return
	}
	text := githelper.Routes(s.host.Policy.Self, s.needSupervisor(r.Own, now))
	if statefile.Write(r.file, text) == nil {
		r.Seen = now
	}
}

// needSupervisor names the remotes with a URL of the user's that the sandbox could not fetch from by itself.
func (s *server) needSupervisor(own, now []setting) []string {
	known := addresses(own, s.host.Policy.GitRemotes)
	var names []string
	for _, e := range now {
		section, name, key := gitconfig.Split(e.Key)
		if section != "remote" || key != "url" || slices.Contains(names, name) || !slices.ContainsFunc(known, func(a address) bool { return a.raw == e.Value }) {
			continue
		}
		url := rewrite(e.Value, own, "insteadof")
		if path, local := s.localPath(url); local && !s.visible(presets.Real(path)) || !local && builtInTransport(url) {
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
