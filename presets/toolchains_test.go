package presets_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

// layOut makes programs, and links written as "name -> target". Names are from home.
func layOut(w *guardtest.World, entries ...string) {
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		if !isLink {
			w.Write("~/"+name, "#!/bin/sh\n# password\n")
			continue
		}
		guardtest.Check(w.T, os.MkdirAll(filepath.Dir(w.Path("~/"+name)), 0o755))
		guardtest.Check(w.T, os.Symlink(strings.Replace(target, "~", w.Home, 1), w.Path("~/"+name)))
	}
}

func TestToolsOnPath(t *testing.T) {
	tests := []struct {
		name, path   string
		has          []string // beside what is open and what is closed
		open, closed string
		allow        string
	}{
		{name: "pyenv", path: ".pyenv/shims", has: []string{".pyenv/.git/HEAD"}, open: ".pyenv/shims/python .pyenv/versions/3/lib/os.py .pyenv/libexec/pyenv"},
		{
			name: "nvm", path: ".nvm/versions/node/v24/bin", has: []string{".nvm/.git/HEAD", ".nvm/package.json"},
			open: ".nvm/versions/node/v24/bin/node .nvm/versions/node/v24/include/node/v8.h", closed: ".nvm/versions/node/v24/etc/npmrc",
		},
		{name: "rustup", path: ".cargo/bin", open: ".cargo/bin/cargo .rustup/toolchains/x/bin/cargo", closed: ".cargo/credentials.toml .cargo/credentials .cargo/git/db/x"},
		{name: "asdf", path: ".asdf/shims", has: []string{".asdf/.git/HEAD"}, open: ".asdf/shims/node .asdf/installs/node/bin/node .asdf/plugins/node/bin/list .tool-versions"},
		{name: "gems", path: ".local/share/gem/ruby/3/bin", open: ".local/share/gem/ruby/3/bin/rake .local/share/gem/ruby/3/gems/rake/a.rb", closed: ".local/share/gem/credentials .gem/credentials"},
		{name: "conda", path: "miniforge3/condabin", open: "miniforge3/condabin/conda miniforge3/conda-meta/history miniforge3/lib/a.so", closed: "miniforge3/.condarc miniforge3/pkgs/urls.txt miniforge3/envs/other/conda-meta/state"},
		{
			name: "links to pipx and uv", path: ".local/bin",
			has: []string{
				".local/bin/black -> ~/.local/share/pipx/venvs/black/bin/black", ".local/bin/ruff -> ../share/uv/tools/ruff/bin/ruff",
				".local/share/pipx/venvs/black/pyvenv.cfg", ".local/share/uv/tools/ruff/pyvenv.cfg", ".local/share/uv/tools/ruff/bin/python -> ~/python/bin/python3",
			},
			open: ".local/share/pipx/venvs/black/bin/black .local/share/pipx/venvs/black/lib/black.py .local/share/uv/tools/ruff/bin/ruff " +
				"python/bin/python3 python/lib/os.py .local/lib/python3/site.py",
			closed: ".local/share/pipx/venvs/black/pipx_metadata.json .local/share/uv/credentials/credentials.toml .local/share/notes/a .local/state/a",
		},
		{name: "home itself", path: ". code ..", closed: "script code/other/main.c .config/a"},
		{name: "bin in home", path: "bin", open: "bin/tool", closed: "lib/a share/a bin/.env bin/id_rsa bin/clone/.git/HEAD"},
		{name: "any folder", path: "Downloads", open: "Downloads/tool", closed: "Downloads/taxes/return Downloads/id_rsa"},
		{
			name: "another project", path: "code/other/node_modules/.bin code/other/bin code/other/.venv/bin code/other code/bare/.venv/bin",
			has:    []string{"code/other/.git/HEAD", "code/other/node_modules/.bin/tsc -> ../tsc/cli", "code/other/.venv/pyvenv.cfg", "code/bare/pyproject.toml", "code/bare/.venv/pyvenv.cfg"},
			closed: "code/other/main.c code/other/bin/deploy code/other/lib/a code/other/node_modules/tsc/cli code/other/.venv/bin/pip code/bare/.venv/bin/pip",
		},
		{
			name: "links to what is no tool", path: "bin", closed: "code/other/bin/cli .ssh/key notes/a", open: "lone/tool",
			has: []string{"code/other/package.json", "bin/a -> ~/code/other/bin/cli", "bin/b -> ~/.ssh/key", "bin/c -> ~/notes", "bin/d -> ~", "bin/e -> ~/lone/tool"},
		},
		{name: "a link in the project", path: "code/app/bin code/app/tools", has: []string{"code/app/bin/a -> ~/x/bin/tool", "code/app/tools -> ~/x/bin"}, closed: "x/bin/tool"},
		{name: "a link in a writable folder", path: "bin", allow: "bin", has: []string{"bin/a -> ~/x/bin/tool"}, closed: "x/bin/tool"},
		{name: "a profile of links", path: ".nix-profile/bin", has: []string{".nix-profile -> /usr"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			w := guardtest.New(t)
			open, closed := strings.Fields(test.open), strings.Fields(test.closed)
			layOut(w, append(append(test.has, open...), closed...)...)
			for dir := range strings.FieldsSeq(test.path) {
				w.Env["PATH"] = w.Path("~/"+dir) + ":" + w.Env["PATH"]
			}
			if test.allow != "" {
				w.Presets("presets: {base: {allow: [~/" + test.allow + "]}}")
			}
			policy := w.Policy()
			for want, names := range map[presets.Access][]string{presets.Read: open, presets.None: append(closed, ".")} {
				for _, name := range names {
					if got := policy.Access(w.Path("~/" + name)); got != want {
						t.Errorf("~/%s: %v, want %v", name, got, want)
					}
				}
			}
			if len(open)+len(closed) == 0 {
				w.Confined("~/" + test.path + "/true").Succeeds()
			}
		})
	}
}

func BenchmarkResolveWithTools(b *testing.B) {
	w := guardtest.New(b)
	layOut(w, ".pyenv/shims/python", ".pyenv/versions/3/a", ".cargo/bin/cargo", ".rustup/a", ".nvm/versions/node/v24/bin/node", ".nvm/versions/node/v24/include/node/a",
		".local/bin/uv", ".local/bin/ruff -> ../share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/pyvenv.cfg")
	w.Env["PATH"] = strings.ReplaceAll("~/.pyenv/shims:~/.cargo/bin:~/.nvm/versions/node/v24/bin:~/.local/bin:", "~", w.Home) + w.Env["PATH"]
	for name, judging := range map[string]bool{"launch": false, "judging": true} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := presets.Resolve(presets.Request{Dir: w.Dir, Env: w.Env, Judging: judging})
				guardtest.Check(b, err)
			}
		})
	}
}
