package seal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"guard/internal/gitobj"
	"guard/presets/armed"
)

// maxCommits bounds the ledger. The oldest go first.
const maxCommits = 10000

// ledger is what one project's runs remember.
type ledger struct {
	V int `json:"v"`
	// Approved are the sums of the parts that the user let through, each with its path.
	Approved []string
	// Commits were made, or fetched, inside a run. Checking one out vouches for nothing.
	Commits []commit
}

// commit is where a run left a ref, and where that had been before.
type commit struct{ ID, Before string }

// trust is the ledger, locked against other runs and `guard approve`.
type trust struct {
	ledger
	path string
	lock *os.File
	// err says why the ledger cannot be used. It then vouches for nothing.
	err error
	// waiting are the ids of the held changes, by their sum. It is read when first needed.
	waiting map[string]string
}

func (b *bounds) lockTrust() *trust {
	t := &trust{ledger: ledger{V: formatVersion}, path: filepath.Join(b.dir(), "ledger.json")}
	if t.err = os.MkdirAll(b.dir(), 0o700); t.err != nil {
		return t
	}
	if t.lock, t.err = os.Open(b.dir()); t.err != nil {
		return t
	}
	for t.err = syscall.EINTR; errors.Is(t.err, syscall.EINTR); {
		t.err = syscall.Flock(int(t.lock.Fd()), syscall.LOCK_EX)
	}
	if err := readJSON(t.path, &t.ledger); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errTorn) {
		t.err = errors.Join(t.err, err)
	}
	return t
}

// openTrust locks the ledger for the rest of the round.
func (c *checker) openTrust() *trust {
	if c.trust == nil {
		c.trust = c.lockTrust()
	}
	return c.trust
}

func (t *trust) close() { _ = t.lock.Close() }

func (t *trust) save() error {
	if t.err != nil {
		return t.err
	}
	return writeJSON(t.path, &t.ledger)
}

func sumOf(path string, parts ...armed.Part) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", path, parts)))
}

func (t *trust) approved(path string, part armed.Part) bool {
	return len(t.Approved) > 0 && slices.Contains(t.Approved, sumOf(path, part))
}

func (t *trust) approve(path string, parts []armed.Part) {
	for _, part := range parts {
		if !t.approved(path, part) {
			t.Approved = append(t.Approved, sumOf(path, part))
		}
	}
}

// madeInside gives, for each such commit, the one before the run.
func (t *trust) madeInside() map[string]string {
	before := map[string]string{}
	for _, c := range slices.Backward(t.Commits) {
		before[c.ID] = c.Before
	}
	return before
}

// noteCommits remembers where this run moved refs. Otherwise one run could commit a file for the next to check out.
func (c *checker) noteCommits() error {
	var made []commit
	for gitDir := range c.gitDirs {
		was := map[string]bool{}
		for _, id := range c.Refs[gitDir] {
			was[id] = true
		}
		for name, id := range gitobj.Refs(gitDir) {
			if !was[id] && c.writable(gitDir) {
				made = append(made, commit{id, c.Refs[gitDir][name]})
			}
		}
	}
	if len(made) == 0 {
		return nil
	}
	t := c.lockTrust()
	defer t.close()
	t.Commits = append(t.Commits, made...)
	t.Commits = t.Commits[max(len(t.Commits)-maxCommits, 0):]
	return t.save()
}
