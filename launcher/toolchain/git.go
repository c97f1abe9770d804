package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/gitconfig"
	"guard/internal/nofollow"
	"guard/launcher/standin/githelper"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
	"guard/presets/secret"
)

const (
	gitCopy = "config/git/config"
	// maxIncludes bounds a file that includes itself.
	maxIncludes = 100
)

// gitCopier turns the user's git config into one without credentials. They get no placeholders,
// since they would open the user's other repositories.
type gitCopier struct {
	*setup
	includes int
	signing  gitconfig.Config
}

func (s *setup) copyGitConfig() {
	g := gitCopier{setup: s}
	own := s.configHome() + "/git/"
	sources := []string{own + "config", s.Policy.Dirs.Home + "/.gitconfig"}
	if named := s.UserEnv["GIT_CONFIG_GLOBAL"]; named != "" {
		sources = []string{named}
	}
	var text string
	for _, name := range [...]string{"ignore", "attributes"} {
		if list, ok := s.read(own + name); ok {
			s.copies["config/git/"+name] = content{text: list}
		}
	}
	for _, source := range sources {
		text += g.filter(source)
	}
	s.copies[gitCopy] = content{text: text}
	s.setDefault("GIT_CONFIG_GLOBAL", s.inCache(gitCopy))
	g.stopSigning()
}

// filter returns the text that stands for a file.
func (g *gitCopier) filter(path string) string {
	text, ok := g.read(path)
	if !ok {
		if _, err := os.Stat(path); err == nil && g.Policy.Writable(presets.Real(path)) { // the project is the user's dotfiles
			return gitconfig.Entry{Key: "include.path", Value: presets.Real(path)}.String()
		}
		return ""
	}
	config, err := gitconfig.Parse([]byte(text))
	if err != nil {
		g.leftOut("the end of "+path, err)
	}
	var out strings.Builder
	for _, e := range config {
		if e.IsInclude() {
			out.WriteString(g.include(e, filepath.Dir(path)))
		} else if e, keep := g.entry(e); keep {
			out.WriteString(e.String())
		}
	}
	return out.String()
}

// include leaves a condition for git to judge, and so gives that file a copy of its own.
func (g *gitCopier) include(e gitconfig.Entry, dir string) string {
	if g.includes++; g.includes > maxIncludes {
		return ""
	}
	name := gitCopy + "-" + strconv.Itoa(g.includes)
	text := g.filter(e.Path(dir, g.Policy.Dirs.Home))
	key, ok := scrub.WithoutCredentials(strings.Replace(e.Key, ":./", ":"+presets.Real(dir)+"/", 1))
	if e.Key == "include.path" || text == "" {
		return text
	} else if !ok { // a pattern, and no URL
		key = e.Key
	}
	g.copies[name] = content{text: text}
	return gitconfig.Entry{Key: key, Value: g.inCache(name)}.String()
}

func (g *gitCopier) entry(e gitconfig.Entry) (gitconfig.Entry, bool) {
	section, _, name := gitconfig.Split(e.Key)
	switch {
	case section == "credential" || section == "sendemail" || section == "imap" || section == "maintenance" || section == "scalar":
		return e, false // logins, and lists of the user's other repositories
	case section == "http" && name == "sslcainfo":
		g.Trust(e.Value)
		return e, false
	case section == "http" && slices.ContainsFunc([]string{"extraheader", "cookiefile", "proxy", "sslcert", "sslkey", "sslcapath"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }):
		return e, false
	case e.Key == "user.signingkey" && g.Env["SSH_AUTH_SOCK"] != "":
		// With the user's SSH agent, the public half is enough.
		if public, ok := g.read(strings.TrimSuffix(e.Path(".", g.Policy.Dirs.Home), ".pub") + ".pub"); ok {
			e.Value = "key::" + strings.TrimSpace(public)
		}
	case strings.HasSuffix(name, "gpgsign") || name == "forcesignannotated" || e.Key == "user.signingkey" || e.Key == "gpg.format":
		g.signing = append(g.signing, e)
	case slices.Contains([]string{"core.excludesfile", "core.attributesfile", "commit.template", "gpg.ssh.allowedsignersfile", "core.hookspath", "init.templatedir"}, e.Key):
		return e, g.offerPath(e)
	case section != "alias" && (secret.IsName(name) || strings.HasSuffix(name, "pass") || strings.HasSuffix(name, "key")):
		return e, false
	}
	key, cleanKey := scrub.WithoutCredentials(e.Key[:strings.LastIndexByte(e.Key, '.')+1])
	value, cleanValue := scrub.WithoutCredentials(e.Value)
	e.Key, e.Value = key+name, value
	hides := scrub.HoldsSecret(e.Key) || scrub.HoldsSecret(e.Value) || scrub.MayHoldPassword(e.Value) || !isGitsOwn(section) && scrub.MayBePassword(name, e.Value)
	return e, cleanKey && (cleanValue || !strings.Contains(e.Value, "@")) && !hides
}

