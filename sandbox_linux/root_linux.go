package linux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/presets"
)

// root is a root folder in the making. It starts as the skeleton: an empty file system that gets a
// mount point for each path, and whose own folders cover the hidden ones.
type root struct {
	skeleton int
	proc     int
	made     map[string]bool
	trees    map[mount]int
}

// skeletonAt is where the skeleton hangs until it becomes the root. No source is read from the host's /proc.
const skeletonAt = "/proc"

// newRoot makes the mounts that a host is most likely to refuse, so that the supervisor can choose another plan.
func newRoot() (*root, error) {
	r := &root{made: map[string]bool{"/": true}, trees: map[mount]int{}}
	err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	if err == nil {
		r.proc, err = newFileSystem("proc")
	}
	if err == nil {
		r.skeleton, err = newFileSystem("tmpfs", "mode", "755")
	}
	if err == nil && os.Getuid() == 0 {
		err = readOnly(r.proc) // root owns /proc/sys, even with no capability
	} else if err == nil {
		err = unix.MountSetattr(r.proc, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOEXEC})
	}
	if err == nil {
		err = unix.MoveMount(r.skeleton, "", unix.AT_FDCWD, skeletonAt, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	return r, err
}

func newFileSystem(kind string, options ...string) (int, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(context)
	for option := range slices.Chunk(options, 2) {
		if err := unix.FsconfigSetString(context, option[0], option[1]); err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(context); err != nil {
		return -1, err
	}
	return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID)
}

func readOnly(tree int) error {
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// gather makes a mount point and a detached mount for each entry that has none yet.
// It must be done before the first mount covers the skeleton's folders.
func (r *root) gather(l layout) error {
	for _, m := range l.mounts {
		if _, done := r.trees[m]; done {
			continue
		}
		if err := r.make(m.path, m.folder); err != nil {
			return fmt.Errorf("mount point %s: %w", m.path, err)
		}
		tree, err := r.source(m)
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
		r.trees[m] = tree
	}
	// A link or folder that lies in a granted one is covered by the real thing, so these may fail.
	for _, link := range l.links {
		if !r.made[link.Path] && r.make(filepath.Dir(link.Path), true) == nil {
			r.made[link.Path] = unix.Symlinkat(link.Target, r.skeleton, "."+link.Path) == nil
		}
	}
	for _, folder := range l.folders {
		if !slices.ContainsFunc(l.links, func(link presets.Link) bool { return presets.Within(folder, link.Path) }) {
			_ = r.make(folder, true)
		}
	}
	return nil
}

// enter builds the layout and makes it this process's root.
func (r *root) enter(l layout) error {
	if err := errors.Join(r.gather(l), readOnly(r.skeleton)); err != nil {
		return err
	}
	top := r.skeleton
	for _, m := range l.mounts {
		if err := attach(r.trees[m], top, m); err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
		if m.path == "/" {
			top = r.trees[m]
		}
	}
	// The old root ends up on top of the new one, and is then let go with all that is mounted in it.
	return errors.Join(unix.Fchdir(top), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH))
}

// make adds a path and its parents to the skeleton. A file has no permissions, since it may stand for a hidden one.
func (r *root) make(path string, folder bool) error {
	if r.made[path] {
		return nil
	}
	if err := r.make(filepath.Dir(path), true); err != nil {
		return err
	}
	r.made[path] = true
	return makeAt(r.skeleton, "."+path, folder)
}

func makeAt(dir int, name string, folder bool) error {
	if folder {
		return unix.Mkdirat(dir, name, 0o755)
	}
	return unix.Mknodat(dir, name, unix.S_IFREG, 0)
}

// source returns the detached mount for an entry.
func (r *root) source(m mount) (int, error) {
	const clone = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC
	switch m.kind {
	case newProc:
		return r.proc, nil
	case newTerminals:
		return newFileSystem("devpts", "ptmxmode", "666", "mode", "600")
	case newMemory:
		return newFileSystem("tmpfs")
	case hide:
		tree, err := unix.OpenTree(r.skeleton, "."+m.path, clone)
		if err != nil {
			return -1, err
		}
		return tree, readOnly(tree)
	}
	fd, err := openExact(unix.AT_FDCWD, m.source)
	if err != nil {
		return -1, err
	}
	defer unix.Close(fd)
	tree, err := unix.OpenTree(fd, "", clone|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err == nil && m.kind == bindRead {
		err = readOnly(tree)
	}
	return tree, err
}

func attach(tree, top int, m mount) error {
	target, err := openExact(top, "."+m.path)
	if errors.Is(err, unix.ENOENT) && (presets.Within(m.path, "/tmp") || presets.Within(m.path, "/dev/shm")) {
		target, err = makeInTemp(top, m.path, m.folder)
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// makeInTemp makes a mount point in a private temp folder, which covers the skeleton's.
func makeInTemp(top int, path string, folder bool) (int, error) {
	parent, err := openExact(top, "."+filepath.Dir(path))
	if errors.Is(err, unix.ENOENT) {
		parent, err = makeInTemp(top, filepath.Dir(path), true)
	}
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	if err := makeAt(parent, filepath.Base(path), folder); err != nil && !errors.Is(err, unix.EEXIST) {
		return -1, err
	}
	return openExact(parent, filepath.Base(path))
}
