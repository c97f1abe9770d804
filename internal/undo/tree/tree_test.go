package tree

import (
	"errors"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/undo/pack"
)

func TestNoNameLeavesItsFolder(t *testing.T) {
	packs, err := pack.Open(t.TempDir())
	guardtest.Check(t, err)
	defer packs.Close()
	for _, names := range [][]string{{"fine"}, {".."}, {"."}, {""}, {"a/b"}, {"/etc"}, {"twice", "twice"}, {"b", "a"}} {
		var entries []Entry
		for _, name := range names {
			entries = append(entries, Entry{Name: name, Kind: File})
		}
		ref, err := Write(packs, entries)
		_, commitErr := packs.Commit()
		guardtest.Check(t, errors.Join(err, commitErr))
		if _, err := Read(packs, Entry{Kind: Dir, Ref: ref}); (err == nil) != (names[0] == "fine") {
			t.Errorf("%q: %v", names, err)
		}
	}
}

func TestARecentStampIsNotTrusted(t *testing.T) {
	for _, c := range []struct {
		ctime, read time.Duration
		want        bool
	}{
		{time.Second + 1, time.Second + 5*time.Millisecond, false},
		{time.Second + 1, 2 * time.Second, true},
		{time.Second, 2 * time.Second, false}, // a file system that counts whole seconds
		{time.Second, 4 * time.Second, true},
	} {
		if (Stamp{CTime: int64(c.ctime)}).SettledBy(time.Unix(0, int64(c.read))) != c.want {
			t.Errorf("changed at %v, read at %v: want %v", c.ctime, c.read, c.want)
		}
	}
	settled, racy := Entry{Kind: File}, Entry{Kind: File, Flags: Racy}
	if !settled.Unchanged(&settled) || racy.Unchanged(&settled) {
		t.Error("only the settled entry should pass for unchanged")
	}
}
