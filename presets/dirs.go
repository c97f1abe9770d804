package presets

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"guard/internal/hint"
)

// Dirs are the user's home and guard's own folders, with symlinks resolved.
type Dirs struct {
	Home   string
	Config string // presets and wrappers
	State  string // hidden from every sandbox, but for the folders that a run is given
	Cache  string // likewise

	// ProjectState holds one project's journal, snapshots and held requests.
	ProjectState string
	// ProjectCache is writable from inside, so nothing in it is trusted. It is $GUARD_CACHE in presets.
	ProjectCache string
}

// UserDirs finds guard's folders from the environment. It creates none of them.
func UserDirs(env Env) (Dirs, error) {
	l := linker{}
	return userDirs(env, func(path string) string { return l.follow(path).path })
}

func userDirs(env Env, resolve func(path string) string) (Dirs, error) {
	home := env["HOME"]
	if !filepath.IsAbs(home) {
		return Dirs{}, hint.Errorf("Set HOME to your home folder.", "HOME is %q, which is not an absolute path", home)
	}
	xdg := func(name, fallback string) string { return resolve(env.Folder(name, home+"/"+fallback) + "/guard") }
	return Dirs{
		Home:   resolve(home),
		Config: xdg("XDG_CONFIG_HOME", ".config"),
		State:  xdg("XDG_STATE_HOME", ".local/state"),
		Cache:  xdg("XDG_CACHE_HOME", ".cache"),
	}, nil
}

// For fills in the folders of the project at the given resolved path.
func (d Dirs) For(project string) Dirs {
	// Short and plain, because the temp folder's path must leave room for socket names.
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return -1
	}, strings.ToLower(filepath.Base(project)))
	sum := sha256.Sum256([]byte(project))
	key := name[:min(len(name), 10)] + "_" + hex.EncodeToString(sum[:8])
	d.ProjectState = filepath.Join(d.State, "projects", key)
	d.ProjectCache = filepath.Join(d.Cache, key)
	return d
}

// NearestProject returns the closest folder, from a resolved one upwards, that guard has run in, or "".
// Home and what is above it do not count, though the hook may have kept a journal there.
func (d Dirs) NearestProject(dir string) string {
	return d.nearest(dir, func(project Dirs) string { return project.ProjectState })
}

// RunMark is a folder that exists once a sandbox has had the project. The hook alone does not make it.
func (d Dirs) RunMark() string { return d.ProjectState + "/ran" }

func (d Dirs) nearest(dir string, mark func(Dirs) string) string {
	for ; !Within(d.Home, dir); dir = filepath.Dir(dir) {
		if linker(nil).exists(mark(d.For(dir))) {
			return dir
		}
	}
	return ""
}

// Temp is the project's private temp folder. It lies beside the cache, so that emptying that leaves it in place.
func (d Dirs) Temp() string { return d.ProjectCache + TempSuffix }

// TempSuffix makes the name of a temp folder from that of a project's cache.
const TempSuffix = ".tmp"

// Runs holds a folder for each run that has not been cleaned up.
func (d Dirs) Runs() string { return filepath.Join(d.State, "runs") }

// Commons are the folders in which each tool makes one of its own. If they seem to be missing,
// a refusal names them instead of the folder that the tool needs.
func (d Dirs) Commons() []string {
	return []string{d.Home + "/.config", d.Home + "/.cache", d.Home + "/.local/share", d.Home + "/.local/state"}
}

// Short writes a path below home with a ~.
func (d Dirs) Short(path string) string {
	if d.Home != "/" && Within(path, d.Home) {
		return "~" + path[len(d.Home):]
	}
	return path
}
