// Package gitobj reads a repository's refs and objects without running git. It trusts none of them:
// an object counts only if it matches its id, and whatever cannot be read counts as absent.
package gitobj

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/nofollow"
)

const (
	maxObject  = 16 << 20
	maxCommits = 5000
)

// Store is a repository's objects. It does not follow alternates.
type Store struct {
	dir   string
	packs []pack
}

// Open opens the objects of a git folder.
func Open(gitDir string) *Store {
	return &Store{gitDir + "/objects", openPacks(gitDir + "/objects/pack")}
}

// Close closes the pack files.
func (s *Store) Close() {
	for _, p := range s.packs {
		p.close()
	}
}

// Read returns an object's type and content, or "" if there is none.
func (s *Store) Read(id string) (kind string, data []byte) {
	raw, err := hex.DecodeString(id)
	if err != nil || !gitfile.IsID(id) {
		return "", nil
	}
	kind, data = s.find(raw)
	hash := gitfile.ObjectHash(kind, len(raw), int64(len(data)))
	if hash.Write(data); !bytes.Equal(hash.Sum(nil), raw) {
		return "", nil
	}
	return kind, data
}

func (s *Store) find(id []byte) (kind string, data []byte) {
	for _, p := range s.packs {
		if offset, ok := p.lookUp(id); ok {
			return p.read(offset, len(id), maxChain)
		}
	}
	loose, _ := nofollow.ReadFile(fmt.Sprintf("%s/%x/%x", s.dir, id[:1], id[1:]), maxObject)
	header, data, _ := bytes.Cut(inflate(strings.NewReader(loose)), []byte{0})
	kind, _, _ = strings.Cut(string(header), " ")
	return kind, data
}

func inflate(r io.Reader) []byte {
	z, err := zlib.NewReader(r)
	if err != nil {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(z, maxObject)) // a short one fails its hash
	return data
}

// Blob is one committed version of a file.
type Blob struct {
	Mode fs.FileMode // permissions, or fs.ModeSymlink
	Data []byte
	ID   string
}

// history yields each commit that tips lead to, nearest first, with its tree.
// A commit in skip is passed over, and the history goes on at the commit that skip gives for it.
func (s *Store) history(tips []string, skip map[string]string) iter.Seq2[string, string] {
	return func(yield func(commit, tree string) bool) {
		seen, queue := map[string]bool{}, slices.Clone(tips)
		for i := 0; i < len(queue) && i < len(tips)+maxCommits; i++ {
			commit := queue[i]
			if seen[commit] {
				continue
			}
			seen[commit] = true
			if before, ok := skip[commit]; ok {
				queue = append(queue, before)
				continue
			}
			tree, parents := s.commit(commit)
			if queue = append(queue, parents...); tree != "" && !yield(commit, tree) {
				return
			}
		}
	}
}

// Base returns the first of head and its first parents that is in the history of tips, or "". See history for skip.
func (s *Store) Base(head string, tips []string, skip map[string]string) string {
	known := map[string]bool{}
	for commit := range s.history(tips, skip) {
		if known[commit] = true; commit == head {
			break
		}
	}
	for range maxCommits {
		if known[head] {
			return head
		}
		_, parents := s.commit(head)
		if len(parents) == 0 {
			break
		}
		head = parents[0]
	}
	return ""
}

// Versions yields each version that the file at path has had in the history of tips, nearest first. See history for skip.
func (s *Store) Versions(tips []string, skip map[string]string, path string) iter.Seq[Blob] {
	return func(yield func(Blob) bool) {
		seen := map[string]bool{}
		first := func(key string) bool { defer func() { seen[key] = true }(); return !seen[key] }
		for _, id := range s.history(tips, skip) {
			mode, rest := uint32(0), path
			for rest != "" && id != "" && first(id+rest) {
				var name string
				name, rest, _ = strings.Cut(rest, "/")
				mode, id = s.entry(id, name)
			}
			if rest != "" || !first(id+strconv.FormatUint(uint64(mode), 8)) {
				continue
			}
			kind, data := s.Read(id)
			blob := Blob{fs.FileMode(mode) & fs.ModePerm, data, id}
			if mode == 0o120000 {
				blob.Mode = fs.ModeSymlink
			}
			if kind == "blob" && !yield(blob) {
				return
			}
		}
	}
}

// commit returns a commit's tree and parents. A tag's parent is what it points to.
func (s *Store) commit(id string) (tree string, parents []string) {
	kind, data := s.Read(id)
	if kind != "commit" && kind != "tag" {
		return "", nil
	}
	header, _, _ := strings.Cut(string(data), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			tree = value
		case "parent", "object":
			parents = append(parents, value)
		}
	}
	return tree, parents
}
