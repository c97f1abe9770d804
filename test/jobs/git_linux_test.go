package jobs

import "testing"

const (
	commit = "\necho $RANDOM$RANDOM >>file; git add -A; git commit -qm change\n"
	signs  = "\ngit config --global commit.gpgsign true; git config --global tag.gpgsign true" + commit
)

func TestGit(t *testing.T) {
	runAll(t, []job{
		{name: "git add and commit", work: commit, after: "git log -1 --format=%an | grep Test"},
		{
			name: "git rebase and stash", before: commit, work: "git switch -qc topic" + commit + commit +
				`echo more >>file; git stash -q; GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi main; git stash pop -q; git gc -q`,
		},
		{
			name: "git submodules", before: "git init -q lib; cd lib" + commit + "cd ..; git -c protocol.file.allow=always submodule -q add ./lib vendored; echo lib >.gitignore" + commit,
			work: "git submodule update --init; (cd vendored" + commit + ")" + commit, after: "git diff --exit-code",
		},
		{
			name: "Git LFS", tools: []tool{system("git-lfs")}, before: "git lfs install",
			work: "git lfs track file" + commit + "rm file; git checkout -q file; git lfs ls-files | grep file",
		},
		{name: "a commit in a linked worktree", before: commit + "git worktree add -q ../tree", in: "../tree", work: commit, after: "git log --oneline | sed -n 2p | grep change"},
		{name: "git worktree add", before: commit, work: "git worktree add -q .trees/one; cd .trees/one" + commit},
		{
			name: "git's global ignore file and includes",
			before: `mkdir -p ~/dotfiles ~/.config/git; echo '*.tmp' >~/dotfiles/ignore; echo '*.bin -diff' >~/.config/git/attributes
				printf '[core]\nexcludesFile = ~/dotfiles/ignore\n[includeIf "gitdir:~/code/"]\npath = work\n' >~/dotfiles/git
				printf '[user]\nemail = work@example.com\n' >~/dotfiles/work; git config --global include.path dotfiles/git`,
			work:  "touch a.tmp; git check-ignore a.tmp; git check-attr diff a.bin | grep unset" + commit,
			after: "git log -1 --format=%ae | grep work@",
		},
		{
			name: "a pre-commit hook that was there", work: commit, after: "test -e ran",
			before: `printf '#!/bin/sh\ntouch ran\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
		},
		{
			name: "husky, set up outside", tools: []tool{npmrc, dependencies("managers", "husky")}, after: "test -e ran",
			before: "node node_modules/husky/bin.js; echo 'touch ran' >.husky/pre-commit", work: "node node_modules/husky/bin.js" + commit,
		},
		{
			name: "husky, once approved", tools: []tool{npmrc, dependencies("managers", "husky")}, after: "test -e ran",
			held: "echo 'touch ran' | install -D /dev/stdin .husky/pre-commit; node node_modules/husky/bin.js", work: commit,
		},
		{
			name: "commits that are signed with SSH", tools: []tool{system("ssh-keygen")}, work: commit + "git tag -m one v1",
			before: "mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key; git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/key" + signs,
		},
		{
			name: "commits that are signed with GnuPG", tools: []tool{system("gpg")}, work: commit, after: "gpgconf --kill all",
			before: "gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.com>' ed25519" + signs,
		},
	})
}
