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
	// checkEvery spaces out the checks, which list every record, and the sweeps, which read every listing.
	checkEvery = 6 * time.Hour
	// checkedFile has the time of the last check as its own.
	checkedFile = "checked"
	// sweepFile exists from the first removal to the end of the sweep, so that a crash does not strand the space.
	sweepFile = "sweeping"
)

// Expire removes the snapshots in a store that are past their lifetime, and frees their space. Most calls cost one stat.
func Expire(ctx context.Context, dir string, now time.Time) error {
	checked := filepath.Join(dir, checkedFile)
	if info, err := os.Stat(checked); err == nil && now.Sub(info.ModTime()).Abs() < checkEvery {
		return nil
	}
	names, err := recordNames(dir)
	if err != nil {
		return err
	}
	kept, _ := slices.BinarySearch(names, recordName(now.Add(-Lifetime), ""))
	if _, err := os.Stat(filepath.Join(dir, sweepFile)); kept > 0 || err == nil {
		if err := sweep(ctx, dir, names[:kept]); err != nil {
			return err
		}
	}
	_ = os.WriteFile(checked, nil, 0o600) // if that fails, the next call checks again
	return nil
}

// sweep removes some records, and the objects that no other needs.
func sweep(ctx context.Context, dir string, expired []string) error {
	s, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.writeFile(sweepFile, nil); err != nil {
		return err
	}
	for _, name := range expired {
		if err := os.Remove(filepath.Join(dir, recordsDir, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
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
