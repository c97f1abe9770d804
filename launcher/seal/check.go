package seal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/nofollow"
	"guard/internal/sandbox"
	"guard/internal/statefile"
	"guard/launcher/run"
	"guard/launcher/seal/hardlink"
	"guard/launcher/seal/survey"
	"guard/presets"
	"guard/presets/armed"
)

const (
	// maxVersions of each file stay trusted during a run.
	maxVersions = 16
	maxRounds   = 64
)

// state is what a check needs, even after the supervisor was killed.
type state struct {
	bounds
	Start time.Time
	// Known are the files that were accepted, by knownKey.
	Known map[string]*known
	// Refs are those of each git folder at launch.
	Refs map[string]map[string]string
	// Sites are the folders that were looked at at launch, if there were others that were not.
	Sites []string
	// GitInode finds the project's .git folder again if it is moved.
	GitInode uint64
}

// known is the accepted versions of one file, the latest last.
type known struct {
	Path, Site string
	File       armed.File
	// Keep has the file put back if it is removed.
	Keep bool
	// Adopted is the user's own version of a file that can hold restrictions.
	Adopted  *version `json:",omitempty"`
	Versions []*version
}

// knownKey includes the format, since what is harmless in one may run in another.
func knownKey(path string, t target) string { return fmt.Sprint(t.Format, " ", path) }

func (k *known) latest() *version {
	if k == nil {
		return nil
	}
	return k.Versions[len(k.Versions)-1]
}

func newState(p *presets.Policy, env presets.Env, host sandbox.Host) *state {
	return &state{bounds: newBounds(p, env, host), Start: time.Now(),
		Known: map[string]*known{}, Refs: map[string]map[string]string{}}
}

// checker compares what is there with the state. One goroutine at a time uses it.
type checker struct {
	*state
	folder run.Folder
	survey *survey.Survey
	links  *links
	copies copies
	report func(notice)
	say    func(format string, args ...any)
	// watcher is nil until the run has lasted a moment.
	watcher *watcher
	// others are the commits of runs that were going at launch, by git folder. It is nil until they are looked for.
	others map[string][]commit

	// adopting is set while all is taken as the user's, ending for a thorough check, and recovering when that follows a crash.
	adopting, ending, recovering bool
	// unlocked are the folders whose mode had to be changed, in order.
	unlocked []unlocked

	// These last for one round.
	released []string
	met      map[string]bool
	gitDirs  map[string]bool
	trust    *trust
	changed  bool
	tookOut  bool
	errs     []error
}

func newChecker(s *state, folder run.Folder) *checker {
	c := &checker{state: s, folder: folder, links: newLinks(s.bounds), copies: copies{dir: filepath.Join(s.dir(), "copies")}}
	c.survey = survey.Load(filepath.Join(s.dir(), "folders"), survey.Options{
		Roots: s.roots(), Marks: s.marks, Whole: s.inGitFolder, Listed: c.links.listed, Near: isPackageStore, Unlock: c.closedFolder,
		Recipe: fmt.Sprint(markPatterns(), linkMark, s.ShareLinks),
		Skip:   func(path string) bool { return isLooseObjects(path) || !c.writable(path) },
	})
	return c
}

// dir is the seal's part of the project's state.
func (b *bounds) dir() string { return filepath.Join(b.Dirs.ProjectState, "seal") }

// adopt takes all that the survey has found as the user's: at launch, and after a pause in which nothing inside ran.
func (c *checker) adopt() error {
	c.adopting = true
	c.pass()
	c.adopting = false
	for key, k := range c.Known {
		if !c.met[key] { // the user has removed it
			k.Keep, k.Adopted = false, nil
		}
	}
	c.noteRefs()
	if c.Sites = nil; c.survey.Partial {
		c.Sites = slices.AppendSeq([]string{c.Project}, maps.Keys(c.survey.Marked()))
	}
	var st unix.Stat_t
	if c.Repo.GitDir == c.Repo.WorkTree+"/.git" && unix.Lstat(c.Repo.GitDir, &st) == nil {
		c.GitInode = st.Ino
	}
	return errors.Join(append(c.errs, statefile.Store(statePath(c.folder), c.state))...)
}

