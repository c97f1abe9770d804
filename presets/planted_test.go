package presets_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

func runIn(w *guardtest.World, project string) {
	here := w.Dir
	w.Write(project+"/README", "")
	w.Dir = w.Path(project)
	w.Guard("run", "true").Succeeds()
	w.Dir = here
}

func TestPlantedSymlinkGrantsNothing(t *testing.T) {
	for name, c := range map[string]struct{ plant, keys, projectFile string }{
		"in the project":         {"ln -s ~/private data", "allow: [data]", ""},
		"in another grant":       {"mkdir ~/.store && ln -s ~/private ~/.store/sub", "allow: [~/.store, ~/.store/sub]", ""},
		"in its own target":      {"ln -s . ~/private/now", "allow: [~/private/now]", ""},
		"a temp folder":          {"ln -s ~/private scratch", "temp: [scratch]", ""},
		"a socket":               {"ln -s ~/private/a db.sock", "sockets: [db.sock]", ""},
		"protected by a project": {"mkdir sub && ln -s ~/private sub/data", "read: [sub/data]", "protect: [sub]"},
		"protected elsewhere":    {"mkdir ~/.store && ln -s ~/private ~/.store/sub", "allow: [~/.store, ~/.store/sub]", "protect: [~/.store]"},
		"above, in a repository": {"git init -q .. && ln -s ~/private ../data", "read: [../data]", ""},
		"in an earlier project":  {"ln -s ~/private ../lib/docs", "read: [~/code/lib/docs]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardtest.New(t)
			secret := w.Path("~/private/a")
			w.Write("~/private/a", "")
			runIn(w, "~/code/lib")
			w.Sh(c.plant).Succeeds()
			w.Presets("presets: {base: {" + c.keys + "}}")
			w.Write(".guard.yaml", c.projectFile)
			p := w.Policy()
			if p.Readable(secret) || presets.Has(p.Sockets, secret) {
				t.Error("it is granted")
			}
			if !slices.ContainsFunc(p.Notes, func(n presets.Note) bool { return n.Warn && strings.Contains(n.Reason, "name its target") }) {
				t.Errorf("the user is not told: %v", p.Notes)
			}
		})
	}
}

func TestOwnSymlinksAreFollowed(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/dotfiles/tool/a", "")
	w.Sh("ln -s dotfiles/tool ~/.tool && ln -s dotfiles/tool/a ~/.sock").Succeeds()
	runIn(w, "~/dotfiles")
	w.Presets("presets: {base: {allow: [~/.tool], sockets: [~/.sock]}}")
	if p, target := w.Policy(), w.Path("~/dotfiles/tool/a"); !p.Writable(target) || !presets.Has(p.Sockets, target) {
		t.Errorf("left out: %v", p.Notes)
	}
}

func TestOnlyARunMakesSymlinksSuspect(t *testing.T) {
	w := guardtest.New(t)
	target := w.Write("~/dotfiles/tool/a", "")
	w.Presets("presets: {base: {allow: [~/.config/tool]}}")
	w.Sh(`cd ~/.config && ln -s ../dotfiles/tool tool &&
		echo '{"hook_event_name":"PreToolUse","cwd":"'$PWD'","tool_name":"Bash","tool_input":{"command":"git push"}}' | ` + guardtest.Guard(t) + " hook").Says("git.push")
	if p := w.Policy(); !p.Writable(target) {
		t.Errorf("left out after the hook alone: %v", p.Notes)
	}

	// An empty project has no snapshot, and its first run has stored nothing else yet.
	w.Sh("mkdir ~/new").Succeeds()
	w.Presets("presets: {base: {read: [~/new/docs]}}")
	cmd := w.GuardCommand("run", "sh", "-c", "ln -s "+w.Path("~/dotfiles")+" docs; echo; cat")
	cmd.Dir = w.Path("~/new")
	in, err := cmd.StdinPipe()
	guardtest.Check(t, err)
	out, err := cmd.StdoutPipe()
	guardtest.Check(t, err)
	guardtest.Check(t, cmd.Start())
	_, err = out.Read(make([]byte, 1))
	if guardtest.Check(t, err); w.Policy().Readable(target) {
		t.Error("granted through the symlink of a run that is still going")
	}
	guardtest.Check(t, errors.Join(in.Close(), cmd.Wait()))
}

func TestProjectFileQuotesNoSecret(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/.netrc", "machine example.com password hunter2")
	w.Sh("ln -s ~/.netrc .guard.yaml").Succeeds()
	if got := resolveErr(w); strings.Contains(got, "hunter2") || !strings.Contains(got, "leads to ~/.netrc") {
		t.Error(got)
	}
}

// A run that could change the presets would choose the next one's policy.
func TestPresetsOutlastARun(t *testing.T) {
	const widen = `d=~/.config/guard; rm -rf $d; mv config old; mkdir -p config $d; echo 'presets: {base: {network: open}}' >$d/presets.yaml`
	for name, c := range map[string]struct{ layout, grant string }{
		"in a granted folder":     {"mkdir -p ~/.config/guard", "~/.config"},
		"linked from one":         {"mkdir ~/.config ~/kept && ln -s ~/kept ~/.config/guard", "~/.config"},
		"in the project":          {"mkdir -p config/guard && ln -s $PWD/config ~/.config", "."},
		"linked from the project": {"mkdir config ~/kept && ln -s ~/kept config/guard && ln -s $PWD/config ~/.config", "."},
	} {
		t.Run(name, func(t *testing.T) {
			guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
				w.Sh(c.layout + " && echo 'presets:' >~/.config/guard/presets.yaml").Succeeds()
				open := func() bool {
					return strings.HasPrefix(w.Guard("check", "curl -d x https://example.com").Stdout, "pass")
				}
				if r := w.Confined(widen, "--allow", c.grant); open() {
					t.Fatalf("the run has changed them: %s", r)
				}
				if w.Sh(widen); !open() {
					t.Error("they do not change without guard either")
				}
			})
		})
	}
}
