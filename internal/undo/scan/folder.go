package scan

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"guard/internal/nofollow"
	"guard/internal/undo/tree"
)

// folder is one that is being stored.
type folder struct {
	nofollow.Dir
	place
	// stamped says that its stamp will show any later change to its names.
	stamped bool
	// linked says that a file in it has several names, and unseen that some name got no lstat.
	linked, unseen atomic.Bool
}

// listing is a folder's names, with their entries in the last scan and in this one.
type listing struct {
	names           []nofollow.Name
	before, entries []tree.Entry
}

// listings are reused, as fresh memory would cost more than all else but the lstats.
var listings = sync.Pool{New: func() any { return new(listing) }}

// folder stores the open folder that e describes.
func (s *Scanner) folder(in *folder, e, old tree.Entry) tree.Entry {
	l := listings.Get().(*listing)
	defer listings.Put(l)
	var err error
	if l.before, err = tree.ReadInto(l.before, s.Packs, old); err != nil {
		old = tree.Entry{} // a damaged cache is no cache
	}
	// With Enter there is a listing in any case, since a name may have come between the lstat and that call.
	if in.stamped && old.SameNames(&e) && s.Enter == nil {
		l.names = l.names[:0]
		for i := range l.before {
			l.names = append(l.names, nofollow.Name{Name: l.before[i].Name, MaybeDir: l.before[i].Kind == tree.Dir})
		}
	} else if l.names, err = s.list(in); err != nil {
		s.unreadable(&in.place, in.path, err)
		return tree.Entry{}
	}
	s.enter(&in.place, in.Dir, l.names)
	s.entries(in, l)
	if in.replacesFiles() {
		s.catchUp(in, l)
	}

	if linked := in.linked.Load(); s.Linked != nil && (linked || !in.unseen.Load()) {
		s.Linked(in.path, linked)
	}
	if len(l.entries) < len(l.before) && time.Since(time.Unix(0, e.MTime)) < justNow {
		s.metDeletion.Store(true)
	}
	if in.ignored && len(l.entries) == 0 && (!in.doomed || in.build) {
		return tree.Entry{}
	}
	return s.store(in, l, e, old)
}

func (s *Scanner) list(in *folder) ([]nofollow.Name, error) {
	if s.Enter != nil && !in.onlyBuilt() {
		s.Enter(in.Dir)
	}
	return in.List()
}

// store writes a folder's listing if that has changed, and completes its entry.
func (s *Scanner) store(in *folder, l *listing, e, old tree.Entry) tree.Entry {
	extra, leaf := in.ignored, true
	e.Size = 0
	for i := range l.entries {
		child := &l.entries[i]
		e.Size += child.Size
		extra, leaf = extra && child.Flags&tree.Extra != 0, leaf && child.Kind != tree.Dir
	}
	if extra {
		e.Flags |= tree.Extra
	}
	if old.Kind == tree.Dir && slices.Equal(l.entries, l.before) {
		// The stamp stays behind, or each lock file that came and went would make a new snapshot.
		e.Ref, e.Stamp, e.Flags = old.Ref, old.Stamp, e.Flags|old.Flags&tree.Listed
		return e
	}
	// Git LFS has folders like those of loose objects, but with more folders in them.
	if in.stamped && len(l.entries) == len(l.names) && (leaf || !in.looseObjects()) {
		e.Flags |= tree.Listed
	}
	var err error
	e.Ref, err = tree.Write(s.Packs, l.entries)
	s.fail(err)
	return e
}

