package seal

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/gitfile"
	"guard/internal/gitobj"
	"guard/internal/nofollow"
	"guard/presets"
	"guard/presets/armed"
)

// parts returns what runs in a version of a file.
func (b *bounds) parts(t target, v *version) []armed.Part {
	switch {
	case v == nil:
		return nil
	case v.Link != "":
		return []armed.Part{{Value: "symlink to " + v.Leads}}
	case !v.readable():
		return []armed.Part{{Value: v.Mode.String() + v.sum()}}
	case t.Format == armed.GitPointer:
		return b.pointerParts(t, v)
	}
	parts := t.Parts(v.content())
	if (t.Format == armed.Script || t.Format == armed.Frozen) && len(parts) > 0 && v.Mode&0o111 != 0 { // git runs a hook only then
		parts[0].Value = "executable\x00" + parts[0].Value
	}
	return slices.DeleteFunc(parts, func(p armed.Part) bool { return b.isPlainWorkTree(t.site, p) })
}

// suspects are the parts of a file that nobody has vouched for yet.
type suspects []armed.Part

// clear drops those that another version has too, and reports whether none is left.
func (s *suspects) clear(parts []armed.Part) bool {
	*s = armed.Except(*s, parts)
	return len(*s) == 0
}

// suspect returns the parts that are new, asking the cheapest witness first.
func (c *checker) suspect(path string, t target, v *version) suspects {
	s := suspects(c.parts(t, v))
	first := c.Known[knownKey(path, t)] == nil
	if len(s) == 0 || t.File == armed.GitLink && isSymbolicRef(path, v) || first && (t.Format == armed.Session && v.Link == "" || c.predates(path, t)) ||
		c.seenBefore(path, t, &s) || c.fromTemplate(path, t, &s) || v.Link != "" && c.leadsToNothing(path, t, v) {
		return nil
	}
	trust := c.openTrust()
	if s = slices.DeleteFunc(s, func(p armed.Part) bool { return trust.approved(path, p) }); len(s) == 0 || c.committed(path, t, v, &s) {
		return nil
	}
	return s
}

// seenBefore vouches for what this file held earlier in the run. Folders get moved, copied and checked out twice,
// so the same file of another folder counts too: the project's own in any subfolder, and anyone's in a new one.
func (c *checker) seenBefore(path string, t target, s *suspects) bool {
	name, below := strings.CutPrefix(path, t.site)
	for _, k := range c.Known {
		if k.File.Format != t.Format ||
			k.Path != path && (!below || k.Path != k.Site+name || c.isTop(t.site) || !c.isTop(k.Site) && !c.isFresh(t.site)) {
			continue
		}
		for _, earlier := range slices.Backward(k.Versions) {
			parts := c.parts(target{File: k.File, site: k.Site}, earlier)
			if earlier.unload(); s.clear(parts) {
				return true
			}
		}
	}
	return false
}

// isFresh reports whether the run has made a folder, so that the user cannot be in the habit of working there.
// After a crash that is not known.
func (c *checker) isFresh(dir string) bool { return !c.recovering && c.survey.Fresh(dir) }

// fromTemplate vouches for what `git init` and `git clone` copy from the user's own template.
func (c *checker) fromTemplate(path string, t target, s *suspects) bool {
	name, inside := presets.Below(path, t.gitDir)
	template := presets.Real(t.templates + "/" + name)
	return t.templates != "" && inside && !c.writable(template) && s.clear(c.parts(t, versionAt(template)))
}

// predates reports whether a file that the launch did not find has been there since before the run.
// The launch may have had no time for it, or the user may have only now made it a hook.
func (c *checker) predates(path string, t target) bool {
	old := func(path string) bool {
		var st nofollow.Stat
		return unix.Lstat(path, &st) == nil && nofollow.Before(&st, c.Start)
	}
	unseen := c.Sites != nil && !slices.Contains(c.Sites, t.site) && !t.frozen
	namedByUser := len(t.via) > 0 && !c.writable(t.via[len(t.via)-1]) && t.Format != armed.GitConfig
	if !unseen && !namedByUser {
		return false
	}
	for _, path := range append(slices.Clip(t.via), path) {
		if !c.writable(path) {
			continue
		} else if !old(path) {
			return false
		}
		// A rename changes the times of both the folder that moves and its new parent.
		for dir := filepath.Dir(path); c.writable(filepath.Dir(dir)) && dir != "/"; dir = filepath.Dir(dir) {
			if !old(dir) && !old(filepath.Dir(dir)) {
				return false
			}
		}
	}
	return true
}

// leadsToNothing reports whether a symlink stays in its folder, and nothing that runs lies behind it.
// Whatever comes there later is checked like any other file.
func (c *checker) leadsToNothing(path string, t target, v *version) bool {
	if !c.ours(v.Leads) || !presets.Within(v.Leads, t.site) || t.Owner == armed.Git || t.Format == armed.Frozen || v.Leads == path {
		return false
	}
	harmless := true
	newFinder(&c.bounds, func(_ string, t target, v *version) *version {
		harmless = harmless && len(c.parts(t, v)) == 0
		return nil
	}).look(filepath.Dir(v.Leads), filepath.Base(v.Leads), t)
	return harmless
}

// committed vouches for what the file held in a commit that no run made.
func (c *checker) committed(path string, t target, v *version, s *suspects) bool {
	workTree, gitDir := repositoryOf(path)
	name, _ := presets.Below(path, workTree)
	gitDir = gitfile.CommonDir(gitDir)
	if gitDir == "" || t.Format == armed.GitPointer || presets.Within(path, gitDir) {
		return false
	}
	refs, atLaunch := c.Refs[gitDir]
	cloned := !atLaunch && t.Owner != armed.Git && presets.Within(t.site, workTree) && !c.isTop(workTree) && c.isFresh(workTree)
	if cloned {
		// A clone is a dependency: nothing of it runs until the user chooses to work in it.
		refs, _ = gitobj.Refs(gitDir)
		maps.DeleteFunc(refs, func(name, _ string) bool {
			return !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/tags/")
		})
	}
	inside, err := c.madeInside(gitDir)
	if len(refs) == 0 || err != nil {
		return false
	}
	store := gitobj.Open(gitDir)
	defer store.Close()
	for blob := range store.Versions(slices.Sorted(maps.Values(refs)), inside, name) {
		var vouched bool
		if blob.Mode == fs.ModeSymlink {
			vouched = v.Link == string(blob.Data) && v.Leads == filepath.Join(filepath.Dir(path), v.Link)
		} else {
			crlf := bytes.ReplaceAll(blob.Data, []byte("\n"), []byte("\r\n"))
			vouched = s.clear(c.parts(t, versionOf(blob.Mode, blob.Data))) || s.clear(c.parts(t, versionOf(blob.Mode, crlf)))
		}
		if vouched {
			if cloned {
				c.say("the new repository %s came with files that run when it is opened, such as %s", c.show(workTree), name)
			}
			return true
		}
	}
	return false
}

// repositoryOf returns the nearest work tree above a file, and its git folder.
func repositoryOf(path string) (workTree, gitDir string) {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir + "/.git"); err == nil && info.IsDir() {
			return dir, dir + "/.git"
		} else if err == nil {
			text, _ := nofollow.ReadFile(dir+"/.git", 4096)
			if to := gitfile.Target(dir, text); to != "" {
				return dir, presets.Real(to)
			}
		}
	}
	return "", ""
}
