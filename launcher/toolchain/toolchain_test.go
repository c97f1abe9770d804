package toolchain

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/guardtest"
	"guard/presets"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

const token = "Us3rs-t0ken-9c1e77"

func TestTokensStayOutside(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		url := "https://me:" + token + "@m.example/"
		for name, text := range map[string]string{
			".npmrc":                  "\ufeff//m.example/:_authToken=" + token + "\r\nsave-exact=true\r\n",
			".yarnrc":                 "# old: _authToken=" + token + "\n",
			".gitconfig":              "[include]\npath = more\n[url \"" + url + "\"]\ninsteadOf = m:\n",
			"more":                    "[jira]\nlogin = " + token + "\n[merge]\nconflictStyle = zdiff3\n[blame]\ndate = iso8601\n[github]\ntoken = " + token + "\n[http]\nextraHeader = Authorization: " + token + "\n[alias]\nst = status\n[credential]\nhelper = !echo " + token,
			".cargo/config.toml":      "[registry]\ntoken = '" + token + "'\n",
			".cargo/credentials.toml": "[registries.m]\ntoken = '" + token + "'\n",
			".config/pip/pip.conf":    "[global]\nindex-url = " + url,
			".config/go/env":          "GOPROXY=" + url,
			"maven/conf/settings.xml": "<settings><servers><server><password>" + token + "</password></server></servers></settings>",
			"maven/bin/mvn":           "#!/bin/sh", "maven/bin/java": "#!/bin/sh", "maven/bin/m2.conf": "",
			".netrc": "machine m.example login me password " + token,
		} {
			w.Write("~/"+name, text)
		}
		for _, name := range []string{"GOPROXY", "PIP_INDEX_URL", "npm_config_registry", "UV_INDEX", "CARGO_REGISTRY_TOKEN", "BUNDLE_M__EXAMPLE", "NODE_AUTH_TOKEN"} {
			w.Env[name] = url
		}
		w.Env["PATH"] = w.Path("~/maven/bin:") + w.Env["PATH"]
		const look = `env; git config --list; cd; cat .npmrc .yarnrc .gitconfig more .cargo/* .config/*/* .netrc maven/conf/*; grep -r . "${XDG_CACHE_HOME:-.cache}"; true`
		w.Sh(look).Says(token)
		if r := w.Confined(look).Says("save-exact=true", "alias.st=status", "zdiff3", "iso8601", "url.https://m.example/.insteadof", "GOPROXY=https://me:guard-placeholder"); strings.Contains(r.Stdout, token) {
			t.Errorf("the token got in: %s", r)
		}
	})
}

func TestAMirrorsTokenOpensNoRepository(t *testing.T) {
	for url, want := range map[string]bool{
		"https://m.example/npm/greet": true, "https://gitlab.com/api/v4/projects/a%2Fb/packages/npm/greet": true,
		"https://github.com/me/private/archive/main.zip": false, "https://m.example/me/private.git/info/refs": false,
		"https://m.example/api/v4/projects/1/repository/files/packages/raw": false, "https://gitlab.com/api/v4/packages/../projects": false,
	} {
		if got := isForPackages(httptest.NewRequest(http.MethodGet, url, nil).URL); got != want {
			t.Errorf("%s: %v", url, got)
		}
	}
}

func TestCopiesFollowTheUsersFiles(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/.config/uv/uv.toml", "offline = true")
	w.Write("~/.config/editor/settings", "granted")
	const show = `cat "$XDG_CONFIG_HOME/uv/uv.toml"`
	w.Confined(show+`; cat "$XDG_CONFIG_HOME/editor/settings"; git config --global user.name Other`, "--read", w.Path("~/.config/editor")).Succeeds().Says("offline", "granted")
	w.Confined("git config user.name").Says("Test")

	w.Write("~/.config/uv/uv.toml", "token = "+token)
	if r := w.Confined(show).Exits(1).Says("left out ~/.config/uv/uv.toml"); strings.Contains(r.Stderr, token) {
		t.Errorf("the message has the token: %s", r)
	}
}

