package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"guard/internal/nofollow"
)

// Limits bound a scan. What the command is about to destroy is exempt from all but Added and Room.
type Limits struct {
	// Patience is how long to spend on the rest.
	Patience time.Duration
	// Added is the most that one scan reads.
	Added int64
	// Store is the size past which the store takes no more large files, so that ordinary work always fits.
	Store int64
	// Room returns the disk's free space, and how much of that large files must leave alone.
	// It is called often, and should remember.
	Room func() (free, reserve int64)
}

const (
	maxDepth  = 200 // each level holds a descriptor
	maxText   = 1 << 20
	maxIndex  = 256 << 20
	largeFile = 4 << 20
	// maxSpare is spent on ignored files that a command may or may not touch.
	maxSpare   = 128 << 20
	maxOmitted = 1000
)

// Reason says why something was left out.
type Reason string

// The reasons.
const (
	TooLarge   Reason = "too large"
	TooSlow    Reason = "too slow"
	TooDeep    Reason = "nested too deeply"
	DiskFull   Reason = "disk full"
	Unreadable Reason = "not readable"
)

// Omission is a file or folder that a snapshot lacks, or has only in an older state.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Needed marks one that the command would destroy.
	Needed bool `json:"-"`
}

type budget struct{ needed, other, spared atomic.Int64 }

func take(used *atomic.Int64, size, limit int64) bool {
	if size > limit { // before adding, which a sparse file's size could overflow
		return false
	}
	if used.Add(size) > limit {
		used.Add(-size)
		return false
	}
	return true
}

func (b *budget) spare(size int64) bool {
	return size <= 4*largeFile && take(&b.spared, size, maxSpare)
}

// admit books size bytes, or says why not.
func (s *Scanner) admit(size int64, needed, inGit bool) Reason {
	used, limit := &s.budget.needed, s.Limits.Added
	if !needed {
		used = &s.budget.other
		switch {
		case s.hurry.Load() && !s.Scope.Unknown:
			return TooSlow
		case size <= largeFile:
			limit *= 2 // large files must not crowd out small ones
		case inGit:
			limit *= 8 // history is one copy, of files that never change
		case size > s.Limits.Store-s.Packs.Size()-used.Load(): // so the largest files are the first to go without
			return TooLarge
		}
	}
	if !take(used, size, limit) {
		return TooLarge
	}
	free, reserve := s.Limits.Room()
	if needed || size <= largeFile {
		reserve = min(reserve, largeFile) // for the listings
	}
	if s.budget.needed.Load()+s.budget.other.Load() > free-reserve {
		used.Add(-size)
		return DiskFull
	}
	return ""
}

func (s *Scanner) unreadable(at *place, path string, err error) {
	if !nofollow.Missing(err) { // it went away as we looked
		s.omit(at, path, Unreadable, false)
	}
}

func (s *Scanner) omit(at *place, path string, why Reason, needed bool) {
	if at.ignored && why == Unreadable && !at.doomed && !needed {
		return // such as a database's folder that a container made
	}
	o := Omission{path, why, needed}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.omitted); n < maxOmitted && (n == 0 || s.omitted[n-1] != o) {
		s.omitted = append(s.omitted, o)
	} else if needed {
		s.omitted[n-1] = o
	}
}

// Omitted returns up to a thousand things that were left out, needed ones first.
func (s *Scanner) Omitted() []Omission {
	rank := func(o Omission) int {
		if o.Needed {
			return 0
		}
		return 1
	}
	slices.SortFunc(s.omitted, func(a, b Omission) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Path, b.Path)) })
	return slices.Compact(s.omitted)
}
