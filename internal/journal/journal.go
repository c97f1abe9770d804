// Package journal records what guard refused, saved and held in one project.
// The file lies outside every sandbox, and holds one JSON object a line.
package journal

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"guard/internal/hint"
)

// FormatVersion is the "v" of each line that this release writes.
const FormatVersion = 1

// Kind says what happened.
type Kind string

// The kinds of entry.
const (
	Refused Kind = "refused"
	Asked   Kind = "asked"
	Saved   Kind = "saved"
	Held    Kind = "held"
	Ran     Kind = "ran" // by the supervisor, for the agent
)

// Entry is one event. Its text may come from the agent, so escape it before showing it.
type Entry struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Run     string    `json:"run,omitempty"`
	Kind    Kind      `json:"kind"`
	// Source is the part of guard that acted: hook, proxy, sandbox, seal and so on.
	Source  string `json:"source"`
	Rule    string `json:"rule,omitempty"`
	Subject string `json:"subject"`
	Reason  string `json:"reason,omitempty"`
	// Next is the command that would allow, approve or undo it.
	Next string `json:"next,omitempty"`
}

// maxField bounds each text, and so each line.
const maxField = 2000

// Path is the journal in a project's state folder.
func Path(projectState string) string { return filepath.Join(projectState, "journal.jsonl") }

// Append adds an entry, with redact applied to its texts. It is one write, so runs do not interleave.
func Append(projectState string, e Entry, redact func(string) string) error {
	e.Version, e.Time = FormatVersion, time.Now().UTC()
	for _, field := range []*string{&e.Rule, &e.Subject, &e.Reason, &e.Next} {
		*field = hint.Cut(redact(*field), maxField)
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(projectState, 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(Path(projectState), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Close())
}
