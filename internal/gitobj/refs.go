package gitobj

import (
	"errors"
	"io/fs"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
	"guard/internal/nofollow"
)

// The sandbox decides how much there is to read.
const (
	maxLooseRefs = 100_000
	maxRefFile   = 4096
	maxRefStore  = 32 << 20
)

// Refs returns the id that each ref in a git folder holds, and whether it could read them all. A ref that names another is left out.
func Refs(gitDir string) (refs map[string]string, whole bool) {
	d, err := nofollow.Open(gitDir)
	if err != nil {
		return map[string]string{}, errors.Is(err, fs.ErrNotExist)
	}
	defer d.Close()
	whole = true
	note := func(err error) { whole = whole && (err == nil || errors.Is(err, fs.ErrNotExist)) }
	packed, err := d.ReadFile("packed-refs", maxRefStore)
	note(err)
	refs, _ = gitfile.PackedRefs(packed)
	tables, err := inTables(d)
	note(err)
	for name, ref := range tables {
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
					below, err := sub.List()
					note(err)
					read(sub, prefix+n.Name+"/", below)
					sub.Close()
					continue
				}
			}
			text, err := d.ReadFile(n.Name, maxRefFile)
			if note(err); gitfile.IsID(strings.TrimSpace(text)) {
				refs[prefix+n.Name] = strings.TrimSpace(text)
			}
		}
	}
	read(d, "", []nofollow.Name{{Name: "HEAD"}, {Name: "refs", MaybeDir: true}})
	return refs, whole && left >= 0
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
		tables, _ := inTables(d)
		head = tables["HEAD"].Value
	}
	if name, ok := strings.CutPrefix(head, "ref: "); ok {
		refs, _ := Refs(gitfile.CommonDir(gitDir))
		return refs[name]
	}
	return head
}

func inTables(gitDir nofollow.Dir) (map[string]reftable.Ref, error) {
	d, err := gitDir.Sub(reftable.Dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	text := func(name string) string { text, _ := d.ReadFile(name, maxRefStore); return text }
	if stack := reftable.Read(text, maxRefStore, false); stack != nil {
		return stack.Refs, nil
	}
	return nil, fs.ErrInvalid
}
