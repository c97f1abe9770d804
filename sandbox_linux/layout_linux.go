package linux

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/presets"
)

// devices are the ones that any program may use.
func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}

// place is an entry of the policy's tree that exists.
type place struct {
	presets.PathRule
	folder bool
}

func places(p *presets.Policy) []place {
	var all []place
	for _, entry := range p.Tree() {
		info, err := os.Lstat(entry.Path)
		if err != nil || info.Mode()&fs.ModeSymlink != 0 {
			continue
		}
		// What the file's own mode withholds needs no cover, unless the sandbox could change that mode or move it.
		if entry.Access == presets.None && !p.Writable(filepath.Dir(entry.Path)) {
			if need := map[bool]uint32{true: unix.X_OK, false: unix.R_OK}[info.IsDir()]; unix.Access(entry.Path, need) != nil {
				continue
			}
		}
		all = append(all, place{entry, info.IsDir()})
	}
	return all
}

func rightsFor(access presets.Access) rights {
	if access == presets.Write {
		return mayWrite
	}
	return mayRead
}

// privateLayout is for a root folder of the sandbox's own, in which only the granted paths exist.
func privateLayout(p *presets.Policy) layout {
	l := layout{
		// Listing is harmless there, and programs such as Bun list the project's parents.
		rules: []rule{{"/", mayList}, {"/tmp", mayWrite}, {"/dev", mayWrite}},
		mounts: []mount{
			{"/tmp", p.Dirs.Temp(), bindWrite, true},
			{"/proc", "", newProc, true}, {"/dev", "", hide, true}, {"/dev/pts", "", newTerminals, true}, {"/dev/shm", "", newMemory, true},
		},
		folders: p.Dirs.Commons(),
		links: append(slices.Clone(p.Links), presets.Link{Path: "/dev/ptmx", Target: "pts/ptmx"}, presets.Link{Path: "/dev/fd", Target: "/proc/self/fd"},
			presets.Link{Path: "/dev/stdin", Target: "fd/0"}, presets.Link{Path: "/dev/stdout", Target: "fd/1"}, presets.Link{Path: "/dev/stderr", Target: "fd/2"}),
	}
	l.rules = append(l.rules, rule{"/proc", mayWrite}) // the mount is read-only for root, who owns /proc/sys
	for _, device := range devices() {
		if unix.Access(device, unix.F_OK) == nil {
			l.mounts = append(l.mounts, mount{device, device, bindRead, false}) // read-only stops chmod, not writes to a device
		}
	}
	for fd := range 3 { // so that ttyname finds the user's terminal
		if name, _ := os.Readlink("/proc/self/fd/" + string(rune('0'+fd))); strings.HasPrefix(name, "/dev/pts/") && unix.Access(name, unix.F_OK) == nil {
			l.mounts = append(l.mounts, mount{"/dev/console", name, bindRead, false})
			break
		}
	}

	for _, at := range places(p) {
		if at.Limit {
			l.pinParents(p, at.Path)
		} else {
			l.rules = append(l.rules, rule{at.Path, rightsFor(at.Access)})
		}
		l.put(mount{at.Path, at.Path, [...]mountKind{presets.None: hide, presets.Read: bindRead, presets.Write: bindWrite}[at.Access], at.folder})
	}
	for _, socket := range p.Sockets {
		if info, err := os.Lstat(socket.Value); err == nil && info.Mode()&fs.ModeSocket != 0 {
			l.rules = append(l.rules, rule{socket.Value, mayConnect})
			if !p.Readable(socket.Value) || p.IsTemp(socket.Value) {
				l.put(mount{socket.Value, socket.Value, bindRead, false})
			}
		}
	}
	l.coverHomeInTemp(p)
	slices.SortStableFunc(l.mounts, func(a, b mount) int { return cmp.Compare(a.path, b.path) })
	return l
}

// put adds a mount. A grant of the host's /tmp or /dev takes the place of the private one; /proc stays private.
func (l *layout) put(m mount) {
	if presets.Within(m.path, "/proc") {
		return
	}
	l.mounts = append(slices.DeleteFunc(l.mounts, func(old mount) bool { return old.path == m.path }), m)
}

// pinParents binds each writable parent of a limit on itself. A mount point cannot be renamed, so nothing can move the limit aside.
func (l *layout) pinParents(p *presets.Policy, path string) {
	for dir := filepath.Dir(path); dir != "/" && p.Writable(dir) && !p.IsTemp(dir); dir = filepath.Dir(dir) {
		l.put(mount{dir, dir, bindWrite, true})
	}
}

// coverHomeInTemp keeps a home below /tmp from looking writable.
func (l *layout) coverHomeInTemp(p *presets.Policy) {
	if home := p.Dirs.Home; home != "/tmp" && presets.Within(home, "/tmp") && !p.Readable(home) {
		l.put(mount{home, "", hide, true})
	}
}

// sharedLayout is for Landlock alone, on the host's own root folder.
func sharedLayout(p *presets.Policy) layout {
	l := layout{rules: []rule{{"/proc", mayRead}, {"/dev/ptmx", mayWrite}}}
	for _, device := range devices() {
		l.rules = append(l.rules, rule{device, mayWrite})
	}
	all := places(p)
	for _, temp := range p.Temp {
		if safeToShare(p, temp) {
			l.rules = append(l.rules, rule{temp, mayWrite})
		}
	}
	for _, at := range all {
		if at.Access != presets.None {
			l.carve(p, all, at.Path, at.Access)
		}
	}
	return l
}

// carve grants a path. Landlock cannot deny inside a grant, so round a limit it grants the siblings instead.
// That would stop new files beside the limit, so in the project it is done only to hide: the seal watches the rest.
func (l *layout) carve(p *presets.Policy, all []place, path string, access presets.Access) {
	inProject := func(path string) bool {
		return presets.Within(path, p.Project) || p.Repo.CommonDir != "" && presets.Within(path, p.Repo.CommonDir)
	}
	lowest := access
	for _, at := range all {
		if at.Path != path && presets.Within(at.Path, path) && (at.Access == presets.None || !inProject(at.Path)) {
			lowest = min(lowest, at.Access)
		}
	}
	if lowest != presets.None {
		l.rules = append(l.rules, rule{path, rightsFor(lowest)})
	} else {
		l.rules = append(l.rules, rule{path, mayList})
	}
	if lowest == access {
		return
	}
	entries, _ := os.ReadDir(path) // what cannot be listed is not granted
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if entry.Type()&fs.ModeSymlink == 0 && !slices.ContainsFunc(all, func(at place) bool { return at.Path == child }) {
			l.carve(p, all, child, access)
		}
	}
}

// safeToShare reports whether the host's own temp folder holds neither a credential nor anything that the policy withholds.
func safeToShare(p *presets.Policy, temp string) bool {
	for _, own := range []string{p.Dirs.Home, p.Dirs.Config, p.Dirs.State, p.Dirs.Cache} {
		if presets.Within(own, temp) {
			return false
		}
	}
	dir, err := os.Open(temp)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool {
		// Kerberos tickets, grid proxies and tokens, and X11 cookies.
		credential := slices.ContainsFunc([]string{"krb5cc", "x509up_", "bt_u", "xauth"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		return credential && unix.Access(filepath.Join(temp, name), unix.R_OK) == nil
	})
}

// writable reports whether the rules let the sandbox change what is at path.
func (l *layout) writable(path string) bool {
	return !slices.Contains(devices(), path) && path != "/dev/ptmx" &&
		slices.ContainsFunc(l.rules, func(r rule) bool { return r.rights == mayWrite && presets.Within(path, r.path) })
}
