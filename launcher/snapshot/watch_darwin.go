package snapshot

import (
	"context"

	"guard/internal/nofollow"
)

// watch leaves the timer to poll: FSEvents needs cgo, and kqueue a descriptor for every file.
type watch struct{}

func newWatch() *watch { return new(watch) }

func (*watch) add(nofollow.Dir) {}

func (*watch) wait(context.Context) bool { return false }

func (*watch) close() {}
