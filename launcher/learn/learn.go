// Package learn watches what a confined tool is refused, and proposes the smallest preset that would allow it.
// What the tool names is only a claim, so a proposal is for the user to read, and secrets are set apart.
package learn

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/sandbox"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/edit"
)

// maxPaths bounds what a tool can make the supervisor remember.
const maxPaths = 10_000

// Watcher collects the refusals of one run.
type Watcher struct {
	run *run.Run

	mu    sync.Mutex
	paths map[string]sandbox.Use
}

// Start joins a run.
func (w *Watcher) Start(r *run.Run) error {
	if !r.Box.Host().Observes {
		return hint.Errorf("Run the tool with `guard run`, and pass the paths that its errors name to `guard allow`.",
			"this host cannot show guard which paths a program tries")
	}
	for _, dir := range r.Policy.Dirs.Commons() {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	w.run, w.paths, r.Observe = r, map[string]sandbox.Use{}, w.observe
	return nil
}

func (w *Watcher) observe(path string, use sandbox.Use) {
	if w.run.Policy.Access(path) >= needs(use) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.paths) < maxPaths {
		w.paths[path] = max(w.paths[path], use)
	}
}

func needs(use sandbox.Use) presets.Access {
	if use >= sandbox.Write {
		return presets.Write
	}
	return presets.Read
}

// Proposal is a preset, and what was left out of it.
type Proposal struct {
	presets.Preset
	// Withheld are the things that the tool tried and that would give too much away, each with the reason.
	Withheld []string
}

// safe withholds a grant that has a risk.
func (p *Proposal) safe(grant, risk string) bool {
	if line := grant + ": " + risk; risk != "" && !slices.Contains(p.Withheld, line) {
		p.Withheld = append(p.Withheld, line)
	}
	return risk == ""
}

// Propose is for after the run.
func (w *Watcher) Propose() Proposal {
	w.mu.Lock()
	defer w.mu.Unlock()
	var p Proposal
	p.proposePaths(w.run, w.paths)
	allows := map[string]bool{}
	for entry, err := range journal.Newest(w.run.Policy.Dirs.ProjectState) {
		if err != nil || entry.Time.Before(w.run.Began) {
			break
		} else if entry.Run == w.run.ID && entry.Source != "hook" { // the sandbox writes the hook's entries
			allows[entry.Next] = true
		}
	}
	for _, line := range slices.Sorted(maps.Keys(allows)) {
		p.proposeNetwork(w.run, line)
	}
	return p
}

// proposeNetwork takes up the `guard allow` line of a refusal.
func (p *Proposal) proposeNetwork(r *run.Run, line string) {
	flag, word, _ := strings.Cut(strings.TrimPrefix(line, "guard allow "), " ")
	value := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(word, "'"), "'"), `'\''`, "'")
	var port presets.Port
	switch {
	case hint.Word(value) != word: // it is more than one word
	case flag == "--host" && p.safe(value, edit.HostRisk(value)):
		p.Hosts = append(p.Hosts, value)
	case flag == "--read-host":
		p.ReadHosts = append(p.ReadHosts, value)
	case flag == "--port" && port.Set(value) == nil && p.safe("port "+value, edit.PortRisk(port)):
		p.Ports = append(p.Ports, port)
	case flag == "--socket" && filepath.IsAbs(value) && p.safe(value, edit.SocketRisk(r.UserEnv, value)):
		p.Sockets = append(p.Sockets, edit.Spell(r.Policy.Dirs, value))
	}
}