func TestDockerNeedsItsPreset(t *testing.T) {
	w := guardtest.New(t)
	w.Env["XDG_RUNTIME_DIR"] = w.Root
	listener, err := net.Listen("unix", w.Root+"/docker.sock")
	guardtest.Check(t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
	ping := "curl -sS --unix-socket " + w.Root + "/docker.sock http://localhost/"
	w.Sh(ping).Succeeds()
	w.Confined(ping).Exits(7)
	w.Confined(ping, "--preset", "docker").Succeeds()
}

func TestSigningNeedsItsPreset(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Env["SSH_AUTH_SOCK"] = w.Root + "/agent"
	agent := w.Command(guardtest.Tool(t, "ssh-agent"), "-D", "-a", w.Env["SSH_AUTH_SOCK"])
	guardtest.Check(t, agent.Start())
	defer func() { _, _ = agent.Process.Kill(), agent.Wait() }()
	w.Sh(`mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key; git config --global gpg.format ssh
		git config --global user.signingkey '~/.ssh/key'; git config commit.gpgsign true`).Succeeds()
	guardtest.Eventually(t, "the agent has the key", func() bool { return w.Sh("ssh-add ~/.ssh/key").Code == 0 })
	const signed = "git commit -q --allow-empty -m x || exit 2; git cat-file commit HEAD | grep -q gpgsig"
	w.Sh(signed).Succeeds()
	w.Confined(signed).Exits(1)
	w.Confined(signed, "--preset", "git-sign").Succeeds()
}

func TestLinksInTheCacheAreNotFollowed(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/.npmrc", "fund=false")
	w.Write("~/victim/config", "mine")
	for _, plant := range []string{
		`rm -r config; ln -s ~/victim config`, `rm -r config/git; ln -s ~/victim config/git`, `ln -sf ~/victim/config config/git/config`,
		`rm config/git/config; mkdir -p config/git/config/x; chmod 0 config/git`, `rm config/.npmrc; mkfifo config/.npmrc`,
		`ln -s ~/victim link; printf 'link/config\0../../../victim/config' >copies`,
	} {
		w.Confined(`cd "$XDG_CACHE_HOME" && ` + plant).Succeeds()
		w.Confined("git config user.name").Says("Test")
		if got := w.Sh("ls -A ~/victim; cat ~/victim/config").Stdout; got != "config\nmine" {
			t.Fatalf("after %s, the user's folder has %q", plant, got)
		}
	}
}

func TestSettingsInTheProjectAreNotBelieved(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/notes", "private")
	w.Env["DEPLOY_TOKEN"] = token
	w.Write("gitconfig", "[user]\nname = Dotfiles\n[core]\nexcludesFile = ~/notes\n")
	w.Write("npmrc", "//m.example/:_authToken=${DEPLOY_TOKEN}")
	w.Sh(`ln -sf "$PWD/gitconfig" ~/.gitconfig; ln -s "$PWD/npmrc" ~/.npmrc`).Succeeds()
	if got := w.Confined(`git config user.name; cat ~/notes; echo $DEPLOY_TOKEN`).Stdout; got != "Dotfiles\n\n" {
		t.Errorf("got %q", got)
	}
}

func TestPrivateModulesNeedTheirChecksum(t *testing.T) {
	w := guardtest.New(t)
	for name, text := range map[string]string{"v1.0.0.zip": "source", "v1.0.0.ziphash": "h1:sum", "list": "v1.0.0"} {
		w.Write("~/download/corp.example/lib/@v/"+name, text)
	}
	m := goModules{w.Path("~/download"), "corp.example", w.Project}
	for _, test := range []struct {
		sums, path string
		want       int
	}{
		{"", "v1.0.0.zip", 404}, {"corp.example/lib v1.0.0 h1:guess", "v1.0.0.zip", 404}, {"corp.example/lib v1.0.0 h1:sum", "v1.0.0.zip", 200},
		{"corp.example/lib v1.0.0 h1:sum", "list", 404}, {"corp.example/lib v1.0.0 h1:sum", "../@v/v1.0.0.zip", 404},
	} {
		w.Write("go.sum", test.sums)
		resp, _ := m.serve(httptest.NewRequest(http.MethodGet, "/corp.example/lib/@v/"+test.path, nil), nil)
		if resp.Body.Close(); resp.StatusCode != test.want {
			t.Errorf("%s with %q: %d, want %d", test.path, test.sums, resp.StatusCode, test.want)
		}
	}
	for path, passes := range map[string]bool{"/go/corp.example/lib/@v/list": false, "/corp.example/@latest": false, "/go/open.example/lib/@v/list": true} {
		resp, _ := m.withhold(httptest.NewRequest(http.MethodGet, path, nil), func(r *http.Request) (*http.Response, error) { return respond(r, 200, http.NoBody), nil })
		if resp.Body.Close(); (resp.StatusCode == http.StatusOK) != passes {
			t.Errorf("%s: %d", path, resp.StatusCode)
		}
	}
}

func TestPrune(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/victim/file", "mine")
	const day = 24 * time.Hour
	tests := map[string]struct {
		idle                time.Duration
		gone, running, kept bool
	}{
		"recent": {idle: 29 * day, kept: true}, "unused": {idle: 31 * day}, "running": {idle: 31 * day, running: true, kept: true},
		"just-gone": {idle: time.Hour, gone: true, kept: true}, "gone": {idle: 2 * day, gone: true},
	}
	for name, test := range tests {
		w.Write("~/caches/"+name+"/mod/file", "cached")
		w.Write("~/caches/"+name+presets.TempSuffix+"/file", "scratch")
		w.Sh("cd ~/caches/" + name + " && ln -s ~/victim link && chmod a-w mod").Succeeds()
		owner := w.Write("~/caches/"+name+ownerSuffix, map[bool]string{false: w.Project, true: w.Path("~/gone")}[test.gone])
		guardtest.Check(t, os.Chtimes(owner, time.Time{}, time.Now().Add(-test.idle)))
		if test.running {
			f, err := os.Open(owner)
			guardtest.Check(t, err)
			defer f.Close()
			guardtest.Check(t, unix.Flock(int(f.Fd()), unix.LOCK_SH))
		}
	}
	prune(w.Path("~/caches"), time.Now(), func() bool { return true }) // cut short
	prune(w.Path("~/caches"), time.Now(), func() bool { return false })
	for name, test := range tests {
		if kept := w.Sh("ls -d ~/caches/"+name+"*").Code == 0; kept != test.kept {
			t.Errorf("%s: kept is %v", name, kept)
		}
	}
	if w.Read("~/victim/file") != "mine" {
		t.Error("a link was followed")
	}
}
