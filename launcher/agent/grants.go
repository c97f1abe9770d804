package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets"
	"guard/presets/secret"
)

// link is a name in the agent's config folder that leads to one of the user's files.
type link struct {
	name, target string
	// access is what is granted with it.
	access presets.Access
}

// share links each name that the user's folder has.
func (c *config) share(access presets.Access, names ...string) {
	for _, name := range names {
		c.links = append(c.links, link{name, filepath.Join(c.user, name), access})
	}
}

// shareEach links the entries of a folder, so that the agent can add others.
func (c *config) shareEach(dir string) {
	entries, _ := os.ReadDir(filepath.Join(c.user, dir)) // the user may have none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			c.share(presets.Read, dir+"/"+entry.Name())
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
	for _, command := range texts(hooks) {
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
		switch l.access {
		case presets.Read:
			c.grantRead(l.target, 1)
		case presets.Write:
			c.policy.Grant(l.target, presets.Write, from)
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
	target := presets.Real(path)
	limit, limited := c.policy.LimitOn(target)
	if limited && limit.Path != presets.Real(c.user) || c.policy.Within(presets.Real(c.user), target) {
		return // a secret, or the whole of the user's folder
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