func (c *checker) pass() {
	c.met, c.errs, c.changed, c.tookOut = map[string]bool{}, nil, false, false
	f := newFinder(&c.bounds, c.visit)
	if f.unlock = c.unlock; c.watcher != nil {
		f.enter = c.watcher.follow
	}
	f.all(c.survey.Marked())
	c.gitDirs = f.gitDirs
}

// round checks the marked folders once. An error means that something armed may still be there.
func (c *checker) round() error {
	c.release()
	c.pass()
	for key, k := range c.Known {
		if k.Keep && !c.met[key] && c.writable(k.Path) {
			c.putBack(k)
		} else if k.Adopted != nil && c.ending { // a stash or a rebase may have them out for a while
			c.errs = append(c.errs, c.restrictAgain(k))
		}
	}
	if c.trust != nil {
		c.trust.close()
		c.trust = nil
	}
	if c.changed && !c.ending {
		_ = statefile.Store(statePath(c.folder), c.state) // the older state holds more changes, not fewer
	}
	return errors.Join(c.errs...)
}

// release finds the limits that the user has removed, by replacing their file from outside.
// What is there now is the user's. From here on the run can write it, so it is watched.
func (c *checker) release() {
	c.released = nil
	for i, a := range c.Areas {
		if a.Inode == 0 {
			continue
		}
		if c.watcher != nil {
			c.watcher.follow(filepath.Dir(a.Path), filepath.Base(a.Path))
		}
		if st := new(unix.Stat_t); unix.Lstat(a.Path, st) != nil || st.Ino != a.Inode {
			c.Areas[i], c.released = area{Path: a.Path, Writable: true}, append(c.released, a.Path)
		}
	}
}

func (c *checker) visit(path string, t target, v *version) *version {
	key := knownKey(path, t)
	c.met[key] = true
	if c.watcher != nil && v.Mode.IsRegular() {
		c.watcher.add(path, false)
	}
	if c.adopting || slices.ContainsFunc(c.released, func(dir string) bool { return presets.Within(path, dir) }) {
		c.errs = append(c.errs, c.accept(path, t, v))
		k := c.Known[key]
		if k.Keep = k.Keep || t.frozen; t.CanRestrict() && v.Mode.IsRegular() {
			k.Adopted = v
		}
		return v
	}
	if c.ending && v.linked != nil && !nofollow.Before(v.linked, c.Start) {
		// Its other name may be a file that git appends to.
		c.errs = append(c.errs, hardlink.Unshare(context.Background(), []string{path}, new(atomic.Int64)))
	}
	if t.Format == armed.RebaseTodo && !c.ending { // the agent's own rebase may still be going on
		return v
	}
	// A write through a memory mapping need not show in the stamp, so the last check reads the content.
	latest := c.Known[key].latest()
	if latest != nil && v.Stamp != "" && v.Stamp == latest.Stamp && (!c.ending || t.Format == armed.Frozen || v.Size > maxParsed) {
		return latest
	}
	if v.equal(latest) {
		latest.Stamp = v.Stamp
		latest.unload()
		return v
	}
	return c.judge(path, t, v)
}

// accept makes a version the one to go back to.
func (c *checker) accept(path string, t target, v *version) error {
	key := knownKey(path, t)
	k := c.Known[key]
	if k == nil {
		k = &known{Path: path, Site: t.site, File: t.File}
		c.Known[key] = k
	}
	if len(k.Versions) == maxVersions {
		k.Versions = slices.Delete(k.Versions, 1, 2)
	}
	k.Versions, c.changed = append(k.Versions, v), true
	return c.copies.keep(v)
}

// thorough is the check for when nothing inside can write.
func (c *checker) thorough() (err error) {
	c.ending = true
	defer func() { c.ending = false }()
	// Putting one file back can bring another into play.
	for again := maxRounds; again > 0; again-- {
		c.survey.Sweep()
		if err = c.round(); !c.tookOut || err != nil {
			break
		}
	}
	return errors.Join(err, c.noteCommits())
}

// finish is the last check.
func (c *checker) finish() error {
	err := c.thorough()
	_ = c.survey.Save() // it is only a cache
	c.copies.prune()
	return errors.Join(err, c.close())
}

func (c *checker) close() error {
	c.survey.Close()
	return c.relock()
}
