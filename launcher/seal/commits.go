package seal

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"guard/internal/gitfile"
	"guard/internal/gitobj"
	"guard/internal/statefile"
	"guard/launcher/run"
)

// A commit that was made or fetched inside a run vouches for nothing. Otherwise one run could commit a file for
// another to check out. They are remembered by repository, since runs in its work trees and subfolders share them.

// maxCommits bounds a repository's list. The oldest go first.
const maxCommits = 10000

// uncounted stands in the list for commits that could not be noted. While it is there, no commit vouches.
const uncounted = "*"

// commit is where a run left a ref, and where that had been before.
type commit struct{ ID, Before string }

func (b *bounds) commitsFile(gitDir string) string {
	return filepath.Join(b.Dirs.State, "commits", sumOf(gitfile.CommonDir(gitDir))[:24]+".json")
}

// moves returns the refs that are at a commit where none was before.
func moves(before, now map[string]string) (made []commit) {
	was := map[string]bool{}
	for _, id := range before {
		was[id] = true
	}
	for name, id := range now {
		if !was[id] {
			made = append(made, commit{id, before[name]})
		}
	}
	return made
}

// noteRefs takes the commits that are there now as those that this run found.
func (c *checker) noteRefs() {
	for dir := range c.gitDirs {
		if c.writable(dir) {
			c.Refs[dir], _ = gitobj.Refs(dir)
		}
	}
}

// noteCommits remembers where this run moved refs.
func (c *checker) noteCommits() error {
	var errs []error
	for gitDir := range c.gitDirs {
		if c.writable(gitDir) {
			now, whole := gitobj.Refs(gitDir)
			made := moves(c.Refs[gitDir], now)
			if !whole || len(made) > maxCommits/2 { // enough to hide a commit, or to push earlier ones off the list
				made = []commit{{ID: uncounted}}
			}
			errs = append(errs, c.addCommits(gitDir, made))
		}
	}
	return errors.Join(errs...)
}

func (b *bounds) addCommits(gitDir string, made []commit) error {
	if len(made) == 0 {
		return nil
	}
	file := b.commitsFile(gitDir)
	lock, err := statefile.Lock(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer lock.Close()
	var all []commit
	if err := statefile.Load(file, &all); err != nil && !errors.Is(err, statefile.ErrDamaged) {
		return err
	}
	all = append(all, made...)
	all = all[max(len(all)-maxCommits, 0):]
	return statefile.Store(file, &all)
}

// noteOthers finds, once, what the runs that began earlier and are still going had committed by this one's launch.
func (c *checker) noteOthers() {
	if c.others != nil {
		return
	}
	c.others = map[string][]commit{}
	for _, folder := range run.Folders(c.Dirs) {
		var other struct {
			Start time.Time
			Refs  map[string]map[string]string
		}
		if statefile.Load(statePath(folder), &other) != nil || !other.Start.Before(c.Start) {
			continue
		}
		for gitDir, refs := range other.Refs {
			c.others[gitDir] = append(c.others[gitDir], moves(refs, c.Refs[gitDir])...)
		}
	}
}

// madeInside gives, for each such commit of a repository, the one before the run.
func (c *checker) madeInside(gitDir string) (map[string]string, error) {
	c.noteOthers()
	var made []commit
	if err := statefile.Load(c.commitsFile(gitDir), &made); err != nil && !errors.Is(err, statefile.ErrDamaged) {
		return nil, err
	}
	before := map[string]string{}
	for _, c := range slices.Backward(append(made, c.others[gitDir]...)) {
		if before[c.ID] = c.Before; c.ID == uncounted {
			return nil, errors.New("a run left more refs than guard can tell from the user's")
		}
	}
	return before, nil
}
