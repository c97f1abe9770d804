package remote

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/hint"
	"guard/internal/statefile"
	"guard/internal/wire"
	"guard/launcher/standin/githelper"
	"guard/launcher/standin/outside"
)

// connection is git, about to talk to one of the user's remotes.
type connection struct {
	git
	target
}

// alias stands for the URL on git's command line. Git rewrites a URL only once, so the user's rules
// are not applied twice, and a login in the URL is not shown to other processes.
const alias = "guard-remote:"

// talk runs ls-remote, fetch or push. rest follows the remote's name.
func (c connection) talk(ctx context.Context, stdout io.Writer, command string, options []string, rest ...string) (string, error) {
	g := c.with("GIT_PROTOCOL_FROM_USER", "1")
	for _, e := range c.Settings {
		githelper.AddConfig(g.env, e.Key, e.Value)
	}
	githelper.AddConfig(g.env, "url."+c.URL+".insteadOf", alias)
	githelper.AddConfig(g.env, "remote.guard.url", c.URL) // for an includeIf with hasconfig
	if c.Grant != "" {
		service := "upload-pack"
		if command == "push" {
			service = "receive-pack"
		}
		confined := outside.CommandLine(c.confine("--allow", c.Grant, "--", "git", service)...)
		options = append(options, fmt.Sprintf("--%s=cd %s && exec %s", service, hint.Word(c.host.Policy.Project), confined))
	}
	args := append(append([]string{command}, options...), alias)
	return g.run(ctx, nil, stdout, append(args, rest...)...)
}

// confine returns the command line of a run in which git may meet what a sandbox wrote. It starts in the project.
func (g git) confine(args ...string) []string {
	return append([]string{g.host.Policy.Self, "run", "--network", "listed"}, args...)
}

// list asks the remote for its refs.
func (c connection) list(ctx context.Context) (wire.Listing, error) {
	var out strings.Builder
	if _, err := c.talk(ctx, &out, "ls-remote", []string{"--symref"}); err != nil {
		return wire.Listing{}, err
	}
	var listing wire.Listing
	targets := map[string]string{}
	for line := range strings.Lines(out.String()) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if target, ok := strings.CutPrefix(id, "ref: "); ok {
			targets[name] = target
		} else if n := len(listing.Refs); n > 0 && name == listing.Refs[n-1].Name+"^{}" {
			listing.Refs[n-1].Peeled = id
		} else {
			listing.Refs = append(listing.Refs, wire.Ref{Name: name, ID: id, Target: targets[name]})
			listing.Format = map[int]string{40: "sha1", 64: "sha256"}[len(id)]
		}
	}
	return listing, nil
}

// mirror is the supervisor's own bare copy of a remote. The sandbox fetches from it, so that nothing
// that it says reaches the remote. Its refs are not the project's, so updating it leaves
// the project's tracking refs, and with them --force-with-lease, as they were.
type mirror struct {
	connection
	dir string
}

func (c connection) mirror(ctx context.Context, format string) (mirror, error) {
	dir := filepath.Join(stateDir(c.host.Policy), fileName(format+" "+c.URL)+".git")
	c.git = c.with("GIT_DIR", dir)
	m := mirror{c, dir}
	if _, err := os.Stat(filepath.Join(dir, "objects/info")); err == nil { // git makes it last
		return m, nil
	}
	lock, err := statefile.Lock(dir)
	if err != nil {
		return m, err
	}
	defer lock.Close()
	_, err = m.output(ctx, nil, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return m, err
}

// update fetches the remote's branches and tags, and any of the given refs that are neither.
func (m mirror) update(ctx context.Context, refs ...string) error {
	lock, err := statefile.Lock(m.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	m.clearLocks()
	refspecs := []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	for _, ref := range refs {
		if !strings.HasPrefix(ref, "refs/heads/") && !strings.HasPrefix(ref, "refs/tags/") {
			refspecs = append(refspecs, "+"+ref+":refs/other/"+fileName(ref))
		}
	}
	_, err = m.talk(ctx, nil, "fetch", []string{"--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules"}, refspecs...)
	return err
}

// clearLocks removes what a git that was killed with its run left behind. The caller has the mirror locked.
func (m mirror) clearLocks() {
	_ = filepath.WalkDir(m.dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && (strings.HasSuffix(path, ".lock") || strings.HasPrefix(entry.Name(), "tmp_pack_")) {
			_ = os.Remove(path) // if it stays, git names it
		}
		return nil
	})
}
