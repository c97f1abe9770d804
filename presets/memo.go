package presets

import (
	"os"
	"path/filepath"

	"guard/internal/flat"
	"guard/internal/statefile"
)

// memo is the user's presets file, decoded. Outside a run the hook needs it for each call, and parsing YAML
// takes ten times as long as judging does. It lies where no sandbox can reach, and no sandbox is built from it.
type memo struct {
	Of   origin
	File File
}

// origin is all that a decoded file depends on, so a memo is never stale.
type origin struct {
	Name, Text string
	// The build of guard that decoded it.
	Program    string
	Size, Time int64
}

// parseOnce is Parse with a memo. One that cannot be read or written only costs time.
func (r *resolver) parseOnce(name string, data []byte) (*File, error) {
	self, err := os.Stat(r.Self)
	if err != nil {
		return Parse(name, data)
	}
	path := filepath.Join(r.Dirs.State, "presets.memo")
	of := origin{name, string(data), r.Self, self.Size(), self.ModTime().UnixNano()}
	var m memo
	if kept, _ := readFile(path); flat.Unmarshal(kept, &m) == nil && m.Of == of {
		return &m.File, nil
	}
	file, err := Parse(name, data)
	if err == nil && os.MkdirAll(r.Dirs.State, 0o700) == nil {
		_ = statefile.Write(path, flat.Marshal(&memo{of, *file}))
	}
	return file, err
}
