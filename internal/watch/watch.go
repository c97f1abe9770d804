// Package watch tells when files and folders change, and uses no CPU until they do.
// Events are hints about where to look: they can be lost, and say nothing of who made the change.
package watch

import "time"

// Gather is how long events may be left to pile up after a Read, so that a busy program does not wake the reader for each.
const Gather = 5 * time.Millisecond

// Event is a change to a watched file, or to the names in a watched folder.
type Event struct {
	// Path is what was watched. It is empty if events were lost.
	Path string
	// Name is the name in the folder, if the system tells.
	Name  string
	IsDir bool
}

// Len is the number of watches.
func (w *Watcher) Len() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.paths)
}
