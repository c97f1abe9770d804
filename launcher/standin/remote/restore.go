package remote

import (
	"errors"
	"os"

	"guard/internal/statefile"
	"guard/presets"
)

// Restoring calls restore, which writes the config of some git folders from a snapshot. The agent may have
// written what a snapshot holds, so no remote becomes the user's by that. One that was theirs still is.
func Restoring(dirs presets.Dirs, gitDirs []string, restore func()) error {
	if len(gitDirs) == 0 {
		restore()
		return nil
	}
	policy := &presets.Policy{}
	policy.Dirs = dirs
	lock, err := statefile.Lock(stateDir(policy))
	if err != nil {
		return err
	}
	defer lock.Close()
	var repos []repository
	for _, gitDir := range gitDirs {
		if _, unseen := os.Stat(ledgerFile(policy, gitDir)); unseen != nil {
			if grant, err := onceWritable(policy, gitDir); err != nil {
				return err
			} else if grant == "" { // it has only known the hook
				continue
			}
		}
		repo, _, err := look(policy, gitDir)
		if err != nil {
			return err
		}
		repo.Unread = true // in case the restore is cut short
		if err := statefile.Store(ledgerFile(policy, gitDir), &repo.ledger); err != nil {
			return err
		}
		repos = append(repos, repo)
	}
	restore()
	var errs []error
	for _, repo := range repos {
		config, _, err := readConfig(repo.gitDir)
		repo.Seen, repo.Unread = settingsOf(config), err != nil
		errs = append(errs, statefile.Store(ledgerFile(policy, repo.gitDir), &repo.ledger))
	}
	return errors.Join(errs...)
}
