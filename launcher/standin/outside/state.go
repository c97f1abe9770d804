package outside

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// formatVersion is the "v" of each state file that this release writes.
const formatVersion = 1

type stored[T any] struct {
	Version int `json:"v"`
	Data    *T  `json:"data"`
}

// Lock makes a folder if it is missing, and waits until no other guard is using it. Close the file to unlock.
func Lock(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			f, err = os.Open(dir)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Load reads a state file into value. A missing file leaves it as it is.
func Load[T any](path string, value *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	file := stored[T]{Data: value}
	if err := json.Unmarshal(data, &file); file.Version > formatVersion {
		return fmt.Errorf("%s was written by a newer guard", path)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Store replaces a state file in one step. The caller holds the lock on its folder.
func Store[T any](path string, value *T) error {
	data, err := json.Marshal(stored[T]{formatVersion, value})
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
