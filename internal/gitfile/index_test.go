package gitfile_test

import (
	"fmt"
	"strings"
	"testing"

	"guard/internal/gitfile"
	"guard/internal/guardtest"
)

func TestIndexAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for _, change := range []string{"true", "git add -N later", "git update-index --index-version 4"} {
			w := guardtest.New(t)
			for _, name := range []string{"a", "ab/cdefg", "ab/cdefh", strings.Repeat("long", 50), "z"} {
				w.Write(name, name)
			}
			const list = "git ls-files --stage"
			want := w.Sh("git init -q --object-format=" + format + " && git add -A && touch later && " + change + " && " + list).Succeeds().Stdout
			data := w.Read(".git/index")
			index, _ := gitfile.ParseIndex(data)
			got := ""
			for _, e := range index.Entries {
				got += fmt.Sprintf("%o %x %d\t%s\n", e.Mode(), e.ID(), e.Stage(), e.Name)
			}
			w.Write(".git/index", string(index.Encode()))
			if again := w.Sh("git fsck 2>/dev/null >&2 && " + list).Succeeds().Stdout; got != want || again != want {
				t.Errorf("%s, %s: git has\n%sread as\n%swritten as\n%s", format, change, want, got, again)
			}
			for n := range len(data) {
				if _, ok := gitfile.ParseIndex(data[:n]); ok {
					t.Errorf("%s, %s: the first %d bytes pass for an index", format, change, n)
				}
			}
		}
	}
}
