package presets

import "path/filepath"

// grantToolchains makes the folders on PATH readable.
func (r *resolver) grantToolchains() {
	for _, dir := range filepath.SplitList(r.userEnv["PATH"]) {
		if filepath.IsAbs(dir) && !Within(r.Dirs.Home, r.linker.follow(dir).path) {
			r.grantPath(Path{Path: dir}, Read, "PATH")
		}
	}
}
