package setup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/userfile"
	"guard/presets"
	"guard/presets/edit"
)

const schemaName = "presets.schema.json"

const header = `# yaml-language-server: $schema=` + schemaName + `
# guard's presets. "guard allow" adds to this file, and "guard presets" lists them all.
version: 1
presets:
`

const starter = header + `  claude:                     # adds to the built-in preset, which is on for Claude Code
    bypass-permissions: true  # no prompts under guard; the plain claude still asks
    # read: [~/notes]
    # ports: [5432]           # a service on this machine
    # hosts: [api.example.com]
`

// Offers are the presets that a new user is asked about.
var Offers = [...]string{"github", "git-push"}

func (p *Plan) schemaPath() string { return filepath.Join(p.Dirs.Config, schemaName) }

// addPresets plans the presets file and its schema, and returns the file's text.
func (p *Plan) addPresets() (text []byte, err error) {
	library, err := presets.Open(p.Dirs, "")
	if err != nil {
		return nil, err
	}
	changes := p.importCage(library)
	for _, name := range p.opts.Presets {
		if _, err := library.Parts(presets.Name{Name: name}); err != nil {
			return nil, err
		} else if !slices.ContainsFunc(library.Uses(name), func(on presets.AutoPreset) bool {
			return on.Project == "" && (on.Command == "claude" || on.Command+on.CommandPattern == "")
		}) {
			changes = append(changes, edit.Change{Preset: name, On: []presets.AutoPreset{{Command: "claude"}}})
		}
	}
	what := "add to your presets"
	if !exists(library.Path) {
		what = "start your presets; Claude Code's prompts are off under guard only"
	}
	err = p.change(library.Path, what, func(old []byte) ([]byte, error) {
		if text = old; old == nil {
			text = []byte(starter)
		}
		if len(changes) > 0 {
			text, err = edit.Add(library.Path, text, changes...)
		}
		return text, err
	})
	return text, errors.Join(err, p.change(p.schemaPath(), "let your editor complete and check presets", func([]byte) ([]byte, error) {
		return []byte(presets.Schema), nil
	}))
}

func (p *Plan) removePresets() error {
	path := edit.UserFile(p.Dirs)
	p.receipt.Imported = false
	return errors.Join(
		p.undo(path, "take out what setup wrote", func(old []byte) ([]byte, error) {
			p.Notes = append(p.Notes, p.Dirs.Short(path)+" holds presets of your own, so it stays.")
			return old, nil
		}),
		p.change(p.schemaPath(), "take out the schema", func([]byte) ([]byte, error) { return nil, nil }))
}

// Draft writes a copy of the presets file, or the start of one, where no sandbox can change it, in a folder of its own.
func Draft(dirs presets.Dirs, text []byte) (string, error) {
	dir, err := newFolder(dirs, "drafts")
	if err != nil {
		return "", err
	} else if text == nil {
		text = []byte(header)
	}
	path := filepath.Join(dir, "presets.yaml")
	return path, errors.Join(userfile.Replace(path, nil, text), os.WriteFile(filepath.Join(dir, schemaName), []byte(presets.Schema), 0o600))
}
