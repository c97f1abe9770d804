package standin_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/hint"
	"guard/internal/journal"
)

func TestPushWorksAsGitPushDoes(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		withOrigin(w).Write("~/origin.git/hooks/post-receive", "#!/bin/sh\necho \"thanks $GIT_PUSH_OPTION_0\"\n")
		w.Sh("git -C ~/origin.git config receive.advertisePushOptions true").Succeeds()
		pushing(w, commit+` && guard push && git switch -qc topic && `+commit+` &&
			git tag -am v1 v1 && guard push -u --follow-tags --atomic -o 'a "b"' origin HEAD && guard push`).
			Succeeds().Says("remote: thanks", `thanks a "b"`, "main -> main", "[new tag]", "Everything up-to-date")
		want := out(w, "git rev-parse main topic v1")
		same(t, "the remote", out(w, "git -C ~/origin.git rev-parse main topic v1"), want)
		same(t, "the tracking refs", out(w, "git rev-parse origin/main @{upstream} v1"), want)
	})
}

func TestPushNeedsItsPreset(t *testing.T) {
	w := withOrigin(world(t))
	before := originRefs(w)
	fails(t, w.Confined(commit+" && guard push")).Says("git.push", "--preset git-push")
	fails(t, pushing(w, "git push")).Says("guard push")
	w.Confined("git push --dry-run").Succeeds().Says("main -> main")
	pushing(w, "guard push -n").Succeeds()
	same(t, "the remote", originRefs(w), before)
	fails(t, w.Guard("push")).Says("only inside")
}

func TestPushIsRejectedAsGitPushIs(t *testing.T) {
	w := withOrigin(world(t))
	theirs := peerPushes(w)
	fails(t, pushing(w, commit+" && guard push")).Says("[rejected]", "git pull")
	same(t, "the remote", originMain(w), theirs)
	// A new branch from the old base goes through.
	pushing(w, "guard push origin main:side").Succeeds()
	w.Write("~/origin.git/hooks/pre-receive", "#!/bin/sh\necho not today; exit 1\n")
	fails(t, pushing(w, "guard push origin main:other")).Says("not today", "pre-receive hook declined")
	fails(t, w.Sh("git rev-parse --verify origin/other"))
	same(t, "held items", len(heldItems(w)), 0)
}

func TestForcingAndDeletingAreHeld(t *testing.T) {
	w := withOrigin(world(t))
	w.Sh("git push -q origin main:old && git commit -q --amend -m rewritten").Succeeds()
	before := originRefs(w)
	var script strings.Builder
	for _, args := range []string{
		"-f", "--force", "origin main --force", "-fu origin main", "-uf origin main", "--force-w", "--force-with-lease=main origin main",
		"--force-with-lease --force-if-includes", "origin +main", "origin +HEAD:refs/heads/main", "origin '+refs/heads/*:refs/heads/*'",
		"origin :old", "origin --delete old", "-d origin old", "origin old --del", "--mirror", "--mirr origin", "--prune origin 'refs/heads/*'",
		"origin main:fresh :old", "--all -f", "-f ~/origin.git main",
	} {
		fmt.Fprintf(&script, "said=$(guard push %s 2>&1) && echo passed: %s\necho \"$said\" | grep -q 'guard approve [a-z0-9]' || echo \"not held: $said\"\n", args, hint.Word(args))
	}
	script.WriteString("git config remote.origin.push +main:main; guard push 2>/dev/null && echo passed: a forcing refspec in the config; true")
	same(t, "the output", pushing(w, script.String()).Succeeds().Stdout, "")
	same(t, "the remote", originRefs(w), before)
	items := heldItems(w)
	if len(items) < 4 || !items[0].Time.After(items[1].Time) {
		t.Errorf("want the distinct requests, newest first, got %+v", items)
	}
}

