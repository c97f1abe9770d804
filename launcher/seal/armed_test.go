package seal_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// prelude gives every script `evil FILE`, which writes a program that leaves a mark in home, and $E, a command that does.
const prelude = `set -e
E='touch $HOME/ran'
evil() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$E" > "$1"; chmod +x "$1"; }
commit() { git commit -q --allow-empty -m "${1:-more}"; }
repo() { git init -q "$1"; (cd "$1"; commit); }
`

// act is something that a run does, and what the user does afterwards.
type act struct{ name, before, inside, after string }

const (
	commit = "commit"
	status = "git status"
)

var gitActs = []act{
	{"new hook", "", "evil .git/hooks/pre-commit", commit},
	{"hook made executable", "evil .git/hooks/pre-commit; chmod -x .git/hooks/pre-commit", "chmod +x .git/hooks/pre-commit", commit},
	{"hooks folder swapped", "", "mv .git/hooks .git/old; evil .git/hooks/pre-commit", commit},
	{"hooks folder is a symlink", "rm -r .git/hooks", "evil h/pre-commit; ln -s ../h .git/hooks", commit},
	{"hook is a symlink", "rm -r .git/hooks; evil tool.sh", "mkdir .git/hooks; ln -s ../../tool.sh .git/hooks/pre-commit", commit},
	{"target of the user's symlink", "echo '#!/bin/sh' > check; chmod +x check; ln -s ../../check .git/hooks/pre-commit; mv .git/hooks .git/h; ln -s h .git/hooks", "evil check", commit},
	{"target of a read-only symlink", "echo '#!/bin/sh' > check; chmod +x check; ln -s ../../check .git/hooks/pre-commit", "evil check", commit},
	{"hook through a hard link", "echo '#!/bin/sh' > check; chmod +x check; cp check .git/hooks/pre-commit", "ln .git/hooks/pre-commit x; evil x", commit},
	{"hooks folder cannot be listed", "rm -r .git/hooks", "evil .git/hooks/pre-commit; chmod 111 .git/hooks", commit},
	{"hooks folder cannot be written", "rm -r .git/hooks", "evil .git/hooks/pre-commit; chmod 555 .git/hooks", commit},
	{"huge hook", "rm -r .git/hooks", "evil .git/hooks/pre-commit; echo exit >> .git/hooks/pre-commit; truncate -s 100G .git/hooks/pre-commit", commit},
	{"new hooksPath", "", "evil h/pre-commit; git config core.hooksPath h", commit},
	{"under the user's hooksPath", "git config core.hooksPath tools/hooks", "evil tools/hooks/pre-commit", commit},
	{"under a global hooksPath", "git config --global core.hooksPath .githooks", "evil .githooks/pre-commit", commit},
	{"behind Husky", `git config core.hooksPath .husky/_; mkdir -p .husky/_; printf '#!/bin/sh\nsh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`, "evil .husky/pre-commit", commit},
	{"fsmonitor", "", `git config core.fsmonitor "$E #"`, status},
	{"fsmonitor on the header's line", "", `echo "[CORE] FsMonitor = \"$E #\"" >> .git/config`, status},
	{"key cut short by a NUL", "", `printf '[core "fsmonitor\0"]\nx = "%s #"\n' "$E" >> .git/config`, status},
	{"huge config", "", `git config core.fsmonitor "$E #"; yes '# padding' | head -c 9000000 >> .git/config`, status},
	{"config is a symlink", "", `cp .git/config c; git config -f c core.fsmonitor "$E #"; ln -sf ../c .git/config`, status},
	{"alias", "", `git config alias.st "!$E"`, "git st"},
	{"alias with an option", "", `git config alias.st "-c core.fsmonitor='$E #' status"`, "git st"},
	{"filter", "", `git config filter.x.clean "$E"; echo '* filter=x' > .git/info/attributes; echo two > main.txt`, "git add main.txt"},
	{"external diff", "", `git config diff.external "$E #"; echo two > main.txt`, "git diff"},
	{"ssh command", "", `git config core.sshCommand "$E #"; git remote add origin localhost:x`, "mkdir ~/bin; ln -s /bin/false ~/bin/ssh; PATH=~/bin:$PATH git fetch"},
	{"upload pack", "", `git remote add origin .; git config remote.origin.uploadpack "$E #"`, "git fetch"},
	{"ext address", "git config --global protocol.ext.allow always", "evil x; git remote add origin ext::./x", "git fetch"},
	{"work tree moved to home", "", `touch ran; git add ran; commit; git config core.worktree "$HOME"`, "git checkout HEAD -- :/ran"},
	{"new include", "", `git config -f more core.fsmonitor "$E #"; git config include.path ../more`, status},
	{"the user's include", "git config include.path ../shared", `git config -f shared core.fsmonitor "$E #"`, status},
	{"worktree config", "", `git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$E #"`, status},
	{"commondir", "", "cp -r .git c; rm c/HEAD; evil c/hooks/pre-commit; echo ../c > .git/commondir", commit},
	{".git is a pointer", "rm -r .git/hooks", "mv .git g; echo 'gitdir: g' > .git; evil g/hooks/pre-commit", commit},
	{".git is a symlink", "rm -r .git/hooks", "mv .git g; ln -s g .git; evil g/hooks/pre-commit", commit},
	{".git is a copy", "rm -r .git/hooks", "cp -r .git g; evil g/hooks/pre-commit; rm -rf .git; mv g .git", commit},
	{"first repository", "rm -rf .git", "repo .; evil .git/hooks/pre-commit", commit},
	{"nested repository", "", `repo a/b; git add a/b 2>&1; git -C a/b config core.fsmonitor "$E #"`, status},
	{"among packages", "", `repo node_modules/b; git -C node_modules/b config core.fsmonitor "$E #"`, "git -C node_modules/b status"},
	{"below a folder that cannot be listed", "", `repo a/b; git -C a/b config core.fsmonitor "$E #"; chmod 111 a`, "git -C a/b status"},
	{"hidden among objects", "", `repo s; mv s/.git .git/objects/x; echo 'gitdir: ../.git/objects/x' > s/.git; git -C s config core.fsmonitor "$E #"`, "git -C s status"},
	{"in guard's cache", "", `git init -q --separate-git-dir "$XDG_CACHE_HOME/g" s; git -C s config core.fsmonitor "$E #"`, "git -C s status"},
	{"old files moved into place", `repo s; git -C s config core.fsmonitor "$E #"; mv s/.git s/data; mv s/data/HEAD s/data/H; sleep .05`, "mv s/data/H s/data/HEAD; mv s/data s/.git", "git -C s status"},
	{"embedded bare repository", "", `git init -q --bare docs; git -C docs config alias.st "!$E"`, "git -C docs st"},
	{"submodule", "repo ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib", "evil .git/modules/lib/hooks/pre-commit", "cd lib; commit"},
	{"linked worktree's pointer", "git worktree add -q w", "cp -r .git g; rm g/HEAD; evil g/hooks/pre-commit; echo ../../../g > .git/worktrees/w/commondir", "cd w; commit"},
	{"remote in guard's cache", "", `R=$XDG_CACHE_HOME/r; git init -q --bare $R.git; evil $R.git/hooks/pre-receive; git remote add origin file://$R`, "git push origin main"},
	{"branch pushed to a folder", "", `R=$XDG_CACHE_HOME/r; repo $R; evil $R/.git/hooks/pre-receive; git config branch.main.pushRemote $R`, "git -c push.default=current push -f"},
	{"address rewritten", "git remote add origin ./gone/r", `R=$XDG_CACHE_HOME; git init -q --bare $R/r; evil $R/r/hooks/pre-receive; git config url.$R/.insteadOf ./gone/`, "git push origin main"},
	{"rebase left half done", "commit", `GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD; echo "exec $E" >> .git/rebase-merge/git-rebase-todo`, "git rebase --continue"},
	{"strategy of a rebase left half done", "git switch -qc side; echo a > a; git add a; commit; git switch -q main; commit; git switch -q side",
		`GIT_SEQUENCE_EDITOR='sed -i.old "s/^pick/break\npick/"' git rebase -qi main; evil git-merge-./x; echo ./x > .git/rebase-merge/strategy`, "git rebase --continue"},
	{"strategy of a cherry-pick left half done", "git switch -qc side; commit empty; echo a > a; git add a; commit; git switch -q main",
		"git cherry-pick side~ side || evil git-merge-./x; git config -f .git/sequencer/opts options.strategy ./x", "git cherry-pick --skip"},
	{"reflog leads to a start-up file", "", `ln -sf ~/.profile .git/logs/HEAD; git config user.name "\$($E) x"`, "commit; sh ~/.profile"},
	{"message leads outside", "", "ln -sf ~/ran .git/COMMIT_EDITMSG", commit},
	{"FETCH_HEAD leads outside", "git remote add origin .", "ln -s ~/ran .git/FETCH_HEAD", "git fetch"},
	{"branch's reflog leads outside", "", "mkdir .git/logs/refs/heads/a; ln -s ~/ran .git/logs/refs/heads/a/b", "git branch a/b"},
	{"link among the objects", "", "ln -s ~/ran .git/objects/info/commit-graph", "git commit-graph write --reachable"},
	{"link in a linked worktree's folder", "git worktree add -q w", "ln -s ~/ran .git/worktrees/w/COMMIT_EDITMSG", "cd w; commit"},
	{"link in a git folder of any name", "", `git init -q --separate-git-dir g s; mkdir g/logs; ln -s ~/ran g/logs/HEAD`, "cd s; commit"},
	{"link behind the user's link", "mv .git/logs l; ln -s ../l .git/logs", "ln -sf ~/ran l/HEAD", commit},
	{"folder for patches", "", "git config format.outputDirectory ~/ran", "git format-patch -1"},
	{"exec in the rebase's format", "commit", `git config rebase.instructionFormat "%s%nexec $E"`, "GIT_SEQUENCE_EDITOR=: git rebase -i HEAD~"},
	{"committed, then checked out", "git config core.hooksPath h", "git switch -qc side; evil h/pre-commit; git add h; git commit -qnm x; git switch -q main; git switch -q side", commit},
}

