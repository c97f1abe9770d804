package secret

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guard/internal/gitfile"
)

const (
	maxIndexSize   = 256 << 20
	maxTrackedSize = 4 << 20 // of one file; the rest of it is not searched

	// clockSlack covers file times, which come from a coarser clock than time.Now.
	clockSlack = 2 * time.Second
)

// tracked says whether a value is in a file that git tracks. Whatever it cannot
// read counts as not holding the value, which then stays secret.
type tracked struct {
	project string

	// Set by pin.
	since    time.Time
	workTree string
	index    string
}

func (t *tracked) pinned() bool { return !t.since.IsZero() }

// pin makes later changes to the project count for nothing. If the index is not
// kept now, it is used later only if it has not changed.
func (t *tracked) pin(keepIndex bool) {
	if keepIndex {
		t.workTree, t.index, _ = readIndex(t.project)
	}
	t.since = time.Now().Add(-clockSlack)
}

func (t *tracked) unchanged(changed time.Time) bool { return !t.pinned() || changed.Before(t.since) }

func (t *tracked) holds(value string) bool {
	workTree, index := t.workTree, t.index
	if index == "" {
		var changed time.Time
		if workTree, index, changed = readIndex(t.project); !t.unchanged(changed) {
			return false
		}
	}
	root, err := os.OpenRoot(workTree)
	if err != nil {
		return false
	}
	defer root.Close()
	parsed, _ := gitfile.ParseIndex(index)
	for _, e := range parsed.Entries {
		data, changed := readRegular(root, e.Name, maxTrackedSize)
		if strings.Contains(data, value) && !isLink(root, e.Name) && (t.unchanged(changed) || isBlob(data, e.ID())) {
			return true
		}
	}
	return false
}

// isLink guards against a tracked name that now leads to the .env file itself.
func isLink(root *os.Root, name string) bool {
	for ; name != "." && name != "/"; name = filepath.Dir(name) {
		if info, err := root.Lstat(name); err != nil || info.Mode()&os.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

func isBlob(data, id string) bool {
	sum := gitfile.ObjectHash("blob", len(id), int64(len(data)))
	_, _ = io.WriteString(sum, data) // a hash takes any bytes
	return string(sum.Sum(nil)) == id
}

// IndexOf returns the index of the repository at or above dir. It is empty if there is none that can be read.
func IndexOf(dir string) gitfile.Index {
	_, data, _ := readIndex(dir)
	index, _ := gitfile.ParseIndex(data)
	return index
}

// readIndex finds the repository at or above dir, and reads its index.
func readIndex(dir string) (workTree, index string, changed time.Time) {
	if workTree = workTreeOf(dir); workTree == "" {
		return "", "", changed
	}
	pointer, _ := readIn(workTree, ".git", 4096)
	index, changed = readIn(cmp.Or(gitfile.Target(workTree, pointer), filepath.Join(workTree, ".git")), "index", maxIndexSize)
	return workTree, index, changed
}

// workTreeOf returns the nearest folder at or above dir that holds a .git, or "".
func workTreeOf(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
