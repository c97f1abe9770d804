package remote

import (
	"errors"
	"os"
	"slices"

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
	events, err := readLog(logFile(policy))
	if err != nil {
		return err
	}
	var repos []repository
	for _, gitDir := range gitDirs {
		reached := func(e event) bool { return e.couldWrite(policy, gitDir) }
		if _, unseen := os.Stat(ledgerFile(policy, gitDir)); unseen != nil && !slices.ContainsFunc(events, reached) {
			continue // its snapshots are the hook's, from outside any run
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
