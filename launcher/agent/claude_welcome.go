package agent

import (
	"os"
	"path/filepath"
	"slices"

	"guard/internal/tree"
	"guard/launcher/run"
)

// A user who has run Claude Code only under guard would meet its welcome in each new project. So one
// file remembers that it is done, and the theme. Nothing else that a sandbox wrote passes between projects.
const welcomeDone = "hasCompletedOnboarding"

func (a *claude) welcomeFile() string {
	return filepath.Join(a.policy.Dirs.State, "claude-welcome.json")
}

func (a *claude) recallWelcome() {
	if a.state[welcomeDone] == true {
		return
	}
	if last := peek(a.welcomeFile()); len(last) > 0 {
		if a.state[welcomeDone] = true; a.settings["theme"] == nil && last["theme"] != nil {
			a.settings["theme"] = last["theme"]
		}
		return
	}
	a.welcomes = true
}

func (a *claude) rememberWelcome(r *run.Run, own *folder) {
	r.Defer(func() error {
		state, _ := load(own.OpenFile, ".claude.json") // a damaged copy tells nothing
		if state[welcomeDone] != true {
			return nil
		}
		last := document{"v": 1}
		settings, _ := load(own.OpenFile, "settings.json")
		if theme := tree.Get[string](settings, "theme"); slices.Contains([]string{
			"auto", "dark", "light", "dark-daltonized", "light-daltonized", "dark-ansi", "light-ansi"}, theme) {
			last["theme"] = theme
		}
		data, err := encode(a.welcomeFile(), last)
		if err != nil {
			return err
		}
		return os.WriteFile(a.welcomeFile(), data, 0o600)
	})
}
