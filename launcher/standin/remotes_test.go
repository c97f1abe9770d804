package standin_test

import (
	"os"
	"testing"

	"guard/internal/guardtest"
)

// withOther adds ~/other.git, a repository of the user's that is no remote of the project.
func withOther(w *guardtest.World) *guardtest.World {
	w.Sh("git init -q --bare ~/other.git").Succeeds()
	return w
}

func refused(w *guardtest.World, script string) {
	w.T.Helper()
	fails(w.T, pushing(w, script)).Says("not one of the user's own remotes")
	same(w.T, "the other repository", out(w, "git -C ~/other.git for-each-ref"), "")
}

func TestRemoteFromInsideIsNeverTheUsers(t *testing.T) {
	for name, c := range map[string]struct{ change, remote string }{
		"added":         {"git remote add extra ~/other.git", "extra"},
		"re-pointed":    {"git remote set-url origin ~/other.git", "origin"},
		"pushurl":       {"git remote set-url --push origin ~/other.git", "origin"},
		"insteadOf":     {`git config "url.forge:$HOME/other.git.insteadOf" ~/origin.git`, "origin"},
		"pushInsteadOf": {`git config "url.forge:$HOME/other.git.pushInsteadOf" ~/origin.git`, "origin"},
		"a path":        {"true", "~/other.git"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withOther(withOrigin(world(t)))
			// A stand-in for ssh, since the seal takes out a rewrite to a local path.
			w.Env["GIT_SSH"], w.Env["GIT_SSH_VARIANT"] = w.Write("~/bin/ssh", "#!/bin/sh\nexec sh -c \"$2\"\n"), "simple"
			push := "guard push " + c.remote + " main"
			refused(w, c.change+" && "+push)
			// The user's own change between runs is theirs, and does not make the rest so.
			w.Sh("git init -q --bare ~/mine.git && git remote add mine ~/mine.git").Succeeds()
			refused(w, "guard push mine main || exit 0; "+push)
			w.Sh("git push " + c.remote + " main && git -C ~/other.git rev-parse --verify main").Succeeds()
		})
	}
}

// during runs a script confined, calls meanwhile while the run goes on, and then kills its supervisor.
func during(w *guardtest.World, script string, meanwhile func()) {
	w.T.Helper()
	cmd := w.GuardCommand("run", "--", "sh", "-c", script+" && touch ready && exec sleep 100")
	guardtest.Check(w.T, cmd.Start())
	guardtest.Eventually(w.T, "the script has run", func() bool { return os.Remove(w.Dir+"/ready") == nil })
	meanwhile()
	guardtest.Check(w.T, cmd.Process.Kill())
	_ = cmd.Wait()
}

func TestRemoteFromInsideAcrossCrashesAndParallelRuns(t *testing.T) {
	w := withOther(withOrigin(world(t)))
	during(w, "git remote add parallel ~/other.git", func() { refused(w, "guard push parallel main") })
	during(w, "git remote add crashed ~/other.git", func() {})
	w.Sh("git config core.abbrev 9").Succeeds()
	refused(w, "guard push crashed main")
	refused(w, "guard push crashed main || guard push parallel main")
	w.Sh("git remote add mine ~/other.git").Succeeds()
	pushing(w, "guard push mine main && guard push origin main:side").Succeeds()
}

func TestRepositoryFromInsideHasNoRemotesOfTheUsers(t *testing.T) {
	const create = "git init -q . && git remote add origin ~/other.git && " + commit
	t.Run("in the project", func(t *testing.T) {
		w := withOther(world(t))
		w.Confined(create).Succeeds()
		w.Sh("git config core.abbrev 9").Succeeds()
		refused(w, "guard push origin main")
	})
	t.Run("below the project", func(t *testing.T) {
		w := withOther(withOrigin(world(t)))
		w.Confined("mkdir sub && cd sub && " + create).Succeeds()
		w.Dir = w.Path("sub")
		refused(w, "guard push origin main")
	})
	t.Run("below the project, and changed by the user", func(t *testing.T) {
		w := withOther(withOrigin(world(t)))
		w.Confined("mkdir sub && cd sub && " + create).Succeeds()
		w.Sh("sleep 0.1 && git -C sub config core.abbrev 9 && git clone -q ~/origin.git mine").Succeeds()
		w.Dir = w.Path("mine")
		pushing(w, "guard push origin main:side").Succeeds()
		w.Dir = w.Project + "/sub"
		refused(w, "guard push origin main")
	})
	t.Run("in a linked worktree", func(t *testing.T) {
		w := withOther(withOrigin(world(t)))
		w.Sh("git worktree add -q ../linked").Succeeds()
		w.Dir = w.Path("~/code/linked")
		pushing(w, "git fetch && guard push origin HEAD && git remote add extra ~/other.git").Succeeds()
		w.Dir = w.Project
		refused(w, "guard push extra main")
	})
}

func TestUndoMakesNoRemoteTheUsers(t *testing.T) {
	for name, loss := range map[string]string{"removed": "git remote remove extra; git remote remove origin; rm main.txt", "wiped": "rm -rf * .git/*; true"} {
		t.Run(name, func(t *testing.T) {
			w := withOther(withOrigin(world(t)))
			w.Confined("git remote add extra ~/other.git").Succeeds()
			w.Confined(loss).Succeeds()
			w.Guard("undo", "last").Succeeds()
			w.Sh("git init -q --bare ~/mine.git && git remote add mine ~/mine.git").Succeeds()
			refused(w, "guard push mine main && guard push origin main:side || exit 0; guard push extra main")
			w.Sh("git push extra main").Succeeds()
		})
	}
}

// The remote comes and goes within one run, so that only a snapshot has seen it.
func TestUndoOfAFleetingRemote(t *testing.T) {
	w := withOther(world(t).Repo())
	w.Write("prompt", `{"hook_event_name":"UserPromptSubmit","prompt":"go","cwd":"`+w.Dir+`"}`)
	w.Confined("git remote add extra ~/other.git && guard hook <prompt && git remote remove extra && rm main.txt").Succeeds()
	w.Guard("undo", "last").Succeeds()
	refused(w, "guard push extra main")
	w.Sh("git push extra main").Succeeds()
}

func TestTheUsersRewritesAndListCount(t *testing.T) {
	w := withOther(withOrigin(world(t)))
	w.Sh(`git remote add short mine:other && git config "url.$HOME/.insteadOf" mine: &&
		git remote add global all:origin.git && git config --global "url.$HOME/.insteadOf" all: &&
		git init -q --bare ~/upstream.git && git remote add upstream ~/upstream.git && git remote set-url --push upstream no-push`).Succeeds()
	pushing(w, "guard push short main && git fetch short && git fetch global && guard push global main:side && git fetch upstream").Succeeds()
	fails(t, pushing(w, "guard push ~/upstream.git main")).Says("git-remotes")
	// A remote that a run takes out and another puts back is still the user's.
	w.Confined("git remote remove short").Succeeds()
	pushing(w, "git remote add short mine:other && guard push short main:again").Succeeds()
	w.Sh("git remote remove short").Succeeds()
	fails(t, pushing(w, "guard push ~/other main:more")).Says("git-remotes")

	w.Presets("presets:\n  git-push:\n    git-remotes: [~/upstream.git]\n")
	pushing(w, "guard push ~/upstream.git main").Succeeds()
}
