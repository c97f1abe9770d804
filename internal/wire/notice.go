package wire

import (
	"os"
	"path/filepath"

	"guard/internal/journal"
)

// Record adds one of the hook's refusals to the journal.
const Record Op[journal.Entry, Empty] = "record"

// TakeNotices returns what the supervisor has to tell the agent, once.
const TakeNotices Op[Empty, []string] = "notices"

// NoticeFlag is a file that exists while the run in dir has notices, so that most hook calls need not ask.
func NoticeFlag(dir string) string { return filepath.Join(dir, "notices") }

// Notices returns what the supervisor of the run in dir has to tell the agent.
func Notices(dir string) ([]string, error) {
	if _, err := os.Lstat(NoticeFlag(dir)); err != nil {
		return nil, nil //nolint:nilerr // no flag, no notices
	}
	return TakeNotices.Call(dir, Empty{})
}