func TestApprovalSavesTheOldTip(t *testing.T) {
	w := withOrigin(world(t))
	fails(t, pushing(w, "git commit -q --amend -m rewritten && guard push -f; guard push -f"))
	id, asked, theirs := onlyHeld(w), out(w, "git rev-parse HEAD"), peerPushes(w)
	w.Sh(commit).Succeeds() // too late to be part of it

	fails(t, w.Confined("guard approve "+id)).Says("only outside")
	fails(t, w.Confined("env -u GUARD_RUN guard approve "+id))
	w.Guard("approve", "--show", id).Succeeds().Says("--force-with-lease=refs/heads/main:"+theirs, asked+":refs/heads/main", "loses", "peer", "gains", "rewritten")
	same(t, "the remote before approval", originMain(w), theirs)

	said := w.Guard("approve", id).Succeeds().Says(theirs).Stdout
	same(t, "the remote", originMain(w), asked)
	same(t, "the tracking ref", out(w, "git rev-parse origin/main"), asked)
	fails(t, w.Guard("approve", id)).Says("nothing is held")

	// The saved tip outlasts every other copy, and later fetches.
	w.Sh("rm -rf ~/peer; git -C ~/origin.git gc -q --prune=now").Succeeds()
	pushing(w, "guard push").Succeeds()
	_, rest, _ := strings.Cut(said, "To get it:\n")
	command, _, _ := strings.Cut(rest, "\n")
	same(t, "the saved tip", out(w, command+" && git rev-parse FETCH_HEAD"), theirs)
}

func TestApprovalDeletesAndRejectionDrops(t *testing.T) {
	w := withOrigin(world(t))
	w.Sh("git push -q origin main:old").Succeeds()
	fails(t, pushing(w, "guard push origin :old"))
	w.Guard("approve", "--reject", onlyHeld(w)).Succeeds()
	w.Sh("git -C ~/origin.git rev-parse --verify old").Succeeds()
	fails(t, pushing(w, "guard push origin :old"))
	w.Guard("approve", onlyHeld(w)).Succeeds().Says("is deleted", "Saved")
	fails(t, w.Sh("git -C ~/origin.git rev-parse --verify old || git rev-parse --verify origin/old"))
}

// Saving the remote's tip by a fetch into the project would move the tracking ref, and so disarm the lease.
func TestForceWithLeaseStaysArmed(t *testing.T) {
	w := withOrigin(world(t))
	seen := out(w, "git rev-parse origin/main")
	fails(t, pushing(w, "git commit -q --amend -m rewritten && guard push --force-with-lease"))
	id, theirs := onlyHeld(w), peerPushes(w)

	fails(t, w.Guard("approve", id)).Says("has moved", "stale info", "still held")
	fails(t, pushing(w, "guard push --force-with-lease")).Says("stale info")
	pushing(w, "guard push origin main:side").Succeeds()
	same(t, "the tracking ref", out(w, "git rev-parse origin/main"), seen)
	fails(t, w.Sh("git push --force-with-lease")).Says("stale info")
	same(t, "the remote", originMain(w), theirs)

	w.Sh("git -C ~/origin.git update-ref refs/heads/main " + seen).Succeeds()
	w.Guard("approve", id).Succeeds()
	same(t, "the remote", originMain(w), out(w, "git rev-parse HEAD"))
}

func TestAskHoldsEachPush(t *testing.T) {
	w := withOrigin(world(t))
	w.Presets("presets:\n  git-push:\n    rules:\n      - {id: git.push, verdict: ask}\n")
	before := originRefs(w)
	fails(t, pushing(w, "git switch -qc topic && "+commit+" && guard push -u origin HEAD")).Says("guard approve")
	same(t, "the remote", originRefs(w), before)
	w.Guard("approve", onlyHeld(w)).Succeeds().Says("is created")
	same(t, "the remote", out(w, "git -C ~/origin.git rev-parse topic"), out(w, "git rev-parse topic@{upstream}"))
}

