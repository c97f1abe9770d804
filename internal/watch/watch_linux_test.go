package watch

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestCloseLaterLeaksNothing(t *testing.T) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		t.Fatal(err)
	}
	other := os.NewFile(uintptr(pipe[0]), "pipe")
	defer other.Close()
	closeLater(pipe[1])
	if err := other.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if _, err := other.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the descriptor is still open: %v", err)
	}
}

func TestReadUntilClosed(t *testing.T) {
	dir := t.TempDir()
	w, _, err := New()
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.AddArrivals(dir), os.Mkdir(dir+"/a", 0o700), os.Chmod(dir+"/a", 0o755)); err != nil {
		t.Fatal(err)
	}
	if events, err := w.Read(); err != nil || len(events) != 1 || events[0] != (Event{dir, "a", true}) {
		t.Errorf("read %v, %v", events, err)
	}
	go w.Close()
	if _, err := w.Read(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("read on: %v", err)
	}
	if w.Close(); !errors.Is(w.AddArrivals(dir), os.ErrClosed) {
		t.Error("a closed watcher took a watch")
	}
}
