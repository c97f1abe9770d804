package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"guard/internal/hint"
	"guard/internal/userfile"
	"guard/presets"
)

const receiptVersion = 1

// receipt is what setup has done, so that it can be undone exactly.
type receipt struct {
	Version int                `json:"version"`
	Files   map[string]written `json:"files"`
	// Denied are the entries that setup put in the deny list of each settings file.
	Denied map[string][]string `json:"denied"`
	// Imported is set once cage's presets were, so that one which the user deletes stays deleted.
	Imported bool `json:"imported"`
}

// written is a file as setup left it.
type written struct {
	Sum string `json:"sha256"`
	// Backup is the file before, or "" if there was none.
	Backup string `json:"backup"`
}

func receiptPath(dirs presets.Dirs) string { return filepath.Join(dirs.State, "setup.json") }

func readReceipt(dirs presets.Dirs) (*receipt, error) {
	r := &receipt{Version: receiptVersion, Files: map[string]written{}, Denied: map[string][]string{}}
	data, err := userfile.Read(receiptPath(dirs))
	if data == nil {
		return r, err
	} else if err = json.Unmarshal(data, r); err != nil || r.Version > receiptVersion || r.Files == nil || r.Denied == nil {
		return nil, hint.Errorf("Delete it, then run the command again.", "%s is damaged, or from a newer guard", receiptPath(dirs))
	}
	return r, nil
}

func (r *receipt) save(dirs presets.Dirs) error {
	return userfile.Edit(receiptPath(dirs), func([]byte) ([]byte, error) { return json.MarshalIndent(r, "", "  ") })
}

func sum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func (r *receipt) note(step Step, backup string, removing bool) {
	if removing {
		delete(r.Files, step.Path)
		delete(r.Denied, step.Path)
		return
	}
	switch earlier, again := r.Files[step.Path]; {
	case !again || step.Old == nil:
		r.Files[step.Path] = written{sum(step.New), backup}
	case earlier.Sum == sum(step.Old):
		r.Files[step.Path] = written{sum(step.New), earlier.Backup}
	default: // the user's changes and guard's are mixed, so no backup is the file without guard's
		r.Files[step.Path] = written{}
	}
}

// original returns what a file was before setup, if it is still as setup left it.
func (r *receipt) original(path string, now []byte) (text []byte, ok bool) {
	file := r.Files[path]
	if file.Sum != sum(now) || file.Backup == "" {
		return nil, file.Sum == sum(now)
	}
	text, err := os.ReadFile(file.Backup)
	return text, err == nil
}

// backUp keeps a copy where no sandbox can read it: a shell's start-up file often holds secrets.
func (p *Plan) backUp(step Step) (string, error) {
	dir, err := newFolder(p.Dirs, "backups") // one for each, since two files may have one name
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(step.Path))
	return path, userfile.Replace(path, nil, step.Old)
}

func newFolder(dirs presets.Dirs, kind string) (string, error) {
	parent := filepath.Join(dirs.State, kind)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, time.Now().Format("2006-01-02-"))
}