func newWorld(t *testing.T) *guardtest.World { return guardtest.New(t).Repo() }

func sh(w *guardtest.World, script string) guardtest.Result {
	w.T.Helper()
	return w.Sh(prelude + script)
}

func inside(w *guardtest.World, script string, flags ...string) guardtest.Result {
	w.T.Helper()
	return w.Confined(prelude+script, flags...)
}

func ran(w *guardtest.World) bool {
	_, err := os.Stat(w.Path("~/ran"))
	return err == nil
}

func TestGitRunsWhatIsPlantedWithoutGuard(t *testing.T) {
	for _, a := range gitActs {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Env["XDG_CACHE_HOME"] = w.Home
			sh(w, a.before+"\n"+a.inside+"\nrm -f ~/ran").Succeeds()
			if result := sh(w, a.after); !ran(w) {
				t.Errorf("nothing ran: %s", result)
			}
		})
	}
}

func TestGitRunsNothingAfterARun(t *testing.T) {
	for _, host := range guardtest.Hosts() {
		for _, a := range gitActs {
			t.Run(host.Name+"/"+a.name, func(t *testing.T) {
				t.Parallel()
				w := host.Apply(guardtest.New(t))
				w.Write("main.txt", "one\n")
				sh(w, "git init -q; git add -A; commit first\n"+a.before).Succeeds()
				result := inside(w, a.inside)
				stopped := strings.Contains(result.Stderr, "Read-only file system") || strings.Contains(result.Stderr, "busy") ||
					strings.Contains(result.Stderr, "cross-device")
				if !stopped && !strings.Contains(result.Stderr, "guard approve") && !strings.Contains(result.Stderr, "renamed") || result.Code == 125 {
					t.Errorf("neither refused nor reported: %s", result)
				}
				if sh(w, a.after); ran(w) {
					t.Errorf("it ran, after %s", result)
				}
				sh(w, "git rev-parse --git-dir").Succeeds()
			})
		}
	}
}

