package ignore

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

// TestAgreesWithGit compares random pairs of ignore files with git's own verdicts.
func TestAgreesWithGit(t *testing.T) {
	w, random := guardtest.New(t), rand.New(rand.NewPCG(1, 2))
	var paths []string
	for _, dir := range []string{"", "a/", "a/a/", "a/b/", "a/b/a/", "b/", "b/a/"} {
		for _, name := range []string{"x", "x.o", "y.o", "#c", "s ", "é", "x-1", "x]", `x\`} {
			w.Write(dir+name, "")
			paths = append(paths, dir+name)
		}
	}
	w.Sh("git init -q && git config core.precomposeUnicode false").Succeeds()
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() string {
		text := pick("", "", "\ufeff")
		for range 1 + random.IntN(4) {
			text += pick("", "", "!") + pick("", "", "/", "**/", "a/", "a/**/", "***/", "*/", "/b/") +
				pick("a", "b", "x", "*", "**", "*.o", "?.o", "[xz].o", "[!x].o", "#c", `\#c`, `s\ `, "x*",
					"***", "?", "??", "x[-_]1", "x[a-]?", "x[]]", "x[^]]*", "*[[:digit:]]", "[[:lower:]]*", "[[:no:]x]", "x[", `x\`, `x\\`, `x[\]]`, "[w-y]*", "[y-w]*") + pick("", "", "", "/", "/**", "  ") + pick("\n", "\r\n")
		}
		return text
	}
	for range 400 {
		top, inner := text(), text()
		w.Write(".gitignore", top)
		w.Write("a/.gitignore", inner)
		byGit := strings.Split(w.Sh("git ls-files -z --others --exclude-standard").Succeeds().Stdout, "\x00")
		for _, path := range paths {
			rules, dir, ignored := new(Rules).With("/p", top), "/p", false
			names := strings.Split(path, "/")
			for i, name := range names {
				ignored = ignored || rules.Match(dir, name, i < len(names)-1)
				if dir += "/" + name; dir == "/p/a" {
					rules = rules.With(dir, inner)
				}
			}
			if ignored == slices.Contains(byGit, path) {
				t.Fatalf("%q with %q and a/ %q: ignored = %v, unlike git", path, top, inner, ignored)
			}
		}
	}
}

func TestAnExceptionMatchesInEitherCase(t *testing.T) {
	w := guardtest.New(t)
	const text = "*.log\n!Keep.log\n"
	w.Write(".gitignore", text)
	w.Sh("git init -q; touch keep.log; git -c core.ignoreCase=true status -s").Says("keep.log")
	if rules := new(Rules).With("/p", text); rules.Match("/p", "keep.log", false) || !rules.Match("/p", "other.log", false) {
		t.Error("a file that git may take for unignored counts as ignored, or the other way round")
	}
}
