package seal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/statefile"
	"guard/presets/armed"
)

// ledger is what one project's runs remember.
type ledger struct {
	// Approved are the sums of the parts that the user let through, each with its path.
	Approved []string
}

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
	t := &trust{path: filepath.Join(b.dir(), "ledger.json")}
	if t.lock, t.err = statefile.Lock(b.dir()); t.err != nil {
		return t
	}
	if err := statefile.Load(t.path, &t.ledger); !errors.Is(err, statefile.ErrDamaged) {
		t.err = err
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
	return statefile.Store(t.path, &t.ledger)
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
