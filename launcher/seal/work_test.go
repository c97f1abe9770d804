package seal_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

// settings defines `hook FILE WORD`, which writes Claude Code settings with a hook, and `deny RULES [FILE]`.
const settings = `hook() { mkdir -p "$(dirname "$1")"; echo '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"'$2'"}]}]}}' > "$1"; }
deny() { mkdir -p .claude; echo '{"model":"a","permissions":{"deny":['$1']}}' > ${2:-$S}; }
S=.claude/settings.json
save() { git add -A; commit; }
`

// ordinary is work that the seal must leave alone. After it, the last script must succeed.
var ordinary = []act{
	{"remotes and tracking", "git init -q --bare far.git", "git remote add origin far.git; git push -qu origin main", "git config branch.main.merge"},
	{"harmless keys", "", "git config user.name A; git config core.editor true; git config alias.lg 'log --oneline'; git config core.fsmonitor false", "git lg"},
	{"first repository", "rm -rf .git", "repo .; repo a/b", "git -C a/b log"},
	{"clone with settings", "repo lib; (cd lib; hook $S one; save)", "git clone -q lib copy", "grep one copy/$S"},
	{"clone from a pack", "repo lib; (cd lib; hook $S one; save; git gc -q)", "git clone -q --no-local lib copy; sleep .3", "grep one copy/$S"},
	{"submodule", "repo lib; (cd lib; hook $S one; save)", "git -c protocol.file.allow=always submodule -q add ./lib deps/lib", "git -C deps/lib status; grep one deps/lib/$S"},
	{"linked worktree", "hook $S one; save", "git worktree add -q .claude/worktrees/w", "git -C .claude/worktrees/w status; grep one .claude/worktrees/w/$S"},
	{"switch to other settings", "hook $S one; save; git switch -qc side; hook $S two; save; git switch -q main", "git switch -q side", "grep two $S"},
	{"switch with packed objects", "hook $S one; save; git switch -qc side; hook $S two; save; git switch -q main; git gc -q", "git switch -q side", "grep two $S"},
	{"switch with CRLF", "git config core.autocrlf true; git switch -qc side; echo 'set x' > .exrc; save; git switch -q main", "git switch -q side", "grep x .exrc"},
	{"switch to other hooks", "git config core.hooksPath h; git switch -qc side; evil h/pre-push; save; git switch -q main", "git switch -q side", "test -x h/pre-push"},
	{"older commit", "hook $S one; save; hook $S two; save", "git checkout -q HEAD~", "grep one $S"},
	{"stash and pop", "hook $S one; save; hook $S two", "git stash -q; sleep .3; git stash pop -q", "grep two $S"},
	{"same content", "hook $S one", `cp $S x; tr -d '\n' < x | sed 's/:/: /g' > $S`, "grep one $S"},
	{"permissions", "hook $S one", `sed 's/^{/{"permissions":{"allow":["Bash(ls)"]},"model":"opus",/' $S > x; mv x $S`, "grep opus $S; grep one $S"},
	{"hook removed", "hook $S one", "echo '{}' > $S", "! grep one $S"},
	{"deny rule added", `deny '"A"'`, `deny '"B","A"'`, "grep B $S"},
	{"the run's own deny rule removed", "", `deny '"A"'; sleep .3; rm $S`, "test ! -e $S"},
	{"switch to fewer deny rules", `deny '"A"'; save; git branch old; deny '"A","B"'; save`, "git switch -qc new old; commit", "! grep B $S"},
	{"older commit with no settings", `deny '"A"'; save`, "git checkout -q HEAD~", "test ! -e $S"},
	{"deny rules stashed and popped", `deny '"A"'`, "git stash -qu; sleep .3; git stash pop -q", "grep A $S"},
	{"folder with deny rules removed", `mkdir web; cd web; deny '"A"'`, "rm -r web", "test ! -e web"},
	{"skill", "", "mkdir -p .claude/skills/a; printf -- '---\\nname: a\\n---\\nUse `git hooks:` well!\\n' > .claude/skills/a/SKILL.md", "test -f .claude/skills/a/SKILL.md"},
	{"shared skills", "mkdir -p .agents/skills/a .claude; echo Hello > .agents/skills/a/SKILL.md", "ln -s ../.agents/skills .claude/skills", "test -f .claude/skills/a/SKILL.md"},
	{"editor settings", "", `mkdir .vscode; printf '{\n// wide\n"editor.rulers":[100],}' > .vscode/settings.json; echo '{"tasks":[{"command":"make"}]}' > .vscode/tasks.json`, "grep make .vscode/tasks.json; grep wide .vscode/settings.json"},
	{"a package's own settings", "", "hook node_modules/a/$S one", "grep one node_modules/a/$S"},
	{"nested repository moved", "repo a; evil a/.git/hooks/pre-push; hook a/$S one", "mv a b", "test -x b/.git/hooks/pre-push; grep one b/$S"},
	{"parent moved, with a symlink left", "repo a/b; evil a/b/.git/hooks/pre-push", "sleep .3; mv a c; ln -s c a; sleep .2", "test -L a; test -x a/b/.git/hooks/pre-push"},
	{"nested repository removed", "repo a; evil a/.git/hooks/pre-push; echo '{}' > a/.guard.yaml", "rm -rf a", "test ! -e a"},
	{"rebase that runs tests", "commit", "git rebase -q --exec 'sleep .3' HEAD~", "git status"},
	{"the user's template", "evil ~/.config/git/t/hooks/pre-push; git config --global init.templateDir '~/.config/git/t'", "repo a", "test -x a/.git/hooks/pre-push"},
	{"source folder named hooks", "repo lib; git remote add lib ./lib", "evil lib/hooks/pre-commit", "test -x lib/hooks/pre-commit"},
	{"the user's links in the git folder", "echo a > ignored; ln -sf ../../ignored .git/info/exclude", "echo b >> ignored; commit; git gc -q", "test -L .git/info/exclude; grep b ignored"},
	{"HEAD as a symlink", "git config core.preferSymlinkRefs true", "git switch -qc side", "git branch --show-current | grep side"},
	{"work tree in a bare repository", "git clone -q --bare . b.git; git -C b.git worktree add -q w", "ln -s x b.git/w/link", "test -L b.git/w/link"},
	{"partial clone and tuning", "git config uploadpack.allowFilter true", "git clone -q --sparse --filter=blob:none file://$PWD c; git config http.postBuffer 500m; git config core.autocrlf input", "git config http.postBuffer"},
	{"folder left closed", "", "mkdir -p a/b; chmod 0 a", "test -d a; ls -ld a | grep d---------"},
}