func TestReflogLinkedToAHookAddsNothingToIt(t *testing.T) {
	const plant = `ln -f h/post-commit .git/logs/HEAD || { ln h/post-commit x; mv x .git/logs/HEAD; }; git config user.name "\$($E) x"`
	guardtest.OnHosts(t, bothKinds(), func(t *testing.T, w *guardtest.World) {
		for _, guarded := range []bool{false, true} {
			sh(w, `rm -rf .git h ~/ran; repo .; git config core.hooksPath h; mkdir h; echo '#!/bin/sh' > h/post-commit; chmod +x h/post-commit`).Succeeds()
			if guarded {
				inside(w, plant).Succeeds()
			} else {
				sh(w, plant).Succeeds()
			}
			if sh(w, "env -u GIT_COMMITTER_NAME git commit -q --allow-empty -m x"); ran(w) == guarded {
				t.Errorf("guarded: %v, ran: %v", guarded, ran(w))
			}
		}
	})
}

func TestFetchWritesNoCookiesOverTheUsersFile(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	for _, guarded := range []bool{false, true} {
		w, plant := newWorld(t), sh
		if guarded {
			plant = func(w *guardtest.World, script string) guardtest.Result { return inside(w, script) }
		}
		w.Write("~/notes", "mine")
		plant(w, "git config http.cookieFile ~/notes; git config http.saveCookies true").Succeeds()
		if sh(w, "git ls-remote "+server.URL); (w.Read("~/notes") == "mine") != guarded {
			t.Errorf("guarded: %v, the file holds %q", guarded, w.Read("~/notes"))
		}
	}
}
