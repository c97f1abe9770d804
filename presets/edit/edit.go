// Package edit adds to the user's presets file, and tells which grants deserve a question first.
// It only inserts text, so comments, order and line ends stay as they are.
//
// It trusts the file. It does not trust a grant's text, which may come from a refusal that the agent provoked.
package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"guard/internal/hint"
	"guard/internal/userfile"
	"guard/presets"
)

// Change is an addition to a presets file. What the file has already is not added again.
type Change struct {
	// Preset gets the Grants, and is made if need be.
	Preset string
	// Grants may hold description, include, allow, read, sockets, hosts, read-hosts, ports, expose and env.
	// Paths are written as they are: see Spell.
	Grants presets.Preset
	// On are entries for auto-presets. One that names no presets turns Preset on.
	On []presets.AutoPreset
}

// Spell writes an absolute path so that a presets file means just that path.
func Spell(dirs presets.Dirs, path string) presets.Path {
	return presets.Path{Path: strings.ReplaceAll(dirs.Short(path), "$", "$$")}
}

// Save makes the changes to the file at path, all or none, and reports whether any was needed.
func Save(path string, changes ...Change) (changed bool, err error) {
	return SaveWith(path, func(*presets.Library) ([]Change, error) { return changes, nil })
}

// SaveWith is Save for changes that depend on what the file holds. No other edit comes between the two.
func SaveWith(path string, decide func(*presets.Library) ([]Change, error)) (changed bool, err error) {
	err = userfile.Edit(path, func(old []byte) ([]byte, error) {
		file, err := presets.Parse(path, old)
		if err != nil {
			return nil, err
		}
		changes, err := decide(&presets.Library{Path: path, User: file})
		if err != nil {
			return nil, err
		}
		text, err := Add(path, old, changes...)
		changed = !bytes.Equal(old, text)
		return text, err
	})
	return changed, err
}

// Add returns the text of a presets file with the changes made. The name is for messages.
func Add(name string, text []byte, changes ...Change) ([]byte, error) {
	if _, err := presets.Parse(name, text); err != nil {
		return nil, err
	} else if !utf8.Valid(text) {
		return nil, hint.Errorf("Save it as UTF-8.", "%s is not UTF-8, so guard cannot add to it", name)
	}
	doc := newDocument(string(text))
	for _, change := range changes {
		if err := change.apply(doc); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	text = []byte(doc.String())
	return text, Check(name, text)
}

// Check reports the first fault in the text of a presets file, even one in a preset that is not turned on.
func Check(name string, text []byte) error {
	file, err := presets.Parse(name, text)
	if err != nil {
		return err
	}
	return (&presets.Library{Path: name, User: file}).CheckAll()
}

func (c *Change) apply(doc *document) error {
	g := &c.Grants
	if g.Description != "" {
		if err := doc.set([]string{"presets", c.Preset, "description"}, quote(g.Description)); err != nil {
			return err
		}
	}
	path := func(p presets.Path) string { return quote(p.Path) }
	port := func(p presets.Port) string { return fmt.Sprint(p) }
	for _, list := range []struct {
		key   string
		items []string
	}{
		{"include", each(g.Include, presetName)}, {"allow", each(g.Allow, path)}, {"read", each(g.Read, path)},
		{"sockets", each(g.Sockets, path)}, {"hosts", each(g.Hosts, quote)}, {"read-hosts", each(g.ReadHosts, quote)},
		{"ports", each(g.Ports, port)}, {"expose", each(g.Expose, port)}, {"env", each(g.Env, quote)},
	} {
		for _, item := range list.items {
			if c.Preset == "" {
				return errors.New("the preset's name is empty")
			} else if err := doc.append([]string{"presets", c.Preset, list.key}, item); err != nil {
				return err
			}
		}
	}
	for _, on := range c.On {
		var fields []string
		for _, field := range [][2]string{{"command", on.Command}, {"command-pattern", on.CommandPattern}, {"project", on.Project}} {
			if field[1] != "" {
				fields = append(fields, field[0]+": "+quote(field[1]))
			}
		}
		fields = append(fields, "presets: ["+cmp.Or(strings.Join(each(on.Presets, presetName), ", "), quote(c.Preset))+"]")
		if err := doc.append([]string{"auto-presets"}, "{"+strings.Join(fields, ", ")+"}"); err != nil {
			return err
		}
	}
	return nil
}

func presetName(n presets.Name) string { return quote(n.Name) }

func each[T any](values []T, spell func(T) string) []string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = spell(value)
	}
	return items
}

// UserFile returns the path of the user's presets file, even if it is missing or faulty.
func UserFile(dirs presets.Dirs) string {
	path := filepath.Join(dirs.Config, "presets.yml")
	if _, err := os.Stat(path); err != nil {
		return filepath.Join(dirs.Config, "presets.yaml")
	}
	return path
}