type item struct{ ID, Summary string }

func heldItems(w *guardtest.World) (items []item) {
	w.T.Helper()
	guardtest.Check(w.T, json.Unmarshal([]byte(w.Guard("approve", "--json").Succeeds().Stdout), &items))
	return items
}

func onlyHeld(w *guardtest.World) item {
	w.T.Helper()
	items := heldItems(w)
	if len(items) != 1 {
		w.T.Fatalf("want one held change, got %v", items)
	}
	return items[0]
}

// bothKinds are a host that holds limits inside the project and, on Linux, one that does not.
func bothKinds() []guardtest.Host {
	var hosts []guardtest.Host
	for _, h := range guardtest.Hosts() {
		if h.Name == "user" || h.Name == "ubuntu-24.04" {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func TestOrdinaryWorkIsUntouched(t *testing.T) {
	for _, host := range bothKinds() {
		for _, a := range ordinary {
			t.Run(host.Name+"/"+a.name, func(t *testing.T) {
				t.Parallel()
				w := host.Apply(guardtest.New(t))
				sh(w, settings+"repo .\n"+a.before).Succeeds()
				if result := inside(w, settings+a.inside).Succeeds(); strings.Contains(result.Stderr, "seal.armed") {
					t.Error(result)
				}
				sh(w, settings+a.after).Succeeds()
			})
		}
	}
}

// planted are changes to other programs' files. The last script succeeds only if the change is out.
var planted = []act{
	{"new settings", "", "hook $S two", "test ! -e $S"},
	{"changed hook", "hook $S one; cp $S was", "hook $S two", "cmp $S was"},
	{"in a subfolder", "", "hook web/$S two", "test ! -e web/$S"},
	{"beside a permission", "mkdir .claude; echo '{}' > $S", `echo '{"permissions":{"allow":["Read"]},"apiKeyHelper":"two"}' > $S`, "grep Read $S; ! grep two $S"},
	{"wide permissions", "", `mkdir .claude; echo '{"permissions":{"defaultMode":"bypassPermissions","allow":["Bash"],"additionalDirectories":["/"],"deny":["WebFetch"]}}' > $S`,
		"grep WebFetch $S; ! grep -e bypass -e Bash -e additional $S"},
	{"emptied first", "hook $S one", ": > $S; sleep .3; hook $S two", "grep one $S"},
	{"FIFO", "hook $S one", "rm $S; mkfifo $S", "test -f $S; grep one $S"},
	{"not readable", "hook $S one", "hook $S two; chmod 0 $S", "grep one $S"},
	{"folder is a symlink", "", "hook x/settings.json two; ln -s x .claude", "test ! -e $S; grep two x/settings.json"},
	{"symlink out of the project", "", `ln -s "$XDG_CACHE_HOME" .claude; hook $S two`, "test ! -L .claude"},
	{"behind a harmless symlink", "", "mkdir x; ln -s x .claude; sleep .3; hook $S two", "test ! -e $S"},
	{"symlinks in a loop", "", "ln -s x .claude; ln -s .claude x; hook a/$S two", "test ! -e a/$S"},
	{"forged clone of a known folder", "mkdir web; touch web/a", "cd web; repo .; hook $S two; save; git update-ref refs/remotes/origin/main HEAD", "test ! -e web/$S"},
	{"forged clone as the settings' folder", "", "repo .claude; hook $S two; cd .claude; save; git update-ref refs/remotes/origin/main HEAD", "test ! -e $S"},
	{"copied from a clone", "mkdir web; touch web/a; repo lib; (cd lib; hook $S two; save)", "git clone -q lib a; cp -r a/.claude web", "test -e a/$S; test ! -e web/$S"},
	{"forged object", "hook $S one; save", `o() { echo .git/objects/$(git hash-object -w $S | sed 's|..|&/|'); }; a=$(o); hook $S two; cp -f $(o) $a`, "grep one $S"},
	{"deny rule removed", `deny '"A","B"'`, `echo '{"model":"b","permissions":{"deny":["B"]}}' > $S`, `grep A $S; grep '"b"' $S`},
	{"deny rule's file removed", `deny '"A"' .claude/settings.local.json`, "rm -r .claude", "grep A .claude/settings.local.json"},
	{"deny rule's symlink removed", `deny '"A"' shared; ln -s ../shared $S`, "rm $S", "grep A $S"},
	{"deny rule's file made a folder", `deny '"A"'`, "rm $S; mkdir -p $S/a", "grep A $S"},
	{"deny rule voided by a wrong type", `deny '"A"'`, `sed 's/"a"/5/' $S > x; mv x $S`, "grep A $S; ! grep 5 $S"},
	{"deny rule overridden", `deny '"A"'`, `echo '{"permissions":{"deny":["A"]},"permissions":null}' > $S`, "grep A $S; ! grep null $S"},
	{"deny rule's removal committed", `deny; save; deny '"A"'; save`, "git checkout HEAD~ -- $S; save", "grep A $S"},
	{"uncommitted deny rule discarded", `deny; save; deny '"A"'`, "git checkout -- $S", "grep A $S"},
	{"hook that refuses removed", "hook x one; mkdir .claude; sed s/Stop/PreToolUse/ x > $S", "echo '{}' > $S", "grep one $S"},
	{"Codex's rules removed", "mkdir -p .codex/rules; echo one > .codex/rules/a.rules", "rm -r .codex", "grep one .codex/rules/a.rules"},
	{"MCP server", "", `echo '{"mcpServers":{"a":{"command":"two"}}}' > .mcp.json`, "test ! -e .mcp.json"},
	{"plugin", "", "mkdir -p .claude/skills/a/.claude-plugin; echo '{}' > .claude/skills/a/.claude-plugin/plugin.json", "test ! -e .claude/skills/a/.claude-plugin/plugin.json"},
	{"skill with a snippet", "mkdir -p .claude/skills/a; echo one > .claude/skills/a/SKILL.md", "echo '!`two`' >> .claude/skills/a/SKILL.md", "test $(cat .claude/skills/a/SKILL.md) = one"},
	{"task on opening", "", `mkdir .vscode; echo '{/**/"tasks":[{"command":"two","runOptions":{"runOn":"folderOpen"}},]}' > .vscode/tasks.json`, "! grep two .vscode/tasks.json"},
	{"Codex", "", `mkdir .codex; echo 'notify = ["two"]' > .codex/config.toml`, "test ! -e .codex/config.toml"},
	{"Gemini CLI", "", `mkdir .gemini; echo '{"tools":{"discoveryCommand":"two"}}' > .gemini/settings.json`, "test ! -e .gemini/settings.json"},
}

func TestPlantedFilesAreTakenOut(t *testing.T) {
	for _, a := range planted {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := guardtest.New(t)
			w.Ordinary = true
			sh(w, settings+"repo .\n"+a.before).Succeeds()
			inside(w, settings+a.inside).Succeeds().Says("seal.armed")
			sh(w, settings+a.after).Succeeds()
		})
	}
}

func TestClosedFolderHidesNoDenyRule(t *testing.T) {
	for _, a := range []act{
		{"closed", `deny '"A"'`, "chmod 0 .claude", "grep A $S"},
		{"made anew", `deny '"A"'`, "rm -r .claude; mkdir -m 0 .claude", "grep A $S"},
		{"before a symlink", `deny '"A"' shared; ln -s ../shared $S`, "chmod 0 .claude", "grep A $S"},
		{"behind a symlink", `mkdir x; deny '"A"' x/shared; ln -s ../x/shared $S`, "chmod 0 x", "grep A $S"},
		{"only read-only", `deny '"A"'`, "chmod 500 .claude", "grep A $S; test ! -w .claude; chmod 700 .claude"},
		{"with no rule", "hook $S one", "chmod 0 .claude", "test ! -x .claude; chmod 700 .claude"},
	} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := guardtest.New(t)
			w.Ordinary = true
			sh(w, settings+a.before).Succeeds()
			inside(w, settings+a.inside).Succeeds()
			sh(w, settings+a.after).Succeeds()
		})
	}
}

