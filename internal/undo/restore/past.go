package restore

import (
	"strings"

	"guard/internal/undo"
	"guard/internal/undo/pack"
	"guard/internal/undo/tree"
	"guard/presets"
)

// maxRead is the largest file that is read into memory. It leaves room for a huge index.
const maxRead = 512 << 20

// past looks things up in snapshots.
type past struct {
	packs    *pack.Store
	listings map[pack.Ref][]tree.Entry
}

func newPast(packs *pack.Store) past { return past{packs, map[pack.Ref][]tree.Entry{}} }

func (p past) list(dir tree.Entry) (entries []tree.Entry, err error) {
	if dir.Kind != tree.Dir {
		return nil, nil
	}
	entries, ok := p.listings[dir.Ref]
	if !ok {
		if entries, err = tree.Read(p.packs, dir); err == nil {
			p.listings[dir.Ref] = entries
		}
	}
	return entries, err
}

// find returns the entry at an absolute path, or zero. The comparison has already reported any damage.
func (p past) find(roots []undo.Root, path string) tree.Entry {
	for _, root := range roots {
		if root.Path != "" && presets.Within(path, root.Path) {
			e := root.Entry()
			for name := range strings.FieldsFuncSeq(path[len(root.Path):], func(r rune) bool { return r == '/' }) {
				entries, _ := p.list(e)
				e = tree.Find(entries, name)
			}
			return e
		}
	}
	return tree.Entry{}
}

// text returns a file's content, or "" for anything else.
func (p past) text(e tree.Entry) string {
	if e.Kind != tree.File || e.Size > maxRead {
		return ""
	}
	text, err := p.packs.Read(e.Ref)
	if err != nil {
		return ""
	}
	return text
}

// walk visits each file below the folder e, which is at path.
func (p past) walk(path string, e tree.Entry, visit func(path string, e tree.Entry)) {
	entries, _ := p.list(e)
	for _, child := range entries {
		if child.Kind == tree.Dir {
			p.walk(path+"/"+child.Name, child, visit)
		} else {
			visit(path+"/"+child.Name, child)
		}
	}
}