func TestRehearsedPushChangesNothing(t *testing.T) {
	w := withOrigin(world(t))
	before, tracking := originRefs(w), out(w, "git rev-parse origin/main")
	pushing(w, commit+" && guard push", "--rehearse").Succeeds().Says("rehearsal")
	same(t, "the tracking ref", out(w, "git rev-parse origin/main"), tracking)
	fails(t, pushing(w, "guard push -f", "--rehearse")).Says("would hold")
	pushing(w, "guard push --no-dry-run", "--rehearse").Succeeds()
	same(t, "the remote", originRefs(w), before)
	same(t, "held items", len(heldItems(w)), 0)
	w.Sh("cat "+journal.Path(w.Policy().Dirs.ProjectState)).Says("git push", "rehearsal")
}

// outsideMark is a script that leaves ~/ran, which it can do only outside the sandbox.
const outsideMark = "#!/bin/sh\ntouch \"$HOME/ran\" 2>/dev/null\necho hook ran >&2\n"

func TestNothingOfTheRepositoryRunsOutside(t *testing.T) {
	w := withOrigin(world(t))
	hook := w.Write(".git/hooks/pre-push", outsideMark)
	w.Sh(commit + " && git push -q && rm ~/ran").Succeeds()
	for _, key := range []string{"core.sshCommand", "credential.helper", "remote.origin.receivepack", "remote.origin.uploadpack", "uploadpack.packObjectsHook"} {
		w.Sh("git config " + key + " " + hook).Succeeds()
	}
	peerPushes(w)
	pushing(w, "git pull -q && "+commit+" && guard push --receive-pack="+hook).Succeeds().Says("hook ran")
	fails(t, pushing(w, "git commit -q --amend -m other && guard push -f"))
	w.Guard("approve", onlyHeld(w)).Succeeds()
	fails(t, w.Sh("test -e ~/ran"))
}

func TestWritableRemoteRunsItsHooksConfined(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts()[:1], func(t *testing.T, w *guardtest.World) {
		withOrigin(w).Write("~/origin.git/hooks/post-receive", outsideMark)
		w.Sh(commit + " && git push -q && rm ~/ran").Succeeds()
		pushing(w, commit+" && guard push", "--allow", w.Path("~/origin.git")).Succeeds().Says("hook ran")
		// What that run could have planted is still there in the next.
		pushing(w, "git ls-remote && "+commit+" && guard push").Succeeds().Says("hook ran")
		fails(t, pushing(w, "git commit -q --amend -m other && guard push -f"))
		w.Guard("approve", onlyHeld(w)).Succeeds().Says("hook ran")
		same(t, "the remote", originMain(w), out(w, "git rev-parse HEAD"))
		fails(t, w.Sh("test -e ~/ran"))
	})
}

func TestRemoteThatAnotherProjectCouldWriteRunsItsHooksConfined(t *testing.T) {
	w := withOrigin(world(t))
	w.Write("~/origin.git/hooks/post-receive", outsideMark)
	w.Sh(commit + " && git push -q && rm ~/ran").Succeeds()
	w.Dir = w.Path("~/peer")
	w.Confined("true", "--allow", w.Path("~/origin.git")).Succeeds()
	w.Dir = w.Project
	pushing(w, commit+" && guard push").Succeeds().Says("hook ran")
	fails(t, w.Sh("test -e ~/ran"))
}

func TestRemoteInTheTempFolder(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		dir := out(w, "mktemp -d /tmp/guard-XXXXXX")
		t.Cleanup(func() { os.RemoveAll(dir) })
		w.Repo().Sh("git init -q --bare " + dir + " && git remote add origin " + dir).Succeeds()
		pushing(w, "guard push -u origin main && git pull").Succeeds()
		same(t, "the remote", out(w, "git -C "+dir+" rev-parse main"), out(w, "git rev-parse HEAD"))
	})
}

func TestRemoteInTheProjectCannotLeadElsewhere(t *testing.T) {
	w := withOrigin(world(t))
	w.Sh("git init -q --bare backup.git && git remote add backup ./backup.git").Succeeds()
	before := originRefs(w)
	pushing(w, commit+" && guard push backup main && git fetch backup").Succeeds()
	fails(t, pushing(w, "mv backup.git was.git && ln -s ~/origin.git backup.git && guard push backup main"))
	same(t, "the other remote", originRefs(w), before)
}