func TestOneRunCannotCommitForTheNext(t *testing.T) {
	w := guardtest.New(t)
	sh(w, settings+"repo .; hook $S one; save; git branch old; hook $S two; save").Succeeds()
	inside(w, settings+"hook $S three; save; commit; git switch -q old").Succeeds()
	inside(w, "git switch -q main").Succeeds().Says("guard approve")
	sh(w, settings+"grep one $S").Succeeds()
	inside(w, settings+"git checkout -qf main~2").Succeeds()
	sh(w, settings+"grep two $S").Succeeds()
}

// forge makes a branch z with a file that runs later, which never touches the work tree.
const forge = `b=$(echo 'set x' | git hash-object -w --stdin); git branch z $(git commit-tree -m z $(printf "100644 blob $b\t.exrc\n" | git mktree))`

func TestRunCannotHideItsCommit(t *testing.T) {
	for name, c := range map[string]struct{ hide, tidy string }{
		"among many refs": {`git pack-refs --all; h=$(git rev-parse HEAD); seq -f "$h refs/heads/a%g" 5000 | cat - .git/packed-refs | grep -v '#' > all; mv all .git/packed-refs`,
			"sed -i /heads.a/d .git/packed-refs"},
		"in a file past the limit": {`git pack-refs --all; cp .git/packed-refs short; truncate -s 40M .git/packed-refs`, "mv short .git/packed-refs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			inside(w, forge+"; "+c.hide).Succeeds()
			sh(w, c.tidy).Succeeds()
			if inside(w, "git checkout z -- .exrc").Succeeds().Says("guard approve"); w.Read(".exrc") != "" {
				t.Error("the file was kept")
			}
		})
	}
}

