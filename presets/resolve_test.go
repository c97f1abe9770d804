package presets_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"guard/internal/guardtest"
	"guard/presets"
)

func resolveErr(w *guardtest.World, names ...string) string {
	_, err := presets.Resolve(presets.Request{Dir: w.Dir, Env: w.Env, Command: "claude", Presets: names})
	if err == nil {
		return "no error"
	}
	return strings.ReplaceAll(err.Error(), w.Home, "~")
}

func wantAccess(t *testing.T, w *guardtest.World, p *presets.Policy, want map[string]presets.Access) {
	t.Helper()
	for name, access := range want {
		if got := p.Access(w.Path(name)); got != access {
			t.Errorf("%s: got %s, want %s", name, got, access)
		}
	}
}

func TestPathsExpand(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/notes/a", "")
	w.Write("~/data/a", "")
	w.Env["DATA"], w.Env["EMPTY"] = w.Path("~/data"), ""
	w.Presets(`presets:
  tool:
    allow: ["$HOME/.tool", "${DATA}", "$UNSET/var", "$EMPTY/var", /no/such/folder, ~/.tool.json, "${UNSET:-~/.fallback}"]
    read: [~/notes, ~/missing]
auto-presets: [{command: claude, presets: [tool]}]`)
	p := w.Policy()
	wantAccess(t, w, p, map[string]presets.Access{
		"~/.tool/x": presets.Write, "~/data/a": presets.Write, "~/.fallback": presets.Write, "~/notes/a": presets.Read, "x": presets.Write,
		"/var/x": presets.None, "/no/such/folder": presets.None, "~/.tool.json": presets.None, "~/missing": presets.None,
		"~/.ssh/id": presets.None, "~/code/app2": presets.None, "/tmp/x": presets.Write, "/usr/bin/env": presets.Read,
	})
	if !slices.Contains(p.Create, w.Path("~/.tool")) || slices.Contains(p.Create, w.Path("~/missing")) {
		t.Errorf("it would create %q", p.Create)
	}
	r := w.Guard("run", "--dry-run", "--preset", "tool", "true").Succeeds()
	r.Says(w.Path("~/.tool")+"  (tool; will be created)", "$UNSET/var: $UNSET is not set  (tool)", "/no/such/folder: it does not exist  (tool)")
	w.Sh("test ! -e ~/.tool && test ! -e ~/.local && test ! -e ~/.cache").Succeeds()
}