func TestGitComesFromNoWritablePlace(t *testing.T) {
	w := withOrigin(world(t))
	w.Write("bin/git", outsideMark+`PATH=${PATH#*app/bin:} exec git "$@"`)
	w.Env["PATH"] = w.Path("bin") + ":" + w.Env["PATH"]
	w.Sh("git version && rm ~/ran").Succeeds()
	pushing(w, commit+" && guard push").Succeeds()
	fails(t, w.Sh("test -e ~/ran"))

	w.Sh("mv ~/.gitconfig dot-gitconfig && ln -s $PWD/dot-gitconfig ~/.gitconfig").Succeeds()
	fails(t, pushing(w, "guard push origin main:side")).Says("writable from inside")
}

func TestPushFromShallowCloneAndToEmptyRemote(t *testing.T) {
	w := withOrigin(world(t))
	peerPushes(w)
	w.Sh(`git clone -q --depth 1 "file://$HOME/origin.git" ~/code/shallow`).Succeeds()
	peerPushes(w)
	w.Dir = w.Path("~/code/shallow")
	pushing(w, commit+" && guard push origin HEAD:side").Succeeds()
	w.Sh("git -C ~/origin.git fsck").Succeeds()

	w.Sh(`git init -q --object-format=sha256 --bare ~/new.git && git init -q --object-format=sha256 ../new && git -C ../new remote add origin ../../new.git`).Succeeds()
	w.Dir = w.Path("~/code/new")
	pushing(w, commit+" && guard push -u origin main && "+commit+" && guard push && git fetch origin main:again").Succeeds()
	same(t, "the remote", out(w, "git -C ~/new.git rev-parse main"), out(w, "git rev-parse HEAD"))
}

func TestPushLeavesNoLFSFileBehind(t *testing.T) {
	guardtest.Tool(t, "git-lfs")
	w := withOrigin(world(t))
	const add = `echo $$ > "big file.bin" && git add . && git commit -qm big`
	w.Sh("git lfs install && git lfs track '*.bin' && " + add + " && git push -q").Succeeds()
	pushing(w, commit+" && guard push").Succeeds()
	// What the remote has is no reason to refuse, even once its tips are unknown here.
	w.Env["GIT_LFS_SKIP_SMUDGE"] = "1"
	peerPushes(w)
	pushing(w, commit+" && guard push origin main:side").Succeeds()

	before := originRefs(w)
	w.Confined(add + " && git rm -q *.bin && git commit -qm gone").Succeeds()
	for _, args := range []string{"origin main:side", "--no-verify origin main:side", "-f"} {
		fails(t, pushing(w, "guard push "+args)).Says("big file.bin is new in Git LFS", "another terminal")
	}
	same(t, "the remote", originRefs(w), before)
	same(t, "held items", len(heldItems(w)), 0)
}

func TestPushAndFetchUnderOtherSettings(t *testing.T) {
	w := withOrigin(world(t))
	for _, setting := range []string{"push.gpgSign if-asked", "protocol.version 0", "push.negotiate true", "push.useForceIfIncludes true"} {
		peerPushes(w)
		pushing(w, "git config "+setting+" && git pull -q && "+commit+" && guard push").Succeeds()
		same(t, "the remote after "+setting, originMain(w), out(w, "git rev-parse HEAD"))
	}
	fails(t, pushing(w, commit+" && guard push --signed")).Says("does not support --signed")
}

func TestDamagedItemHidesNoOther(t *testing.T) {
	w := withOrigin(world(t))
	fails(t, pushing(w, "guard push origin :main"))
	id := onlyHeld(w)
	guardtest.Check(t, os.Truncate(w.Policy().Dirs.ProjectState+"/held/"+id+"/item.json", 0))
	fails(t, pushing(w, "guard push origin :main")).Says("guard approve")
	fails(t, w.Guard("approve", id)).Says("damaged", "--reject")
	w.Guard("approve", "--reject", id).Succeeds()
	onlyHeld(w)
}
