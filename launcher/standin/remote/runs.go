package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"guard/internal/statefile"
	"guard/presets"
)

// A run's last look covers only its own repository, and only if it gets to take one. For the rest
// (a crash, a run still going, a repository below the project or in an allowed folder) a log says
// when each run could write where. No program can set a file's time of change back.

// event is a line of the log: the start or the end of a run.
type event struct {
	Version int       `json:"v"`
	Run     string    `json:"run"`
	Time    time.Time `json:"time"`
	// Writable are the run's folders, and Alive all the runs that had not been cleaned up.
	Writable []string `json:"writable,omitempty"`
	Alive    []string `json:"alive,omitempty"`
	// Sealed is its repository, whose hooks and config the seal watches.
	Sealed string `json:"sealed,omitempty"`
	// Ended comes with the git folders that got a last look.
	Ended  bool     `json:"ended,omitempty"`
	Looked []string `json:"looked,omitempty"`
}

func (e event) couldWrite(policy *presets.Policy, path string) bool {
	return slices.ContainsFunc(e.Writable, func(dir string) bool { return policy.Within(path, dir) })
}

// maxLog bytes of log lose their older half.
const maxLog = 1 << 20

func logFile(policy *presets.Policy) string { return filepath.Join(stateDir(policy), "runs.jsonl") }

// startOf describes a run that is about to begin.
func startOf(policy *presets.Policy, id string) event {
	e := event{Run: id, Sealed: policy.Repo.CommonDir}
	for _, rule := range policy.Paths {
		if rule.Access == presets.Write && !rule.Limit {
			e.Writable = append(e.Writable, rule.Path)
		}
	}
	return e
}

func logStart(policy *presets.Policy, e event) error {
	lock, err := statefile.Lock(stateDir(policy))
	if err != nil {
		return err
	}
	defer lock.Close()
	folders, err := os.ReadDir(policy.Dirs.Runs())
	if err != nil {
		return err
	}
	for _, folder := range folders {
		e.Alive = append(e.Alive, folder.Name())
	}
	return appendEvent(logFile(policy), e)
}

func logEnd(policy *presets.Policy, id string, looked []string) error {
	return appendEvent(logFile(policy), event{Run: id, Ended: true, Looked: looked})
}

func appendEvent(path string, e event) error {
	e.Version, e.Time = 1, time.Now()
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	// The newline goes first, so that a line cut short by a full disk spoils no other.
	if _, err := f.Write(append([]byte{'\n'}, line...)); err != nil {
		return err
	}
	if size, err := f.Seek(0, io.SeekCurrent); err != nil || size < maxLog {
		return err
	}
	return shorten(path)
}

// shorten drops the older half of the log, but for the runs that are still going.
func shorten(path string) error {
	events, err := readLog(path)
	if err != nil {
		return err
	}
	var alive []string
	for _, e := range events {
		if !e.Ended {
			alive = e.Alive
		}
	}
	var kept bytes.Buffer
	for i, e := range events {
		if i < len(events)/2 && !slices.Contains(alive, e.Run) {
			continue
		}
		if err := json.NewEncoder(&kept).Encode(e); err != nil {
			return err
		}
	}
	return statefile.Write(path, kept.Bytes())
}

func readLog(path string) ([]event, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []event
	for line := range bytes.Lines(data) {
		if e := new(event); json.Unmarshal(line, e) == nil {
			events = append(events, *e)
		}
	}
	return events, nil
}

// writtenInside reports whether a config that last changed at the given time may be the work of a
// run that took no last look at it. known says that guard has seen other settings there before.
func writtenInside(policy *presets.Policy, gitDir string, changed time.Time, known bool) (bool, error) {
	events, err := readLog(logFile(policy))
	if err != nil {
		return false, err
	}
	for i, start := range events {
		if !start.couldWrite(policy, gitDir) {
			continue
		}
		// A crashed run was over by the time that another began without it.
		n := slices.IndexFunc(events[i+1:], func(e event) bool {
			return e.Ended && e.Run == start.Run || !e.Ended && !slices.Contains(e.Alive, start.Run)
		})
		var end event
		if n >= 0 {
			if end = events[i+1+n]; changed.After(end.Time) || slices.Contains(end.Looked, gitDir) {
				continue
			}
		}
		// An older config may have been moved into the place of a known one.
		if changed.After(start.Time) || known && !end.Ended {
			return true, nil
		}
	}
	return false, nil
}

// onceWritable returns the folder through which a run, in any project, could plant hooks in the local remote at path, or "".
func onceWritable(policy *presets.Policy, path string) (string, error) {
	events, err := readLog(logFile(policy))
	resolved := presets.Real(path)
	for _, e := range events {
		if e.Sealed == resolved || e.Sealed == resolved+"/.git" {
			continue
		}
		for _, dir := range e.Writable {
			if policy.Within(resolved, dir) || dir == resolved+".git" || policy.Within(filepath.Clean(path), dir) {
				return dir, nil
			}
		}
	}
	return "", err
}
