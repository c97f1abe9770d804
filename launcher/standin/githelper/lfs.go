package githelper

import (
	"os"
	"strconv"
	"strings"

	"guard/internal/hint"
)

// An LFS pointer is a blob of under 1,024 bytes that begins so: see git-lfs's spec.md.
const (
	maxPointer   = 1023
	pointerStart = "version https://git-lfs.github.com/spec/v1\n"
)

// checkLFS refuses to push a new pointer, since its file would stay behind. revisions are the input of pack-objects.
func (h *helper) checkLFS(revisions string) error {
	if !usesLFS() {
		return nil // a pointer is then a file like any other, to git push too
	}
	// As for git-lfs, what a tracking ref holds has been uploaded.
	listed, err := git(revisions, "rev-list", "--objects", "--stdin", "--not", "--remotes="+h.name)
	if err != nil || listed == "" {
		return err
	}
	objects, err := git(listed+"\n", "cat-file", "--batch-check=%(objecttype) %(objectsize) %(objectname) %(rest)")
	if err != nil {
		return err
	}
	var small strings.Builder
	for line := range strings.Lines(objects + "\n") {
		if blob, ok := strings.CutPrefix(line, "blob "); ok {
			size, named, _ := strings.Cut(blob, " ")
			if n, _ := strconv.Atoi(size); n <= maxPointer {
				small.WriteString(named)
			}
		}
	}
	blobs, err := git(small.String(), "cat-file", "--batch=%(objectsize) %(rest)")
	for err == nil && blobs != "" {
		head, rest, _ := strings.Cut(blobs, "\n")
		size, path, _ := strings.Cut(head, " ")
		n, _ := strconv.Atoi(size)
		if strings.HasPrefix(rest[:min(n, len(rest))], pointerStart) {
			return hint.Errorf("Ask the user to run this `git push` in another terminal.", "%s is new in Git LFS, and guard cannot upload LFS files", path)
		}
		blobs = rest[min(n+1, len(rest)):]
	}
	return err
}

// usesLFS reports whether git-lfs has a store for this repository.
func usesLFS() bool {
	elsewhere, _ := git("", "config", "lfs.storage") // it fails if that is not set
	common, _ := git("", "rev-parse", "--git-common-dir")
	_, err := os.Stat(common + "/lfs")
	return elsewhere != "" || err == nil
}
