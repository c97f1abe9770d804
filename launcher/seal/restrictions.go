package seal

import (
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitobj"
	"guard/internal/nofollow"
	"guard/presets"
	"guard/presets/armed"
)

// restrictAgain puts back the deny rules and the like that a file has lost since it was the user's, and holds their removal.
func (c *checker) restrictAgain(k *known) error {
	path := k.Path
	if !strings.Contains(k.File.Pattern, "*") {
		path = k.Site + "/" + k.File.Pattern // the agent reads that name, wherever it leads now
	}
	if len(c.unlocked) > 0 && len(k.File.Loosened(k.Adopted.content(), nil)) > 0 {
		c.keepOpen(path)
	}
	path = presets.Real(path)
	now := versionAt(path)
	if now.equal(k.Adopted) {
		return nil
	} else if site, err := os.Lstat(k.Site); err != nil || !site.IsDir() || !c.writable(path) {
		return nil // no agent starts in a folder that is gone
	}
	lost := suspects(k.File.Loosened(k.Adopted.content(), now.content()))
	lost = slices.DeleteFunc(lost, func(p armed.Part) bool { return c.openTrust().approved(path, p) })
	if len(lost) == 0 || c.removedByCheckout(path, k.File, &lost) {
		return nil
	}

	left := k.Adopted
	if data, ok := k.File.Merge(now.content(), left.content(), keysOf(lost)); ok && len(k.File.Loosened(left.content(), data)) == 0 {
		left = versionOf(left.Mode, data)
	}
	if now == nil { // a held change needs content
		now = versionOf(left.Mode, k.File.Blank())
	}
	n := notice{File: k.File, path: path, shown: c.show(path), parts: lost}
	n.Reason = "it would loosen the rules that restrict " + k.File.Owner
	d, err := c.makeRoom(path)
	if err == nil {
		defer d.Close()
		err = c.replace(d, target{File: k.File, site: k.Site}, now, left, n, regardless)
	}
	if err != nil && !nofollow.Missing(err) {
		return fmt.Errorf("cannot put back the rules that %s has lost: %w", n.shown, err)
	}
	return nil
}

// removedByCheckout vouches for the loss of a committed restriction, if the commit that the work tree now builds on lacks it.
// It is not enough that some commit does: the first ones always do.
func (c *checker) removedByCheckout(path string, file armed.File, lost *suspects) bool {
	workTree, gitDir := repositoryOf(path)
	name, _ := presets.Below(path, workTree)
	common := gitfile.CommonDir(gitDir)
	tips := slices.Sorted(maps.Values(c.Refs[common]))
	inside, err := c.madeInside(common)
	if len(tips) == 0 || err != nil {
		return false
	}
	store := gitobj.Open(common)
	defer store.Close()
	files, ok := store.Files(store.Base(gitobj.Head(gitDir), tips, inside))
	if !ok {
		return false
	}
	_, checkedOut := store.Read(hex.EncodeToString([]byte(files[name].ID)))
	for blob := range store.Versions(tips, inside, name) {
		if lost.clear(file.Loosened(blob.Data, checkedOut)) {
			return true
		}
	}
	return false
}
