// Package held keeps the changes and requests that wait for `guard approve`, outside every sandbox.
package held

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/hint"
)

// FormatVersion is the "v" of each item that this release writes.
const FormatVersion = 1

const itemFile = "item.json"

// Kind names the part of guard that can show and apply an item.
type Kind string

// The kinds of item.
const (
	Change Kind = "change" // taken out by the seal
	Push   Kind = "push"
	Call   Kind = "call"
	// Damaged is an item that can only be removed.
	Damaged Kind = "damaged"
)

// Item is one thing that waits. Its Summary may come from the agent.
type Item struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	Summary string    `json:"summary"`
	// Dir holds the files that its kind needs to show and apply it.
	Dir string `json:"-"`
}

// Store is one project's items.
type Store struct{ dir string }

// In returns the store in a project's state folder.
func In(projectState string) Store { return Store{filepath.Join(projectState, "held")} }

// Add holds an item. fill writes its files into dir, and the item appears whole or not at all.
func (s Store) Add(kind Kind, summary string, fill func(dir string) error) (Item, error) {
	id := strings.ToLower(rand.Text()[:6])
	item := Item{FormatVersion, id, time.Now().UTC(), kind, summary, filepath.Join(s.dir, id)}
	data, err := json.Marshal(item)
	if err != nil {
		return Item{}, err
	}
	draft := filepath.Join(s.dir, "."+id)
	if err := os.MkdirAll(draft, 0o700); err != nil {
		return Item{}, err
	}
	if err := errors.Join(fill(draft), os.WriteFile(filepath.Join(draft, itemFile), data, 0o600)); err != nil {
		return Item{}, errors.Join(err, os.RemoveAll(draft))
	}
	return item, os.Rename(draft, item.Dir)
}

// List returns the items, newest first.
func (s Store) List() ([]Item, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	items := []Item{}
	for _, entry := range entries {
		if item, err := s.Get(entry.Name()); err == nil {
			items = append(items, item)
		} else if !errors.Is(err, ErrUnknown) {
			return nil, err
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return b.Time.Compare(a.Time) })
	return items, nil
}

// ErrUnknown is the error for an id that names no item.
var ErrUnknown = errors.New("nothing is held under that id")

// Get returns one item.
func (s Store) Get(id string) (Item, error) {
	item := Item{Dir: filepath.Join(s.dir, id)}
	data, err := os.ReadFile(filepath.Join(item.Dir, itemFile))
	if strings.ContainsAny(id, "./") || errors.Is(err, fs.ErrNotExist) {
		return Item{}, hint.Errorf("`guard approve` lists what is.", "%q: %w", id, ErrUnknown)
	} else if err != nil {
		return Item{}, err
	}
	if err := json.Unmarshal(data, &item); err != nil {
		// As after a power cut. It must not keep the others from being listed, nor itself from being rejected.
		return Item{ID: id, Kind: Damaged, Summary: "its record cannot be read", Dir: item.Dir}, nil //nolint:nilerr // as said
	}
	if item.Version > FormatVersion {
		return Item{}, fmt.Errorf("%s was written by a newer guard", item.Dir)
	}
	return item, nil
}

// Remove drops an item. It is unlisted at once, even if the rest fails.
func (s Store) Remove(item Item) error {
	if err := os.Remove(filepath.Join(item.Dir, itemFile)); err != nil {
		return err
	}
	return os.RemoveAll(item.Dir)
}