func TestErrorsNameFileLineAndFix(t *testing.T) {
	const file = "~/.config/guard/presets.yaml"
	for yaml, want := range map[string]string{
		"presets:\n  a:\n    alow: [x]":         `:3: unknown key "alow"; did you mean "allow"?`,
		"preset:\n  a: {}":                      `:1: unknown key "preset"; did you mean "presets"?`,
		"presets:\n  a:\n    ports: [http]":     `:3: ports: "http" is not a port number from 1 to 65535`,
		"presets:\n  a:\n    env: {x: y}":       `:3: env must be a single value, not a mapping`,
		"presets: [a]":                          `:1: presets must be a mapping of keys, not a list`,
		"presets:\n  a:\n    network: lsted":    `:3: network: unknown network mode "lsted"; did you mean "listed"?`,
		"presets:\n  a:\n    allow-git: maybe":  `:3: allow-git must be true or false, not "maybe"`,
		"presets:\n  a:\n    allow:\n      - ~": `:4: YAML reads a bare ~ as null; write "~" in quotes for the home folder`,
		"presets:\n\ta: {}":                     `:2: this line is indented with a tab or a no-break space; YAML needs plain spaces`,
		"presets:\n  a: {}\n  a: {}":            `:3: "a" is already set on line 2`,
		"presets:\n  a:\n    allow: ['']":       `:3: a path must not be empty or hold a NUL`,
		"presets: {serena: {}}\nauto-presets:\n- command: x\n  presets: [serina]": `:4: unknown preset "serina"; did you mean "serena"?`,
		"presets: {}\n---\npresets: {}":                                           `:3: a second YAML document starts here; remove the --- line before it`,
		"version: 2":                                                              `:1: version 2 needs a newer guard; this one reads version 1`,
		"x-a: &a [*a]\npresets: {a: {env: *a}}":                                   `:1: the file expands to more than 200000 values`,
	} {
		w := guardtest.New(t)
		if w.Presets(yaml); resolveErr(w) != file+want {
			t.Errorf("%q:\n got %s\nwant %s", yaml, resolveErr(w), file+want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "presets:\n  base:\n    read: [~/notes]\n"
	for name, yaml := range map[string]string{
		"presets.yaml":   clean,
		"presets.yml":    clean,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"one string":     "presets:\n  base:\n    read: ~/notes\n    allow:\n",
		"a merge":        "x-shared: &s {read: [~/notes]}\npresets:\n  base:\n    <<: *s\n",
		"a spliced list": "x-list: &l [~/notes]\npresets: {base: {read: [*l, /usr]}}",
		"markers":        "---\n" + clean + "---\n# nothing\n",
		"cage's form":    "presets:\n  base:\n    read:\n      - path: $HOME/notes\n        eval-symlinks: true\n    allow-git: true\n",
	} {
		w := guardtest.New(t)
		w.Write("~/notes/a", "")
		if !strings.HasPrefix(name, "presets.") {
			name = "presets.yaml"
		}
		if w.Write("~/.config/guard/"+name, yaml); !w.Policy().Readable(w.Path("~/notes/a")) {
			t.Errorf("%q was misread", yaml)
		}
	}
	for _, yaml := range []string{"", "# nothing yet\n", "\ufeff", "presets:\n", "presets:\n  empty:\n"} {
		w := guardtest.New(t)
		if w.Presets(yaml); resolveErr(w) != "no error" {
			t.Errorf("%q: %s", yaml, resolveErr(w))
		}
	}
}

func TestAutoPresets(t *testing.T) {
	w := guardtest.New(t)
	w.Presets(`presets: {a: {include: b}, b: {include: a}, c: , d: , e: , f: }
auto-presets:
  - {command: claude, presets: a}
  - {command-pattern: '^cl', presets: c}
  - {project: ~/code/app, presets: d}
  - {project: ~/code/other, command: claude, presets: e}
  - {command: npm, presets: f}`)
	if got := w.Policy().Presets; !slices.Equal(got[slices.Index(got, "a"):], []string{"a", "b", "c", "d"}) {
		t.Errorf("got %q", got)
	}
}

func TestProjectFileOnlyTightens(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Presets("presets: {wide: {allow: [~/data]}}")
	for _, yaml := range []string{
		"allow: [~/data]", "read: [/]", "hosts: [x.example]", "ports: [22]", "env: ['*']", "network: open", "on-failure: pass", "include: wide",
		"wrappers: {x: {run: [sh]}}", "rules: [{id: git.push, verdict: pass}]", "presets: {base: {sockets: [/run/docker.sock]}}",
		"auto-presets: [{command: claude, presets: wide}]", "set-env: {A: $GITHUB_TOKEN}", "temp: [/]",
	} {
		if w.Write(".guard.yaml", yaml); !strings.Contains(resolveErr(w), "can only tighten") {
			t.Errorf("%s: %s", yaml, resolveErr(w))
		}
	}
	w.Write(".guard.yaml", "network: listed\nprotect: [sub/docs]\npresets: {own: {hide: [sub/private]}}")
	w.Write("sub/.guard.yaml", "network: read")
	wantAccess(t, w, w.Policy(), map[string]presets.Access{"sub/docs/a": presets.Read, "sub/private": presets.None, ".guard.yaml": presets.Read, "sub/a": presets.Write})
	if w.Dir += "/sub"; w.Policy().Network != presets.NetworkListed {
		t.Error("a subfolder's file loosened the repository's")
	}
}

func TestGitCannotWidenTheGrant(t *testing.T) {
	w := guardtest.New(t)
	w.Sh("git init -q ~ && git init -q ../other && cd ../other && git commit -q --allow-empty -m x && git worktree add -q ../linked").Succeeds()
	closed := map[string]presets.Access{"~/.git": presets.None, "~/notes": presets.None, "~/code/other/.git/config": presets.None, "~/code/other/x": presets.None}
	wantAccess(t, w, w.Policy(), closed)
	for _, forge := range []string{
		"echo 'gitdir: ../other/.git' > .git",
		"echo 'gitdir: ../other/.git/worktrees/linked' > .git",
		"ln -s ../other/.git .git",
		"ln -s ../linked/.git .git",
		"mkdir .git && echo ../../other/.git > .git/commondir",
		"mkdir -p g/worktrees/w g/objects && echo 'gitdir: g/worktrees/w' > .git && echo $PWD/.git > g/worktrees/w/gitdir && echo ~/code/other/.git > g/worktrees/w/commondir",
	} {
		w.Sh("rm -rf .git g && " + forge).Succeeds()
		wantAccess(t, w, w.Policy(), closed)
	}
	w.Dir = w.Path("~/code/linked")
	wantAccess(t, w, w.Policy(), map[string]presets.Access{"~/code/other/.git/objects": presets.Write, "~/code/other/x": presets.None})

	w.Dir = w.Path("~/code/other")
	w.Sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule add -q ~/code/lib lib").Succeeds()
	w.Dir += "/lib"
	wantAccess(t, w, w.Policy(), map[string]presets.Access{"~/code/other/.git/modules/lib/objects": presets.Write, "~/code/other/.git/config": presets.None})
}

func TestHomeInASystemFolderStaysClosed(t *testing.T) {
	p, err := presets.Resolve(presets.Request{Dir: "/usr/ci/app", Env: presets.Env{"HOME": "/usr/ci"}})
	if guardtest.Check(t, err); p.Readable("/usr/ci/other") || !p.Writable("/usr/ci/app/x") || !p.Readable("/usr/bin") {
		t.Errorf("got %v", p.Tree())
	}
}

func TestEnvironment(t *testing.T) {
	w := guardtest.New(t)
	w.Presets("presets: {base: {env: ['MYAPP_*', NPM_TOKEN]}}")
	user := presets.Env{"LC_ALL": "C", "LC_TOKEN": "x", "MYAPP_KEY": "x", "NPM_TOKEN": "x", "GH_TOKEN": "x", "OTHER": "x", "LD_PRELOAD": "x", "": "x"}
	env := w.Policy().Environ(user)
	for name := range user {
		if _, in := env[name]; in != slices.Contains([]string{"LC_ALL", "MYAPP_KEY", "NPM_TOKEN"}, name) {
			t.Errorf("%q let in: %v", name, in)
		}
	}
}

// The sandboxes enforce Tree, and the hook asks Access.
func TestTreeAgreesWithAccess(t *testing.T) {
	guardtest.Seed(t)
	path := rapid.Custom(func(t *rapid.T) string {
		return filepath.Join(append([]string{"/"}, rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "a.b", "b"}), 0, 4).Draw(t, "names")...)...)
	})
	rapid.Check(t, func(t *rapid.T) {
		p := new(presets.Policy)
		for _, at := range rapid.SliceOfN(path, 0, 10).Draw(t, "paths") {
			p.Paths = append(p.Paths, presets.PathRule{Path: at, Access: presets.Access(rapid.IntRange(0, 2).Draw(t, "access")), Limit: rapid.Bool().Draw(t, "limit")})
		}
		for _, at := range rapid.SliceOfN(path, 20, 20).Draw(t, "questions") {
			want := presets.None
			for _, entry := range p.Tree() {
				if presets.Within(at, entry.Path) {
					want = entry.Access
				}
			}
			if p.Access(at) != want {
				t.Fatalf("%s: Access says %s, and Tree %s", at, p.Access(at), want)
			}
		}
	})
}

