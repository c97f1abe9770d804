package launcher

import (
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"guard/launcher/run"
	"guard/presets"
)

// longestTemp leaves room in a socket's address for the 45 bytes that Chromium adds.
const longestTemp = 58

// shortTemp is a symlink to the temp folder, made where that folder's own name is too long.
func shortTemp(f run.Folder) string { return "/tmp/guard-" + f.ID }

// pointAtTemp sets the variables that name the project's own temp folder.
func pointAtTemp(r *run.Run) {
	temp := r.Policy.Dirs.Temp()
	if r.Box.Host().PrivateTemp && !slices.ContainsFunc(r.Policy.Paths, func(rule presets.PathRule) bool { return rule.Path == "/tmp" }) {
		temp = "/tmp"
		r.Briefing = append(r.Briefing, "/tmp is this project's own. The user finds its files in "+r.Policy.Dirs.Temp()+".")
		if term.IsTerminal(int(os.Stderr.Fd())) {
			r.Defer(func() error {
				pointAtLeftovers(r)
				return nil
			})
		}
	} else if short := shortTemp(r.Folder); len(temp) > longestTemp && os.Symlink(temp, short) == nil {
		temp = short
		r.Defer(func() error {
			_ = os.Remove(short) // the sandbox may have done so
			return nil
		})
	}
	r.Env["TMPDIR"], r.Env["TMPPREFIX"], r.Env["TMUX_TMPDIR"] = temp, temp+"/zsh", temp
}

// pointAtLeftovers is for a user who would look in the real /tmp for a file that the run wrote there.
// Tools leave folders and hidden files of their own, so those do not count.
func pointAtLeftovers(r *run.Run) {
	const tick = 20 * time.Millisecond // a file's time can lag the clock by this
	entries, _ := os.ReadDir(r.Policy.Dirs.Temp())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && info.ModTime().After(r.Began.Add(-tick)) {
			r.SayAtExit("what the run wrote to /tmp is in %s", r.Policy.Dirs.Short(r.Policy.Dirs.Temp()))
			return
		}
	}
}