// entries stores each name.
func (s *Scanner) entries(in *folder, l *listing) {
	l.entries = slices.Grow(l.entries[:0], len(l.names))[:len(l.names)]
	store := func(i int) {
		name := l.names[i]
		if i < len(l.before) && l.before[i].Name == name.Name {
			l.entries[i] = s.entry(in, name, &l.before[i])
		} else {
			old := tree.Find(l.before, name.Name)
			l.entries[i] = s.entry(in, name, &old)
		}
	}
	// git writes an object before the ref that names it, and packs a thing before it removes the loose
	// one. Reading in the opposite order gives a sound repository even while git is at work.
	late := func(i int) bool {
		name := l.names[i].Name
		return in.git && (name == "objects" || name == "pack" || name == "packed-refs")
	}
	s.crew.each(len(l.names), func(i int) bool { return l.names[i].MaybeDir }, func(i int) {
		if !late(i) {
			store(i)
		}
	})
	for i := len(l.names) - 1; i >= 0 && in.git; i-- {
		if late(i) {
			store(i)
		}
	}
	l.entries = slices.DeleteFunc(l.entries, func(e tree.Entry) bool { return e.Kind == tree.None })
}

// catchUp reads a folder again while git changes it: a listing from before a repack names only files that are gone.
func (s *Scanner) catchUp(in *folder, l *listing) {
	for range 3 {
		again, err := in.Sub(".")
		if err != nil {
			return
		}
		names, err := again.List()
		if again.Close(); err != nil || slices.Equal(names, l.names) {
			return
		}
		next := listing{names: names, before: l.entries}
		s.entries(in, &next)
		l.names, l.entries = names, next.entries
	}
}

// entry stores one name. It returns zero for what is not kept.
func (s *Scanner) entry(in *folder, name nofollow.Name, old *tree.Entry) tree.Entry {
	at := &in.place
	if s.stopped.Load() {
		in.unseen.Store(true)
		s.omit(at, at.path, TooSlow, s.needed(at, at.path) || s.Scope.Unknown)
		return *old
	}
	// A file that was not ignored last time, under the same rules, is not now.
	var flags tree.Flags
	if !name.MaybeDir && (old.Kind == tree.None || old.Kind == tree.Dir || old.Flags&tree.Ignored != 0 || at.newRules || at.ignored) {
		var keep bool
		if flags, keep = s.keepFile(at, name.Name); !keep {
			in.unseen.Store(true)
			return tree.Entry{}
		}
	}
	var st nofollow.Stat
	if err := in.Lstat(name.Name, &st); err != nil {
		in.unseen.Store(true)
		s.unreadable(at, at.join(name.Name), err)
		return tree.Entry{}
	}
	e := tree.FromStat(name.Name, &st)
	if e.Kind == tree.File && st.Nlink > 1 {
		in.linked.Store(true)
	}
	switch {
	case e.Kind == tree.Special:
		return tree.Entry{}
	case e.Kind == tree.Dir:
		return s.subfolder(in, e, *old, s.stamping && uint64(st.Dev) == s.device && e.SettledBy(s.began))
	case name.MaybeDir:
		return s.entry(in, nofollow.Name{Name: name.Name}, old)
	}
	if e.Flags = flags; old.Unchanged(&e) {
		e.Ref = old.Ref
		return e
	}
	return s.file(in, e, old)
}

func (s *Scanner) subfolder(parent *folder, e, old tree.Entry, stamped bool) tree.Entry {
	at, keep := s.keepFolder(&parent.place, e.Name)
	if at.ignored {
		e.Flags = tree.Ignored
	}
	switch {
	case !keep, s.OnlyScope && !s.needed(&at, at.path) && !s.repos.Touches(at.path):
		return tree.Entry{}
	case stamped && old.SameNames(&e) && at.looseObjects(): // git never changes one in place, so none needs a look
		return old
	case at.depth > maxDepth:
		s.omit(&at, at.path, TooDeep, s.needed(&at, at.path))
		return tree.Entry{}
	case s.hurry.Load() && !s.Scope.Unknown && !s.needed(&at, at.path):
		s.omit(&at, at.path, TooSlow, false)
		return old
	}
	dir, err := parent.Sub(e.Name)
	if err != nil {
		s.unreadable(&at, at.path, err)
		return tree.Entry{}
	}
	defer dir.Close()
	return s.folder(&folder{Dir: dir, place: at, stamped: stamped}, e, old)
}
