package launcher

import (
	"os"

	"guard/launcher/run"
)

// longestTemp leaves room in a socket's address for the 45 bytes that Chromium adds.
const longestTemp = 58

// pointAtTemp sets the variables that name the project's own temp folder.
func pointAtTemp(r *run.Run) {
	temp := r.Policy.Dirs.Temp()
	if r.Box.Host().PrivateTemp {
		temp = "/tmp"
	} else if short := "/tmp/guard-" + r.ID; len(temp) > longestTemp && os.Symlink(temp, short) == nil {
		temp = short
		r.Defer(func() error {
			_ = os.Remove(short) // the sandbox may have done so
			return nil
		})
	}
	r.Env["TMPDIR"], r.Env["TMPPREFIX"], r.Env["TMUX_TMPDIR"] = temp, temp+"/zsh", temp
}
