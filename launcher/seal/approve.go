package seal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/internal/statefile"
	"guard/presets/armed"
)

const changeFile = "change.json"

// change is the content of a held item.
type change struct {
	bounds
	Path string
	File armed.File
	// These are as in target.
	Site, GitDir, WorkTree string
	Names                  []string
	Literal                bool
	// Keys are the settings that were taken out, and Sum identifies their values.
	Keys []string
	Sum  string
	// Held is what was found, and Left is what guard put in its place.
	Held, Left *version
}

// hold keeps a change for `guard approve`, unless the same one waits already, and returns its id.
func (c *checker) hold(path string, t target, v, left *version, s suspects) (string, error) {
	store, trust := held.In(c.Dirs.ProjectState), c.openTrust()
	if trust.waiting == nil {
		trust.waiting = map[string]string{}
		items, _ := store.List() // at worst a change is held twice
		for _, item := range items {
			if ch, err := loadChange(item); err == nil {
				trust.waiting[ch.Sum] = item.ID
			}
		}
	}
	ch := change{bounds: c.bounds, Path: path, File: t.File, Keys: keysOf(s), Sum: sumOf(path, s...),
		Site: t.site, GitDir: t.gitDir, WorkTree: t.workTree, Names: t.names, Literal: t.literal}
	if ch.Keys[0] == "" { // the whole file goes, so its harmless parts count too
		ch.Sum = sumOf(path, append(s, armed.Part{Value: v.sum()})...)
	}
	if id := trust.waiting[ch.Sum]; id != "" {
		return id, nil
	}
	item, err := store.Add(held.Change, "change "+subject(c.show(path), s), func(dir string) (err error) {
		if ch.Held, err = storeIn(dir, "held", v); err != nil {
			return err
		} else if ch.Left, err = storeIn(dir, "left", left); err != nil {
			return err
		}
		return statefile.Store(filepath.Join(dir, changeFile), &ch)
	})
	trust.waiting[ch.Sum] = item.ID
	return item.ID, err
}

// storeIn copies a version into an item's folder, which may yet be moved.
func storeIn(dir, name string, v *version) (*version, error) {
	if v == nil || !v.Mode.IsRegular() {
		return v, nil
	}
	stored := *v
	err := stored.writeTo(filepath.Join(dir, name))
	stored.Source, stored.Stamp = name, ""
	return &stored, err
}

func loadChange(item held.Item) (*change, error) {
	ch := new(change)
	if err := statefile.Load(filepath.Join(item.Dir, changeFile), ch); err != nil {
		return nil, err
	} else if ch.Held == nil {
		return nil, fmt.Errorf("%s has lost its %s", item.Dir, changeFile)
	}
	for _, v := range []*version{ch.Held, ch.Left} {
		if v != nil && v.Source != "" {
			v.Source = filepath.Join(item.Dir, v.Source)
		}
	}
	return ch, nil
}

func (ch *change) target() target {
	return target{File: ch.File, site: ch.Site, gitDir: ch.GitDir, workTree: ch.WorkTree, names: ch.Names, literal: ch.Literal}
}

// result is the file with the change in it, and with what has been edited since.
func (ch *change) result(now *version) (*version, error) {
	if now == nil || now.equal(ch.Left) || now.equal(ch.Held) {
		return ch.Held, nil
	} else if now.readable() && ch.Held.readable() {
		if data, ok := ch.File.Merge(now.content(), ch.Held.content(), ch.Keys); ok {
			return versionOf(now.Mode, data), nil
		}
	}
	next := "Move the file away and approve again."
	if ch.Held.Source != "" {
		next = "Merge them by hand: the held one is " + ch.Held.Source
	}
	return nil, hint.Errorf(next, "%s has changed since this was held, and approving would overwrite that", ch.show(ch.Path))
}

// brought visits the files that a version would bring into play, such as the hooks under a core.hooksPath.
func (ch *change) brought(v *version, visit func(path string, v *version, parts []armed.Part)) {
	met := map[string]bool{}
	for _, from := range []*version{ch.Left, v} { // what was in play before is no part of this change
		newFinder(&ch.bounds, func(path string, t target, found *version) *version {
			if parts := ch.parts(t, found); from == v && len(parts) > 0 && !met[path] {
				visit(path, found, parts)
			}
			met[path] = true
			return found
		}).onward(ch.Path, ch.target(), from)
	}
}

// Show writes what approving a held change would do, with the agent's text made safe to print.
func Show(item held.Item, w io.Writer) error {
	ch, err := loadChange(item)
	if err != nil {
		return err
	}
	before := versionAt(ch.Path)
	after, conflict := ch.result(before)
	if conflict != nil {
		before, after = ch.Left, ch.Held
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", hint.Line(ch.show(ch.Path)), ch.File.Reason)
	text.Write(difference(ch.show(ch.Path), before, after))
	ch.brought(after, func(path string, v *version, _ []armed.Part) {
		fmt.Fprintf(&text, "With it, this runs too:\n%s", difference(ch.show(path), nil, v))
	})
	if conflict != nil {
		fmt.Fprintf(&text, "%v. %s\n", conflict, hint.Next(conflict))
	}
	_, err = io.WriteString(w, hint.Text(text.String()))
	return err
}

func difference(name string, before, after *version) []byte {
	describe := func(v *version) []byte {
		switch {
		case v == nil:
			return nil
		case v.Link != "":
			return fmt.Appendf(nil, "(a symlink to %s)\n", hint.Line(v.Link))
		case !v.readable() || bytes.IndexByte(v.data, 0) >= 0 && !utf8.Valid(v.data):
			return fmt.Appendf(nil, "(%d bytes that are too many or not text, SHA-256 %s)\n", v.Size, v.sum())
		}
		return v.data
	}
	name = hint.Line(name)
	text := diff.Diff(name, describe(before), name, describe(after))
	if before != nil && before.Mode != after.Mode {
		text = fmt.Appendf(text, "mode %v becomes %v\n", before.Mode, after.Mode)
	}
	return text
}

// Apply puts a held change back, and remembers it as approved. The caller removes the item.
func Apply(item held.Item) error {
	ch, err := loadChange(item)
	if err != nil {
		return err
	}
	// A run that is still going waits for this lock before it takes anything out.
	trust := ch.lockTrust()
	defer trust.close()
	now := versionAt(ch.Path)
	after, err := ch.result(now)
	if err != nil {
		return err
	}
	trust.approve(ch.Path, ch.parts(ch.target(), ch.Held))
	trust.approve(ch.Path, ch.File.Loosened(now.content(), after.content()))
	ch.brought(after, func(path string, _ *version, parts []armed.Part) { trust.approve(path, parts) })
	if err := trust.save(); err != nil {
		return err
	}
	d, err := nofollow.Open(filepath.Dir(ch.Path))
	if errors.Is(err, os.ErrNotExist) {
		return hint.Errorf("Make the folder again, then approve.", "%s is gone", ch.show(filepath.Dir(ch.Path)))
	} else if err != nil {
		return err
	}
	defer d.Close()
	return put(d, filepath.Base(ch.Path), after, func() bool { return now.equal(versionAt(ch.Path)) })
}