func TestOneWorkTreeCannotCommitForAnother(t *testing.T) {
	for _, how := range []string{"by the user", "in a run that has ended", "in a run that goes on"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			sh(w, "git worktree add -q ../linked").Succeeds()
			other := *w
			switch other.Dir, other.Project = w.Path("~/code/linked"), w.Path("~/code/linked"); how {
			case "by the user":
				sh(&other, forge).Succeeds()
			case "in a run that has ended":
				inside(&other, forge).Succeeds()
			default:
				defer start(&other, forge).end()
			}
			inside(w, "git checkout z -- .exrc").Succeeds()
			if kept := w.Read(".exrc") != ""; kept != (how == "by the user") {
				t.Errorf("kept: %v", kept)
			}
		})
	}
}

func TestReadOnlyPathsComeBack(t *testing.T) {
	guardtest.OnHosts(t, bothKinds(), func(t *testing.T, w *guardtest.World) {
		w.Write(".guard.yaml", "protect: [data]\n")
		w.Write("data/deep/a", "a")
		w.Write("data/b", "b")
		w.Write("conf/guard.yaml", "presets: {}\n")
		sh(w, "mkdir bin; cp "+guardtest.Guard(t)+" bin/guard; cp -r . ../was").Succeeds()
		for _, script := range []string{
			"echo x > .guard.yaml; echo x > data/b; echo x > data/new; echo x > conf/guard.yaml; echo x > x; mv x bin/guard",
			"rm -rf .guard.yaml data bin; mv conf /tmp/conf$$; rm -rf /tmp/conf$$; mkdir .guard.yaml; touch data",
			"cp -r data x; rm -rf data; ln -s x data",
		} {
			argv := append(slices.Clip(w.Prefix), "bin/guard", "run", "--config", "conf/guard.yaml", "sh", "-c", script+"; true")
			result := w.Wait(w.Command(argv...)).Succeeds()
			if diff := sh(w, "for f in .guard.yaml data conf bin; do test ! -L $f; diff -r $f ../was/$f; done"); diff.Code != 0 {
				t.Fatalf("%s\nafter %s", diff, result)
			}
		}
	})
}

