// Package statefile keeps guard's own small files: it locks their folder, and replaces each in one step.
// It trusts the paths, which no sandbox can write. It never syncs, since a launch cannot wait for the disk.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"syscall"
)

// formatVersion is the "v" of each file that Store writes.
const formatVersion = 1

// ErrDamaged is what a power cut can make of a file.
var ErrDamaged = errors.New("it is damaged")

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
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Load reads what Store wrote into value. A missing file leaves it as it is.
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
		return fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	return nil
}

// Store writes a value as JSON, with the format's version.
func Store[T any](path string, value *T) error {
	data, err := json.Marshal(stored[T]{formatVersion, value})
	if err != nil {
		return err
	}
	return Write(path, data)
}

// Write replaces a file with data.
func Write(path string, data []byte) error {
	return Fill(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Fill replaces a file with what fill writes. The draft lies beside it, and its name begins with the file's.
func Fill(path string, fill func(io.Writer) error) error {
	draft := fmt.Sprintf("%s.%x.new", path, rand.Uint64())
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
