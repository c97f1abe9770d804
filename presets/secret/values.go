package secret

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	minFound = 12 // a shorter value in a .env file is too likely to be a word
	minAdded = 8  // a shorter value is never looked for, even if a caller vouches for it

	// reloadAfter is how long a set relies on what it last read from the .env files.
	reloadAfter = 2 * time.Second
)

// Values is a set of secret values. The zero value and nil know the well-known
// key formats only. It is safe for concurrent use, and never drops a value.
type Values struct {
	project string

	mu      sync.Mutex
	top     string // of the work tree, or else the project
	known   []*value
	loaded  time.Time
	files   []string // the .env files
	wide    bool     // whether all folders are to be searched, once
	walked  bool
	tracked tracked
}

type value struct {
	name, text string
	secret     func() bool
}

// New returns the well-known formats plus the secrets in the project's .env
// files: values that are passwords or have a secret's name, are at least 12
// characters long, and appear in no tracked file. It reads nothing until asked.
// The path must be clean and absolute.
func New(project string) *Values {
	return &Values{project: project, tracked: tracked{project: project}}
}

// Pin fixes the present state of the project as the one that counts: a value
// stays secret if its .env file goes, or if it is copied into a tracked file.
// Call it before the agent starts and before any other use of the set.
// A project with no .env file costs it a few folder listings.
func (v *Values) Pin() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.readEnvFiles(nearFolders)
	v.tracked.pin(len(v.known) > 0)
	v.wide = true // a set that lives as long as the run can afford it
}

// Widen has the set look for .env files all over the project, and not only near its root.
func (v *Values) Widen() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.wide = true
}

// Add makes text a secret called name, unless it has fewer than 8 characters.
func (v *Values) Add(name, text string) {
	if len(text) < minAdded {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.known = append(v.known, &value{name, text, func() bool { return true }})
}

// Find reports whether text holds a secret, plainly or in percent, base64 or
// hex encoding. The name is safe to show: "STRIPE_KEY from .env", "a GitHub token".
func (v *Values) Find(text string) (name string, found bool) {
	spans := v.spans(text)
	if len(spans) == 0 {
		return "", false
	}
	return spans[0].name, true
}

// Redact returns text with "[secret]" in place of all that Find would report.
func (v *Values) Redact(text string) string {
	spans := v.spans(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString("[secret]")
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}

func (v *Values) spans(text string) []span {
	if len(text) < minAdded {
		return nil
	}
	known := v.current()
	return search(text, 0, false, func(text string, glued bool) []span {
		var found []span
		if len(known) > 0 {
			folded := fold(text)
			for _, k := range known {
				found = k.find(found, folded)
			}
		}
		return findFormats(found, text, glued)
	})
}

// fold evens out what changes on the way to a server, and keeps every offset: the
// case of a host or header name, and the + that a query has for a space.
func fold(text string) string {
	out := []byte(text)
	for i, c := range out {
		if c >= 'A' && c <= 'Z' {
			out[i] = c | 0x20
		} else if c == '+' {
			out[i] = ' '
		}
	}
	return string(out)
}

func (k *value) find(found []span, folded string) []span {
	for at := range occurrences(folded, fold(k.text)) {
		if !k.secret() {
			break
		}
		found = append(found, span{at, at + len(k.text), k.name})
	}
	return found
}

// current returns the values to look for, reading the .env files if that is due.
func (v *Values) current() []*value {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if walk := v.wide && !v.walked; v.project != "" && (walk || time.Since(v.loaded) > reloadAfter) {
		budget := nearFolders
		if walk {
			budget, v.walked = allFolders, true
		}
		v.readEnvFiles(budget)
		v.loaded = time.Now()
	}
	return v.known
}

// readEnvFiles searches so many folders for more files, and reads all that are known.
func (v *Values) readEnvFiles(budget int) {
	if v.top == "" {
		if v.top = workTreeOf(v.project); v.top == "" || isHome(v.top) { // dotfiles are no part of a project
			v.top = v.project
		}
	}
	v.files = append(v.files, findEnvFiles(v.top, v.project, budget)...)
	slices.Sort(v.files)
	v.files = slices.Compact(v.files)
	v.files = v.files[:min(len(v.files), maxEnvFiles)]
	for _, file := range v.files {
		shown, _ := filepath.Rel(v.project, file)
		for name, text := range envSecrets(readLinked(v.top, file, maxEnvSize)) {
			if len(v.known) < maxValues && !slices.ContainsFunc(v.known, func(k *value) bool { return k.text == text }) {
				secret := sync.OnceValue(func() bool { return !v.tracked.holds(text) })
				v.known = append(v.known, &value{name + " from " + shown, text, secret})
			}
		}
	}
}