func TestEveryBuiltinResolves(t *testing.T) {
	w := guardtest.New(t)
	for _, name := range presets.BuiltinNames() {
		file, err := presets.Parse("built-in "+name, presets.BuiltinSource(name))
		if guardtest.Check(t, err); len(file.Presets) != 1 || file.Presets[name].Description == "" {
			t.Errorf("%s.yaml must hold one preset of that name, with a description", name)
		}
		if parts, _ := (&presets.Library{User: new(presets.File)}).Parts(presets.Name{Name: name}); !reflect.DeepEqual(parts[0], file.Presets[name]) {
			t.Errorf("builtin/decoded/%s differs from its YAML: run make generate", name)
		}
		if got := resolveErr(w, name); got != "no error" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestRealFollowsAsTheKernelDoes(t *testing.T) {
	w := guardtest.New(t)
	w.Sh("mkdir -p a/b && ln -s a/b l && ln -s loop loop && ln -s nowhere/x dangling").Succeeds()
	for name, want := range map[string]string{"l/../c": "a/c", "l/new/file": "a/b/new/file", "dangling": "nowhere/x", "loop": "loop", "no/../l": "a/b"} {
		if got := presets.Real(w.Project + string(os.PathSeparator) + name); got != w.Path(want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestMain(m *testing.M) { guardtest.Main(m) }
