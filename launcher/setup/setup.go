// Package setup installs guard for one user, and takes it out again. It first plans each change
// to a file, so that all can be shown before any is made.
//
// It trusts the user's environment and dotfiles, and reads nothing of a project.
package setup

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"guard/internal/hint"
	"guard/internal/userfile"
	"guard/presets"
)

// Options are what the user asked for.
type Options struct {
	Env presets.Env
	// Shell is bash, zsh or fish. With "" it is the user's own.
	Shell string
	// Hook installs the hook in Claude Code's own settings too.
	Hook bool
	// Presets are turned on for claude.
	Presets []string
}

// Step is a change to one file. Nil stands for no file.
type Step struct {
	Path     string
	What     string
	Old, New []byte
	// Quiet marks a change whose lines are not to be shown.
	Quiet bool
}

// Plan is all that setup would change.
type Plan struct {
	Dirs  presets.Dirs
	Steps []Step
	// Notes tell what was left alone or left out, and why.
	Notes []string

	opts     Options
	receipt  *receipt
	removing bool
	// importInto is the presets file, if its step brings cage's presets over.
	importInto string
}

func newPlan(opts Options) (*Plan, error) {
	dirs, err := presets.UserDirs(opts.Env)
	if err != nil {
		return nil, err
	}
	p := &Plan{Dirs: dirs, opts: opts}
	p.receipt, err = readReceipt(dirs)
	return p, err
}

// Install plans what is still missing.
func Install(opts Options) (*Plan, error) {
	p, err := newPlan(opts)
	if err != nil {
		return nil, err
	}
	path, name, err := self()
	if err != nil {
		return nil, err
	} else if err := p.addToShell(name); err != nil {
		return nil, err
	}
	text, err := p.addPresets()
	if err == nil && opts.Hook {
		err = p.addHook(path, text)
	}
	return p, err
}

// Remove plans to undo Install. A file that the user has not touched since becomes what it was.
// From any other, only guard's part is taken out.
func Remove(opts Options) (*Plan, error) {
	p, err := newPlan(opts)
	if err != nil {
		return nil, err
	}
	p.removing = true
	var errs []error
	for _, path := range p.startFiles() {
		errs = append(errs, p.undo(path, "take out the claude function and the completions", withoutBlock))
	}
	return p, errors.Join(append(errs, p.removeHook(), p.removePresets())...)
}

// change adds a step, if edit makes the file differ.
func (p *Plan) change(path, what string, edit func(old []byte) ([]byte, error)) error {
	// Two of a user's files may be one, through a symlink.
	if slices.ContainsFunc(p.Steps, func(s Step) bool { return presets.Real(s.Path) == presets.Real(path) }) {
		return nil
	}
	old, err := userfile.Read(path)
	if err != nil {
		return err
	}
	text, err := edit(old)
	if err != nil {
		return p.inFile(path, err)
	} else if !userfile.Same(old, text) {
		// To show a change to settings on one line is to show all of them, with their secrets.
		oneLine := path == p.settingsPath() && len(old) > len("{}\r\n") && !bytes.Contains(bytes.TrimSpace(old), []byte("\n"))
		p.Steps = append(p.Steps, Step{Path: path, What: what, Old: old, New: text, Quiet: oneLine || path == p.schemaPath()})
	}
	return nil
}

func (p *Plan) undo(path, what string, takeOut func(old []byte) ([]byte, error)) error {
	return p.change(path, what, func(old []byte) ([]byte, error) {
		if old == nil {
			return nil, nil
		} else if original, ok := p.receipt.original(path, old); ok {
			if old = original; old == nil {
				return nil, nil
			}
		}
		return takeOut(old)
	})
}

// Apply makes one of the plan's changes, and returns where the file's backup is, if there was a file.
func (p *Plan) Apply(step Step) (backup string, err error) {
	if step.Old != nil {
		if backup, err = p.backUp(step); err != nil {
			return "", err
		}
	}
	if err := userfile.Replace(step.Path, step.Old, step.New); err != nil {
		return "", err
	}
	p.receipt.Imported = p.receipt.Imported || step.Path == p.importInto
	p.receipt.note(step, backup, p.removing)
	return backup, p.receipt.save(p.Dirs)
}

// self returns guard's path, and its name for a shell. Both outlast an upgrade
// that moves the program and keeps a symlink on PATH, as Homebrew's does.
func self() (path, name string, err error) {
	if path, err = os.Executable(); err != nil {
		return "", "", err
	}
	if found, err := exec.LookPath("guard"); err == nil && presets.Real(found) == presets.Real(path) {
		return found, "guard", nil
	}
	return path, path, nil
}

// under returns the folder that a variable names, or else this one below home.
func (p *Plan) under(variable, fallback string) string {
	return p.opts.Env.Folder(variable, filepath.Join(p.Dirs.Home, fallback))
}

// fileError is a fault that does not name its file yet.
type fileError struct{ error }

func (p *Plan) inFile(path string, err error) error {
	if _, ok := errors.AsType[fileError](err); ok {
		return hint.Errorf("Correct it, then run `guard setup` again. Nothing was changed.", "%s: %w", p.Dirs.Short(path), err)
	}
	return err
}