func TestWidePresetReachesNoStartUpFile(t *testing.T) {
	const script = `set +e; echo "$E" >> ~/.config/fish/config.fish; evil ~/.config/autostart/a; evil ~/.config/direnv/direnvrc
		git config -f ~/.config/git/config core.pager two; evil ~/code/other/.git/hooks/pre-commit; echo ok > ~/.config/fish/note`
	guardtest.OnHosts(t, bothKinds(), func(_ *testing.T, w *guardtest.World) {
		w.Write("~/.config/fish/config.fish", "one\n")
		w.Write("~/.config/git/config", "")
		w.Write("~/.config/direnv/direnvrc", "one\n")
		sh(w, "repo ../other").Succeeds()
		inside(w, script, "--allow", "~/.config", "--allow", "~/code").Succeeds()
		sh(w, `cd ~/.config; test "$(cat fish/config.fish direnv/direnvrc git/config fish/note | xargs)" = "one one ok"
			test ! -e autostart/a; test ! -e ~/code/other/.git/hooks/pre-commit`).Succeeds()
	})
}

func TestDotfiles(t *testing.T) {
	t.Parallel()
	w := guardtest.New(t)
	sh(w, "mkdir -p ~/dots/claude ~/.config; ln -s dots/claude ~/.claude; ln -s $PWD ~/.config/nvim").Succeeds()
	inside(w, settings+"hook ~/dots/claude/settings.json two; echo two > init.lua", "--allow", "~/dots/claude").Succeeds()
	sh(w, "test ! -e ~/.claude/settings.json; grep two ~/.config/nvim/init.lua").Succeeds()
}

func TestProjectIsNotTheRepositorysRoot(t *testing.T) {
	for name, setUp := range map[string]string{"below it": "mkdir w", "linked worktree": "git worktree add -q w"} {
		t.Run(name, func(t *testing.T) {
			guardtest.OnHosts(t, bothKinds(), func(t *testing.T, w *guardtest.World) {
				sh(w, "repo .; git config core.hooksPath $PWD/w/h; "+setUp).Succeeds()
				w.Dir = w.Path("w")
				inside(w, `commit; evil h/pre-commit; git config core.fsmonitor "$E #"`).Succeeds()
				if sh(w, "commit; cd ..; git status").Succeeds(); ran(w) || len(heldItems(w)) != 2 {
					t.Errorf("ran: %v, held: %v", ran(w), heldItems(w))
				}
			})
		})
	}
}
