package agent

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/hint"
	"guard/internal/tree"
	"guard/presets"
	"guard/presets/secret"
)

// link is a name in the agent's config folder that leads to one of the user's files.
type link struct {
	name, target string
	// ungranted is set if the sandbox gets only parts of the target.
	ungranted bool
}

// share links each name that the user's folder has.
func (c *config) share(names ...string) {
	for _, name := range names {
		c.links = append(c.links, link{name, filepath.Join(c.user, name), false})
	}
}

// shareEach links the entries of a folder, so that the agent can add others.
func (c *config) shareEach(dir string) {
	entries, _ := os.ReadDir(filepath.Join(c.user, dir)) // the user may have none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			c.share(dir + "/" + entry.Name())
		}
	}
}

// readAbove adds the instruction files of the folders above the project. A link may be another run's work.
func (c *config) readAbove(names ...string) {
	for dir := filepath.Dir(c.policy.Project); dir != "/"; dir = filepath.Dir(dir) {
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				c.reads = append(c.reads, filepath.Join(dir, name))
			}
		}
	}
}

// readScripts adds the scripts that the user's own hooks run, or those hooks would fail unnoticed.
func (c *config) readScripts(hooks any) {
	plain := strings.NewReplacer(`"`, "", `'`, "", "$HOME", "~", "${HOME}", "~")
	for _, command := range tree.Texts(hooks) {
		for word := range strings.FieldsSeq(plain.Replace(command)) {
			if !strings.HasPrefix(word, "/") && !strings.HasPrefix(word, "~/") || secret.IsFile(filepath.Base(word)) {
				continue
			}
			isScript := slices.Contains([]string{".sh", ".py", ".js", ".mjs", ".ts"}, filepath.Ext(word))
			if info, err := os.Stat(c.abs(word)); err == nil && info.Mode().IsRegular() && (isScript || info.Mode()&0o100 != 0) {
				c.reads = append(c.reads, c.abs(word))
			}
		}
	}
}

func (c *config) grantFiles() {
	c.policy.GrantOwn(c.own, presets.Write, from)
	if c.logs != "" && !c.policy.Writable(c.logs) {
		c.policy.GrantOwn(c.logs, presets.Write, from)
	}
	for _, l := range c.links {
		if !l.ungranted {
			c.grantRead(l.target, 1)
		}
	}
	for _, dir := range c.history {
		if presets.Real(dir) == dir { // a link may be the work of a run in another folder
			c.policy.GrantOwn(dir, presets.Write, from)
		}
	}
	for _, path := range c.reads {
		c.grantRead(path, 0)
	}
}

// grantRead also follows the links that people put in such a folder, as from skills/ to their dotfiles.
func (c *config) grantRead(path string, depth int) {
	if _, err := os.Stat(path); err != nil {
		return // the user has only some of these
	}
	target := presets.Real(path)
	limit, limited := c.policy.LimitOn(target)
	if limited && limit.Path != presets.Real(c.user) || c.policy.Within(presets.Real(c.user), target) {
		return // a secret, or the whole of the user's folder
	}
	if !c.believes(path, presets.Read) {
		c.policy.Notes = append(c.policy.Notes, presets.Note{Entry: path, From: from, Warn: true, Reason: "it " + doubt(path, "--read ")})
		return
	}
	if !c.policy.Grant(path, presets.Read, from) || depth == 0 {
		return
	}
	entries, _ := os.ReadDir(path) // a file has none
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			c.grantRead(filepath.Join(path, entry.Name()), depth-1)
		}
	}
}

// believes reports whether a path leads where the user meant it to. An earlier run may have had any folder
// below home for its project, so a symlink there proves nothing, unless the target has this access anyway.
func (c *config) believes(path string, access presets.Access) bool {
	user, home := presets.Real(c.user), presets.Real(c.policy.Dirs.Home)
	for _, link := range presets.LinksTo(path) {
		dir := filepath.Dir(link.Path)
		outOfReach := c.policy.Within(dir, user) || c.policy.Within(home, dir) || !isOurs(link.Path) || c.policy.Within(dir, "/nix/store")
		if (!outOfReach || c.policy.Writable(dir)) && !slices.Contains(presets.LinksTo(c.user), link) {
			return c.policy.Access(presets.Real(path)) >= access
		}
	}
	return true
}

// doubt says why a path is not believed, and how to allow its target.
func doubt(path, flag string) string {
	target := hint.Word(presets.Real(path))
	return fmt.Sprintf("leads to %s through a symlink that a run in another folder could have made. If you made it: guard allow %s%[1]s", target, flag)
}

// isOurs reports whether this user, and so a run, may have made a file.
func isOurs(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) != nil || int(stat.Uid) == os.Getuid()
}

// loadSettings reads one of the user's files, of which the sandbox will get a copy.
func (c *config) loadSettings(path string) (document, error) {
	if !c.believes(path, presets.Read) {
		return nil, hint.Errorf("If you made it, link the file straight to its target.",
			"%s leads to %s through a symlink that a run in another folder could have made", path, presets.Real(path))
	}
	return load(os.OpenFile, path)
}
