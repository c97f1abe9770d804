package gitobj

import (
	"io"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
	"guard/internal/nofollow"
)

// Launch waits for Refs, so it reads only this much. Branches sort first.
const (
	maxLooseRefs  = 1000
	maxPackedRefs = 128 << 10
	maxRefFile    = 4096
	maxTables     = 16 << 20
)

// Refs returns the id that each ref in a git folder holds. A ref that names another is left out.
func Refs(gitDir string) map[string]string {
	refs := map[string]string{}
	d, err := nofollow.Open(gitDir)
	if err != nil {
		return refs
	}
	defer d.Close()
	if f, err := d.File("packed-refs"); err == nil {
		text, _ := io.ReadAll(io.LimitReader(f, maxPackedRefs))
		f.Close()
		refs, _ = gitfile.PackedRefs(string(text))
	}
	for name, ref := range inTables(d) {
		if gitfile.IsID(ref.Value) && (name == "HEAD" || gitfile.IsRefName(name)) {
			refs[name] = ref.Value
		}
	}
	left := maxLooseRefs
	var read func(d nofollow.Dir, prefix string, names []nofollow.Name)
	read = func(d nofollow.Dir, prefix string, names []nofollow.Name) {
		for _, n := range names {
			if left--; left < 0 {
				return
			}
			if n.MaybeDir {
				if sub, err := d.Sub(n.Name); err == nil {
					below, _ := sub.List()
					read(sub, prefix+n.Name+"/", below)
					sub.Close()
					continue
				}
			}
			if text, _ := d.ReadFile(n.Name, maxRefFile); gitfile.IsID(strings.TrimSpace(text)) {
				refs[prefix+n.Name] = strings.TrimSpace(text)
			}
		}
	}
	read(d, "", []nofollow.Name{{Name: "HEAD"}, {Name: "refs", MaybeDir: true}})
	return refs
}

// Head returns the commit that a work tree's HEAD leads to, or "".
func Head(gitDir string) string {
	d, err := nofollow.Open(gitDir)
	if err != nil {
		return ""
	}
	defer d.Close()
	text, _ := d.ReadFile("HEAD", maxRefFile)
	head := gitfile.Ref(text)
	if head == reftable.Stub {
		head = inTables(d)["HEAD"].Value
	}
	if name, ok := strings.CutPrefix(head, "ref: "); ok {
		return Refs(gitfile.CommonDir(gitDir))[name]
	}
	return head
}

func inTables(gitDir nofollow.Dir) map[string]reftable.Ref {
	d, err := gitDir.Sub(reftable.Dir)
	if err != nil {
		return nil
	}
	defer d.Close()
	text := func(name string) string { text, _ := d.ReadFile(name, maxTables); return text }
	if stack := reftable.Read(text, maxTables, false); stack != nil {
		return stack.Refs
	}
	return nil
}
