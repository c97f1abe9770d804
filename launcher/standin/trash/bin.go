package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"guard/internal/hint"
	"guard/internal/statefile"
	"guard/launcher/standin/outside"
)

// bin is one trash folder.
type bin struct {
	// files holds what was trashed, and info a note of where each came from. macOS has no info.
	files, info string
	// volume is the top of the file system that the bin serves, or "" for the one in the user's home.
	volume string
}

func (b bin) prepare(host outside.Host) error {
	dirs := []string{b.files}
	if b.info != "" {
		dirs = append(dirs, b.info)
	}
	// A symlink planted there would have the supervisor move the agent's files anywhere.
	if i := slices.IndexFunc(dirs, host.Tamperable); i >= 0 {
		return hint.Errorf("Ask the user to take it out of the writable paths.", "the trash, %s, is writable from inside the sandbox", dirs[i])
	}
	if top := filepath.Dir(b.files); b.volume != "" {
		// Anyone may have made a folder or a symlink of that name on a shared volume.
		_ = os.Mkdir(top, 0o700)
		if info, err := os.Lstat(top); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			return fmt.Errorf("%s is not the user's own folder", top)
		}
	}
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// take finds a free name for the file at path, and has move put it there.
func (b bin) take(path string, move func(to string) error) error {
	lock, err := statefile.Lock(b.files)
	if err != nil {
		return err
	}
	defer lock.Close()
	base := filepath.Base(path)
	if len(base) > 200 { // room for a number and ".trashinfo"
		base = strings.ToValidUTF8(base[:200], "")
	}
	for n, name := 2, base; ; n, name = n+1, fmt.Sprintf("%s_%d", base, n) {
		to := filepath.Join(b.files, name)
		if _, err := os.Lstat(to); err == nil {
			continue
		}
		if b.info == "" {
			return move(to)
		}
		note := filepath.Join(b.info, name+".trashinfo")
		if err := b.writeNote(note, path); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := move(to); err != nil {
			return errors.Join(err, os.Remove(note))
		}
		return nil
	}
}

// writeNote claims a name: other programs that use the trash create the note first too.
func (b bin) writeNote(note, path string) error {
	f, err := os.OpenFile(note, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if b.volume != "" {
		path = strings.TrimPrefix(path[len(b.volume):], "/")
	}
	_, err = fmt.Fprintf(f, "[Trash Info]\nPath=%s\nDeletionDate=%s\n", (&url.URL{Path: path}).EscapedPath(), time.Now().Format("2006-01-02T15:04:05"))
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(note) // half a note would show as a damaged entry
	}
	return err
}
