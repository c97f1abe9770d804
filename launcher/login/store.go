package login

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"guard/presets"
)

// Store is where the plain agent keeps its credentials.
type Store interface {
	// Read returns fs.ErrNotExist if there are none.
	Read() ([]byte, error)
	// Write replaces them whole, or changes nothing.
	Write([]byte) error
}

type fileStore string

func (f fileStore) Read() ([]byte, error) { return os.ReadFile(string(f)) }

func (f fileStore) Write(data []byte) error {
	path := presets.Real(string(f))
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".guard-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// Claude Code's locks are folders, which their holder keeps touching.
const (
	touchEvery = 2 * time.Second
	staleAfter = time.Minute
	retryEvery = 50 * time.Millisecond
)

// lock takes each lock in turn, waiting for other runs and for plain `claude`.
func lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	var held []string
	done := make(chan struct{})
	unlock = func() {
		close(done)
		for _, path := range held {
			_ = os.Remove(path) // one that stays goes stale
		}
	}
	for _, path := range paths {
		if err := take(ctx, path); errors.Is(err, fs.ErrPermission) && len(held) > 0 {
			continue // Claude Code does without its older lock too
		} else if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, path)
		go keepFresh(path, done)
	}
	return unlock, nil
}

func take(ctx context.Context, path string) error {
	for {
		if err := os.Mkdir(path, 0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > staleAfter && os.Remove(path) == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("another program holds %s", path)
		case <-time.After(retryEvery):
		}
	}
}

func keepFresh(path string, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case now := <-time.After(touchEvery):
			_ = os.Chtimes(path, now, now)
		}
	}
}
