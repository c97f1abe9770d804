package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/undo/pack"
	"guard/internal/undo/scope"
)

// FormatVersion is that of the stores that this release writes.
const FormatVersion = 1

const (
	storeName  = "undo"
	formatFile = "format"
	headFile   = "head"
	packsDir   = "packs"
	recordsDir = "snapshots"
)

// maxWait bounds the wait for the store's lock, whose holder may have been suspended.
const maxWait = time.Minute

// Store is one project's snapshots, open and locked.
type Store struct {
	Packs *pack.Store
	dir   string
	lock  *os.File
}

// Open makes the store if need be, and waits for its lock for a minute, or until ctx ends.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, formatFile)
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			fd, err = unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the snapshot store %s: %w", dir, err)
	}
	s := &Store{dir: dir, lock: os.NewFile(uintptr(fd), path)}
	if err = acquire(ctx, fd); err == nil {
		err = s.checkFormat()
	}
	if err == nil {
		s.Packs, err = pack.Open(filepath.Join(dir, packsDir))
	}
	if err != nil {
		s.Unlock()
		return nil, err
	}
	return s, nil
}

// acquire polls, because a blocking flock cannot be given up. The kernel drops the lock of a killed process.
func acquire(ctx context.Context, fd int) error {
	deadline := time.Now().Add(maxWait)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EINTR) {
			return err
		}
		if time.Sleep(pause); ctx.Err() != nil || time.Now().After(deadline) {
			return hint.Errorf("Try again in a minute.", "too slow: another guard is still writing a snapshot of this project")
		}
	}
}

func (s *Store) checkFormat() error {
	var buf [32]byte
	n, _ := s.lock.Read(buf[:])
	if n == 0 {
		_, err := fmt.Fprintln(s.lock, FormatVersion)
		return err
	}
	if version := strings.TrimSpace(string(buf[:n])); version != strconv.Itoa(FormatVersion) {
		return hint.Errorf("Update guard.", "the snapshot store %s has format %q, and this guard knows only %d", s.dir, version, FormatVersion)
	}
	return nil
}

// Unlock lets others write. The contents of the snapshots so far can still be read.
func (s *Store) Unlock() {
	if s.lock != nil {
		// Closing is not enough while a forked child shares the descriptor.
		_ = unix.Flock(int(s.lock.Fd()), unix.LOCK_UN)
		_ = s.lock.Close()
		s.lock = nil
	}
}

// Close releases the store.
func (s *Store) Close() {
	s.Packs.Close()
	s.Unlock()
}

// List returns the snapshots, newest first. A record that a power cut has spoilt is passed over.
func (s *Store) List() ([]*Snapshot, error) {
	names, err := recordNames(s.dir)
	var list []*Snapshot
	for _, name := range slices.Backward(names) {
		data, err := os.ReadFile(filepath.Join(s.dir, recordsDir, name))
		if err != nil {
			return nil, err
		}
		if snap := new(Snapshot); json.Unmarshal(data, snap) == nil && len(snap.Roots) > 0 {
			snap.mapPaths(scope.Unescape)
			list = append(list, snap)
		}
	}
	return list, err
}

// recordNames returns the names of a store's records, oldest first.
func recordNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, recordsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

func recordName(t time.Time, id string) string { return fmt.Sprintf("%019d-%s.json", t.UnixNano(), id) }

func (s *Store) writeRecord(snap Snapshot) error {
	snap.mapPaths(scope.Escape)
	data, err := json.Marshal(snap)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(s.dir, recordsDir), 0o700); err != nil {
		return err
	}
	return s.writeFile(filepath.Join(recordsDir, recordName(snap.Time, snap.ID)), data)
}

func (s *Store) writeFile(name string, data []byte) error {
	temp := filepath.Join(s.dir, "unfinished")
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temp, filepath.Join(s.dir, name))
}

// mapPaths replaces the paths in s, and leaves those of its copies alone. The scope sees to its own.
func (s *Snapshot) mapPaths(change func(string) string) {
	s.WorkTree, s.GitDir = change(s.WorkTree), change(s.GitDir)
	s.Roots, s.Baseline = slices.Clone(s.Roots), slices.Clone(s.Baseline)
	for _, roots := range [][]Root{s.Roots, s.Baseline} {
		for i := range roots {
			roots[i].Path = change(roots[i].Path)
		}
	}
}
