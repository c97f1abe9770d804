package scan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"guard/internal/nofollow"
	"guard/internal/undo/tree"
)

// file stores a new or changed file or symlink.
func (s *Scanner) file(in *folder, e tree.Entry, old *tree.Entry) tree.Entry {
	at, path := &in.place, in.join(e.Name)
	needed := s.neededFile(at, path, e.Flags)
	if s.OnlyScope && !needed && !at.git {
		return tree.Entry{}
	} else if e.Flags&tree.Extra != 0 && !needed {
		if s.hurry.Load() || !s.budget.spare(e.Size) || s.admit(e.Size, false, false) != "" {
			return tree.Entry{}
		}
	} else if why := s.admit(e.Size, needed, at.git); why != "" {
		s.omit(at, path, why, needed || s.Scope.Unknown && why != TooLarge)
		return *old
	}

	s.files.Add(1)
	switch err := s.copy(in.Dir, &e); {
	case err == nil:
		return e
	case nofollow.Missing(err): // it went away as we looked
	case errors.Is(err, context.DeadlineExceeded):
		s.omit(at, path, TooSlow, needed || s.Scope.Unknown)
		return *old
	default:
		// A file can be deleted without being readable. No discard removes git's own files.
		s.omit(at, path, Unreadable, needed && e.Size > 0 && errors.Is(err, fs.ErrPermission) && (!at.git || at.doomed))
	}
	return tree.Entry{}
}

// copy stores the content of e, and brings e up to date. Its error is from reading the project.
func (s *Scanner) copy(dir nofollow.Dir, e *tree.Entry) error {
	source, opened := &source{scanner: s}, s.began
	if e.Kind == tree.Symlink {
		target, err := dir.Readlink(e.Name)
		if err != nil {
			return err
		}
		source.Reader = strings.NewReader(target)
	} else {
		opened = time.Now()
		f, err := dir.File(e.Name)
		if err != nil {
			return err
		}
		defer f.Close()
		flags, admitted := e.Flags, 2*e.Size+1<<20 // or about that
		*e = tree.FromStat(e.Name, &f.Stat)
		e.Flags, e.Size = flags, min(e.Size, admitted)
		source.Reader = io.LimitReader(f, e.Size)
	}
	// If it changes from here on, either its stamp or this flag has the next scan read it again.
	if !e.SettledBy(opened) {
		e.Flags |= tree.Racy
	}
	var err error
	if e.Ref, err = s.Packs.PutFrom(source); source.err == nil {
		s.fail(err)
	}
	return source.err
}

// source tells a failure to read the project from a failure to write the store.
type source struct {
	io.Reader
	scanner *Scanner
	err     error
}

func (r *source) Read(p []byte) (n int, err error) {
	if err = context.DeadlineExceeded; !r.scanner.stopped.Load() {
		n, err = r.Reader.Read(p)
	}
	if r.scanner.bytes.Add(int64(n)); err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
