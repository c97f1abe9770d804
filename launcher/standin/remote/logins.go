package remote

import (
	"encoding/base64"
	"net/url"
	"path/filepath"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/launcher/proxy/swap"
	"guard/presets"
)

// A repository's config cannot be hidden from git inside. A token in it would open the user's other
// private repositories to a plain GET, so the proxy is told to let none out.

// maxIncludes is git's own limit on their depth. Here it bounds their number.
const maxIncludes = 10

// conceal hands the proxy each login in a repository's config, and in the files that git reads with it.
func (s *server) conceal(gitDir string, config gitconfig.Config) {
	left := maxIncludes
	var search func(file string, config gitconfig.Config)
	also := func(file string) {
		if file = presets.Real(file); left > 0 && s.visible(file) {
			left--
			text, _ := nofollow.ReadFile(file, maxConfig) // nor can it be read inside
			config, _ := gitconfig.Parse([]byte(text))
			search(file, config)
		}
	}
	search = func(file string, config gitconfig.Config) {
		found := false
		for _, e := range config {
			if e.IsInclude() {
				also(e.Path(filepath.Dir(file), s.host.Policy.Dirs.Home))
			}
			for _, login := range logins(e) {
				if login != "" {
					s.run.Web.ConcealLogin("a login from git's configuration", login)
					found = true
				}
			}
		}
		if found {
			s.run.Say("%s holds a login, which programs inside can read. The proxy keeps it from unlisted hosts; a credential helper would keep it outside.",
				hint.Line(s.host.Policy.Dirs.Short(file)))
		}
	}
	search(gitDir+"/config", config)
	if on, _ := config.Get("extensions.worktreeconfig").Bool(); on {
		if gitDir == s.host.Policy.Repo.CommonDir && s.host.Policy.Repo.GitDir != gitDir {
			also(s.host.Policy.Repo.GitDir + "/config.worktree")
		}
		also(gitDir + "/config.worktree")
	}
}

// logins returns the passwords and tokens in an entry.
func logins(e gitconfig.Entry) []string {
	_, subsection, name := gitconfig.Split(e.Key)
	switch {
	case name == "extraheader":
		header, value, _ := strings.Cut(e.Value, ":")
		words := strings.Fields(value)
		if len(words) == 0 || !swap.IsCredential(header) {
			return nil
		}
		last := words[len(words)-1]
		if pair, err := base64.StdEncoding.DecodeString(last); err == nil && strings.EqualFold(words[0], "basic") {
			user, password, _ := strings.Cut(string(pair), ":")
			return []string{last, secretOf(user, password)}
		}
		return []string{last}
	case strings.HasSuffix(name, "password") || strings.HasSuffix(name, "token") || name == "pass" || name == "smtppass":
		if swap.Distinct(e.Value) { // or it may be a switch, such as useToken
			return []string{e.Value}
		}
	}
	var found []string
	for _, text := range []string{subsection, e.Value} {
		if !strings.Contains(text, "@") {
			continue
		} else if u, err := url.Parse(text); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
			password, _ := u.User.Password()
			found = append(found, secretOf(u.User.Username(), password))
		}
	}
	return found
}

// secretOf knows that a token can stand in for the user's name, with no password or a dummy.
func secretOf(user, password string) string {
	const shortestToken = 20
	if password == "x-oauth-basic" {
		password = ""
	}
	if !swap.Distinct(password) && len(user) >= shortestToken && !strings.Contains(user, "@") && strings.ContainsAny(user, "0123456789_") {
		return user
	}
	return password
}
