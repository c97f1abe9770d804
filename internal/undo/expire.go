package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guard/internal/undo/tree"
)

// Lifetime is how long a snapshot is kept.
const Lifetime = 14 * 24 * time.Hour

const (
	// sweepEvery spaces out the sweeps, which read every listing in the store.
	sweepEvery = 6 * time.Hour
	// sweepFile exists from the first removal to the end of the sweep, so that a crash does not strand the space.
	sweepFile = "sweeping"
)

// Expire removes the snapshots in a store that are past their lifetime, and frees their space.
// It costs one folder listing when none are due.
func Expire(ctx context.Context, dir string, now time.Time) error {
	names, err := recordNames(dir)
	due := len(names) > 0 && names[0] < recordName(now.Add(-Lifetime-sweepEvery), "")
	if _, unswept := os.Stat(filepath.Join(dir, sweepFile)); err != nil || !due && unswept != nil {
		return err
	}
	s, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.writeFile(sweepFile, nil); err != nil {
		return err
	}
	for _, name := range names {
		if name < recordName(now.Add(-Lifetime), "") {
			if err := os.Remove(filepath.Join(dir, recordsDir, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
	}
	list, err := s.List()
	if err != nil {
		return err
	}
	marker := tree.NewMarker(s.Packs)
	for _, snap := range list {
		for _, root := range slices.Concat(snap.Roots, snap.Baseline) {
			_ = marker.Mark(root.Entry()) // what is left of a damaged snapshot is still worth keeping
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if err := s.Packs.Sweep(marker.Live); err != nil {
		return err
	}
	if len(list) == 0 {
		_ = os.Remove(filepath.Join(dir, recordsDir)) // so that Nearest looks further up
	}
	return os.Remove(filepath.Join(dir, sweepFile))
}
