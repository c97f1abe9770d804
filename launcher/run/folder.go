package run

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"guard/presets"
)

// Folder is a run's place on disk. Its supervisor holds a lock on it, so one that is not locked was left by a crash.
type Folder struct {
	ID string
	// Private is hidden from the sandbox. It is for what a clean-up after a crash needs.
	Private string
	// Dir lies in Private, and the sandbox can read it.
	Dir  string
	lock *os.File
}

func folderAt(dirs presets.Dirs, id string) Folder {
	private := filepath.Join(dirs.Runs(), id)
	return Folder{ID: id, Private: private, Dir: filepath.Join(private, "in")}
}

// NewFolder makes and locks a run's folder.
func NewFolder(dirs presets.Dirs) (Folder, error) {
	if err := os.MkdirAll(dirs.Runs(), 0o700); err != nil {
		return Folder{}, err
	}
	for {
		f := folderAt(dirs, fmt.Sprintf("%08x", rand.Uint32()))
		if err := os.Mkdir(f.Private, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return Folder{}, err
		}
		// Until it is locked, another guard may take the folder for an abandoned one and remove it.
		err := f.acquire()
		if err == nil {
			if err = os.Mkdir(f.Dir, 0o700); err != nil {
				err = errors.Join(err, f.Release())
			}
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EWOULDBLOCK) {
			return f, err
		}
	}
}

// Folders returns the folder of every run that has not been cleaned up. It locks none of them.
func Folders(dirs presets.Dirs) []Folder {
	entries, _ := os.ReadDir(dirs.Runs()) // there may have been no run yet
	folders := make([]Folder, len(entries))
	for i, entry := range entries {
		folders[i] = folderAt(dirs, entry.Name())
	}
	return folders
}

// Abandoned locks and returns the folders whose supervisor is gone.
func Abandoned(dirs presets.Dirs) []Folder {
	var folders []Folder
	for _, f := range Folders(dirs) {
		if f.acquire() == nil {
			folders = append(folders, f)
		}
	}
	return folders
}

func (f *Folder) acquire() (err error) {
	if f.lock, err = os.Open(f.Private); err != nil {
		return err
	}
	if err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return errors.Join(err, f.lock.Close())
	}
	return nil
}

// Release unlocks the folder, so that a later guard command tries its clean-up again.
func (f *Folder) Release() error { return f.lock.Close() }

// Remove deletes the folder.
func (f *Folder) Remove() error { return errors.Join(os.RemoveAll(f.Private), f.Release()) }
