package remote

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"guard/internal/gitconfig"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// target is one of the user's remotes, ready to be reached from outside.
type target struct {
	URL string
	// Settings are the user's own, from the repository's config.
	Settings []setting
	// Grant is set for a local remote whose hooks and config a sandbox could have written.
	// Git's server side then runs in a sandbox too, with this folder.
	Grant string `json:",omitempty"`
}

type purpose int

const (
	forFetch purpose = iota
	forPush
)

// rewrite applies the longest rule of one kind: insteadof or pushinsteadof.
func rewrite(address string, rules []setting, kind string) string {
	result, longest := address, -1
	for _, rule := range rules {
		section, base, name := gitconfig.Split(rule.Key)
		if rest, ok := strings.CutPrefix(address, rule.Value); ok && section == "url" && name == kind && len(rule.Value) > longest {
			result, longest = base+rest, len(rule.Value)
		}
	}
	return result
}

// address is a URL as a remote's config has it.
type address struct {
	raw     string
	purpose purpose
	// implied marks a url that is pushed to for want of a pushurl. Only those heed pushInsteadOf.
	implied bool
}

func (a address) under(rules []setting) string {
	if pushed := rewrite(a.raw, rules, "pushinsteadof"); a.implied && pushed != a.raw {
		return pushed
	}
	return rewrite(a.raw, rules, "insteadof")
}

// addresses lists where the settings fetch from and push to. A url beside a pushurl takes no push.
func addresses(settings []setting, listed []string) []address {
	var all []address
	for _, e := range settings {
		switch section, remote, name := gitconfig.Split(e.Key); section + "." + name {
		case "remote.pushurl":
			all = append(all, address{e.Value, forPush, false})
		case "remote.url":
			all = append(all, address{e.Value, forFetch, false})
			if !slices.ContainsFunc(settings, func(o setting) bool { return o.Key == "remote."+remote+".pushurl" }) {
				all = append(all, address{e.Value, forPush, true})
			}
		}
	}
	for _, raw := range listed {
		all = append(all, address{raw, forFetch, false}, address{raw, forPush, true})
	}
	return all
}

// lookUp finds the user's remote that the git inside means by a URL. Whatever takes a push may be read.
func (s *server) lookUp(ctx context.Context, asked string, use purpose) (connection, bool, error) {
	g, err := newGit(ctx, s.host)
	if err != nil {
		return connection{}, false, err
	}
	for _, repo := range append(slices.Clip(s.repos), repository{}) {
		rules := slices.Concat(g.rules, repo.Own)
		for _, a := range addresses(repo.Own, s.host.Policy.GitRemotes) {
			// The git inside may know the user's global rules, only the repository's, or none.
			final := a.under(rules)
			if a.purpose < use || asked != final && asked != a.under(repo.Own) && asked != a.raw {
				continue
			}
			t, err := s.reach(final, repo.ledger)
			return connection{g, t}, err == nil, err
		}
	}
	return connection{}, false, nil
}

// find is lookUp for a request that is refused if the remote is not the user's.
func (s *server) find(ctx context.Context, asked string, use purpose) (connection, error) {
	c, found, err := s.lookUp(ctx, asked, use)
	if found || err != nil {
		return c, err
	}
	verb, shown := [...]string{"fetch from", "push to"}[use], anonymous(asked)
	return c, outside.Refuse(s.run, journal.Entry{Source: "git", Rule: "git.remote", Subject: verb + " " + shown},
		hint.Errorf("Use a remote that the user set up. If this one is theirs, they can list its URL under `git-remotes` in a preset, for the next run.",
			"%s is not one of the user's own remotes to %s", shown, verb))
}

func (s *server) reach(final string, l ledger) (target, error) {
	t := target{URL: final}
	for _, e := range l.Own {
		if strings.HasPrefix(e.Key, "http.") || strings.HasPrefix(e.Key, "credential.") {
			t.Settings = append(t.Settings, e)
		}
	}
	path, local := s.localPath(final)
	if !local {
		return t, nil
	}
	now, err := s.exposure(path)
	if err != nil {
		return t, err
	}
	earlier, err := onceWritable(s.host.Policy, path)
	if t.URL, t.Grant = presets.Real(path), cmp.Or(l.Exposed[path], now, earlier); t.Grant != "" {
		// As a URL, so that git leaves it to the server side to open.
		t.URL = "file://" + (&url.URL{Path: t.URL}).EscapedPath()
	}
	return t, err
}

// builtInTransport reports whether git reaches a URL with no helper program that the URL would choose.
func builtInTransport(address string) bool {
	scheme, rest, _ := strings.Cut(address, ":")
	if strings.HasPrefix(rest, "//") {
		return slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh", "ssh+git"}, scheme)
	}
	return !strings.HasPrefix(rest, ":") || strings.Contains(scheme, "[")
}

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^/\s]*@`) })

// anonymous takes the logins out of the URLs in a text.
func anonymous(text string) string { return userInfo().ReplaceAllString(text, "$1") }