// isGitsOwn is for the sections in `git help -c`, whose values may look like passwords, as zdiff3 does, and are none. Any program can add others.
func isGitsOwn(section string) bool {
	const sections = `
		add advice alias am apply author blame branch browser bundle checkout clean clone color column commit commitgraph committer
		completion core credentialcache credentialstore diff difftool extensions fastimport feature fetch filter format fsck
		fsmonitor gc gitcvs gitweb gpg grep gui guitool help http i18n include includeif index init instaweb interactive log lsrefs
		mailinfo mailmap man merge mergetool notes pack pager pretty protocol pull push rebase receive remote remotes repack rerere
		revert safe sequence showbranch sparse splitindex ssh stash status submodule tag tar trace2 transfer uploadarchive
		uploadpack uploadpackfilter url user versionsort web worktree`
	return slices.Contains(strings.Fields(sections), section)
}

// offerPath opens the file, or the folder of hooks or templates, that a setting names.
func (g *gitCopier) offerPath(e gitconfig.Entry) bool {
	path := e.Path(".", g.Policy.Dirs.Home)
	if !filepath.IsAbs(path) || g.Readable(path) {
		return true
	}
	_, limited := g.Policy.LimitOn(presets.Real(path))
	return g.believes(path) && !limited && !presets.Within(g.Policy.Project, presets.Real(path)) &&
		!presets.Within(g.Policy.Dirs.Home, presets.Real(path)) && g.Policy.Grant(path, presets.Read, from)
}

// stopSigning lets commits be made without the user's key, unless a preset has let that in.
func (g *gitCopier) stopSigning() {
	config := g.signing
	if dir := g.Policy.Repo.CommonDir; dir != "" {
		if text, _ := nofollow.ReadFile(dir+"/config", maxSettings); strings.Contains(strings.ToLower(text), "sign") {
			local, _ := gitconfig.Parse([]byte(text)) // git will say what is wrong with it
			config = append(config, local...)
		}
	}
	if len(config) == 0 || g.canSign(config) {
		return
	}
	told := false
	for _, key := range [...]string{"commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated", "push.gpgsign"} {
		if len(config.All(key)) > 0 {
			githelper.AddConfig(g.Env, key, "false")
			if on, _ := config.Get(key).Bool(); on && !told {
				g.Briefing, told = append(g.Briefing, "Commits and tags made here are not signed, since the user's key stays outside."), true
			}
		}
	}
}

func (g *gitCopier) canSign(config gitconfig.Config) bool {
	if config.Get("gpg.format").Value != "ssh" {
		return g.Readable(cmp.Or(g.UserEnv["GNUPGHOME"], "~/.gnupg"))
	}
	key := strings.TrimSuffix(config.Get("user.signingkey").Path(g.Policy.Project, g.Policy.Dirs.Home), ".pub")
	info, err := os.Stat(key)
	return g.Env["SSH_AUTH_SOCK"] != "" || err == nil && info.Mode().IsRegular() && g.Readable(key)
}
