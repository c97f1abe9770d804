package remote

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/gitconfig"
	"guard/internal/nofollow"
	"guard/internal/statefile"
	"guard/presets"
)

// A repository's config stays writable from inside, so its text cannot say whose a remote is. Guard
// looks at it as each run begins and ends. What appears between an end and a beginning is the user's.

// setting is a config entry about where a remote is, or how to log in to it. None of them runs anything.
type setting struct{ Key, Value string }

func isSetting(key string) bool {
	section, _, name := gitconfig.Split(key)
	switch section + "." + name {
	case "remote.url", "remote.pushurl", "url.insteadof", "url.pushinsteadof",
		"http.extraheader", "http.sslcainfo", "http.sslverify", "http.proxy", "credential.username", "credential.usehttppath":
		return true
	}
	return false
}

// ledger is what guard remembers of one repository's config.
type ledger struct {
	// Seen are the settings at the last look, and Own those that the user made.
	Seen, Own []setting
	// Unread means that a run ended with the config unreadable, so what it holds next may be that run's.
	Unread bool `json:",omitempty"`
	// Exposed maps each local remote that a sandbox could ever write to the folder that it was granted.
	Exposed map[string]string `json:",omitempty"`
}

// repository is a git folder with its ledger.
type repository struct {
	gitDir string
	config gitconfig.Config
	ledger
}

// adopt makes the changes since the last look the user's own.
func (l *ledger) adopt(now []setting) {
	var own []setting
	for _, e := range now {
		if slices.Contains(l.Own, e) || !slices.Contains(l.Seen, e) {
			own = append(own, e)
		}
	}
	// What a run took out is still the user's, should it come back, until they set that key anew.
	for _, e := range l.Own {
		replaced := slices.ContainsFunc(own, func(o setting) bool { return o.Key == e.Key && !slices.Contains(l.Own, o) })
		if !slices.Contains(now, e) && !slices.Contains(l.Seen, e) && !replaced {
			own = append(own, e)
		}
	}
	l.Own = own
}

func stateDir(policy *presets.Policy) string { return filepath.Join(policy.Dirs.State, "remotes") }

// fileName stands for a path or a URL.
func fileName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func ledgerFile(policy *presets.Policy, gitDir string) string {
	return filepath.Join(stateDir(policy), fileName(gitDir)+".json")
}

// begin takes the first look of a run, and arranges for the last.
func (s *server) begin() error {
	policy := s.host.Policy
	lock, err := statefile.Lock(stateDir(policy))
	if err != nil {
		return err
	}
	defer lock.Close()
	if policy.Repo.CommonDir != "" {
		for _, gitDir := range gitDirs(policy.Repo.CommonDir) {
			repo, err := s.firstLook(gitDir)
			if err != nil {
				return err
			}
			s.repos = append(s.repos, repo)
		}
	}
	before := dotGitStamp(policy.Project)
	s.run.Defer(func() error {
		// With no record of its end, the run counts as crashed, which is safe.
		if err := s.end(dotGitStamp(policy.Project) != before); err != nil {
			s.run.SayAtExit("cannot note which git remotes this run added: %v", err)
		}
		return nil
	})
	start := startOf(policy, s.run.ID)
	s.run.Go(func() error { return logStart(policy, start) })
	return nil
}

func (s *server) firstLook(gitDir string) (repository, error) {
	repo, dirty, err := look(s.host.Policy, gitDir)
	if err != nil {
		return repo, err
	}
	s.conceal(gitDir, repo.config)
	if s.noteExposed(&repo.ledger) || dirty {
		return repo, statefile.Store(ledgerFile(s.host.Policy, gitDir), &repo.ledger)
	}
	return repo, nil
}

// look adopts what the user has changed since the last one, and reports whether the ledger has changed.
func look(policy *presets.Policy, gitDir string) (repo repository, dirty bool, err error) {
	repo.gitDir = gitDir
	if err := statefile.Load(ledgerFile(policy, gitDir), &repo.ledger); err != nil {
		return repo, false, err
	}
	var changed time.Time
	if repo.config, changed, err = readConfig(gitDir); err != nil {
		return repo, false, nil //nolint:nilerr // git will say what is wrong with it
	}
	now := settingsOf(repo.config)
	if dirty = repo.Unread || !slices.Equal(now, repo.Seen); dirty && !repo.Unread {
		known := len(repo.Seen)+len(repo.Own) > 0
		bySandbox, err := writtenInside(policy, gitDir, changed, known)
		if err == nil && !bySandbox && !known { // a run may have made the repository, and the user have changed it since
			bySandbox, err = writtenInside(policy, gitDir, born(gitDir), false)
		}
		if err != nil {
			return repo, false, err
		} else if !bySandbox {
			repo.adopt(now)
		}
	}
	repo.Seen, repo.Unread = now, false
	return repo, dirty, nil
}

// end takes the last look. replaced says that the project's .git is not the one that the run began with.
func (s *server) end(replaced bool) error {
	policy := s.host.Policy
	lock, err := statefile.Lock(stateDir(policy))
	if err != nil {
		return err
	}
	defer lock.Close()
	commons := []string{policy.Repo.CommonDir}
	if replaced {
		next, err := s.run.Resolve()
		if err != nil {
			return err
		}
		commons = append(commons, next.Repo.CommonDir)
	}
	var looked []string
	for _, common := range slices.Compact(commons) {
		if common != "" {
			looked = append(looked, gitDirs(common)...)
		}
	}
	for _, gitDir := range looked {
		if err := s.lastLook(gitDir); err != nil {
			return err
		}
	}
	return logEnd(policy, s.run.ID, looked)
}

func (s *server) lastLook(gitDir string) error {
	var l ledger
	if err := statefile.Load(ledgerFile(s.host.Policy, gitDir), &l); err != nil {
		return err
	}
	config, _, err := readConfig(gitDir)
	switch now := settingsOf(config); {
	case err != nil:
		l.Unread = true
	case slices.Equal(now, l.Seen):
		return nil
	default:
		l.Seen = now
	}
	return statefile.Store(ledgerFile(s.host.Policy, gitDir), &l)
}

// dotGitStamp changes when a project's .git comes, goes or is pointed elsewhere.
func dotGitStamp(project string) [2]int64 {
	var stat unix.Stat_t
	if unix.Lstat(project+"/.git", &stat) != nil {
		return [2]int64{}
	} else if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return [2]int64{int64(stat.Ino)}
	}
	return [2]int64{int64(stat.Ino), stat.Ctim.Nano()}
}

const maxConfig = 8 << 20

// readConfig returns a repository's config, and when the file last changed.
// Includes are not followed: their text can change with no change here.
func readConfig(gitDir string) (gitconfig.Config, time.Time, error) {
	dir, err := nofollow.Open(gitDir)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer dir.Close()
	f, err := dir.File("config")
	if err != nil {
		return nil, time.Time{}, err
	}
	defer f.Close()
	if f.Stat.Size > maxConfig {
		return nil, time.Time{}, unix.EFBIG
	}
	data, readErr := io.ReadAll(f)
	config, err := gitconfig.Parse(data)
	return config, time.Unix(f.Stat.Ctim.Unix()), errors.Join(readErr, err)
}

func settingsOf(config gitconfig.Config) (settings []setting) {
	for _, e := range config {
		if isSetting(e.Key) {
			// As JSON will store it, so that the two compare equal.
			settings = append(settings, setting{strings.ToValidUTF8(e.Key, "\ufffd"), strings.ToValidUTF8(e.Value, "\ufffd")})
		}
	}
	return settings
}
