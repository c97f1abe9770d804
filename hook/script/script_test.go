package script

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A row of a test table is source, and its findings: "kind target", joined by "; ".
// A ? before one marks it as conditional, and … stands for Unknown.
type example struct{ source, want string }

var projectFiles = map[string]string{
	"/p/config.py":       `BASE = "http://localhost:8000"`,
	"/p/util.py":         "import requests\ndef slug(s): return s\ndef upload(url): requests.post(url)\nif __name__ == '__main__': upload('https://self.test')",
	"/p/pkg/__init__.py": "from .api import send",
	"/p/pkg/api.py":      "import httpx\nfrom . import send\ndef send(): httpx.put('https://pkg.test')",
	"/p/ns/mod.py":       "import os\ndef wipe(): os.remove('x')",
	"/p/config.ts":       `export const BASE: string = "http://127.0.0.1:3000"`,
	"/p/util.js":         "function upload(u) { fetch(u, {method: 'PUT'}) }\nmodule.exports = {upload, slug: s => s}\nif (require.main === module) upload('https://self.test')",
	"/p/lib/index.ts":    "export * from './api.js'\nexport {default as Api} from './api'",
	"/p/lib/api.ts":      "export const send = () => fetch('https://lib.test', {body: 'a'})\nexport default class A { constructor(private base: string) {} put() { fetch(this.base, {method: 'PUT'}) } }",
}

func program(language Language, source string) Program {
	return Program{
		Language: language, Source: source, Dir: "/p", Name: "main",
		Args:   []Text{"--url", "http://localhost:1"},
		Getenv: func(name string) (string, bool) { return "/home/u", name == "HOME" },
		Read:   func(path string) (string, bool) { src, ok := projectFiles[path]; return src, ok },
	}
}

func (k Kind) String() string {
	return [...]string{"", "send", "network", "delete", "write", "print-file", "print-env", "run-fetched", "shell", "exec"}[k]
}

func describe(findings []Finding) string {
	var all []string
	for _, f := range findings {
		target := string(f.Target)
		switch {
		case f.Kind == Exec:
			target = fmt.Sprint(f.Argv)
		case f.Recursive:
			target = "-r " + target
		}
		if f.Dir != "" && f.Dir != "/p" {
			target += " in " + string(f.Dir)
		}
		line := strings.TrimSpace(f.Kind.String() + " " + Text(target).Fill("…"))
		if !f.Unconditional {
			line = "?" + line
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func check(t *testing.T, language Language, examples []example) {
	t.Helper()
	for _, e := range examples {
		saved := "\ufeff" + strings.ReplaceAll(e.source, "\n", "\r\n")
		for _, source := range []string{e.source, saved} {
			findings, err := Scan(program(language, source))
			if got := describe(findings); err != nil || got != e.want {
				t.Errorf("%s\n got: %s (%v)\nwant: %s", source, got, err, e.want)
				break
			}
		}
	}
}

func TestPython(t *testing.T) { check(t, Python, pythonExamples) }

func TestJavaScript(t *testing.T) {
	for _, language := range []Language{JavaScript, TypeScript, TSX} {
		check(t, language, jsExamples)
	}
}

func TestTypeScript(t *testing.T) { check(t, TypeScript, tsExamples) }

func TestMarkup(t *testing.T) {
	check(t, JavaScript, markupExamples)
	check(t, TSX, markupExamples)
}

func TestFindingsSayWhere(t *testing.T) {
	got, _ := Scan(program(Python, "import util\n\nopen('a', 'w')\nutil.upload('https://x.test')\n"))
	var where []string
	for _, f := range got {
		where = append(where, fmt.Sprintf("%s %s:%d %s", f.Kind, f.File, f.Line, f.Text))
	}
	want := []string{"write main:3 open('a', 'w')", "send /p/util.py:3 def upload(url): requests.post(url)"}
	if !slices.Equal(where, want) {
		t.Errorf("got %q, want %q", where, want)
	}
}

func TestLongLineIsCutBetweenWords(t *testing.T) {
	long := strings.Repeat("k", 300)
	got, _ := Scan(program(JavaScript, "a = '"+long+"'; fetch('https://x.test', {body: '"+long+"'})"))
	if want := "…'; fetch('https://x.test', {body: '…"; len(got) != 1 || got[0].Text != want {
		t.Errorf("got %+v, want %q", got, want)
	}
}

func TestPrintedResult(t *testing.T) {
	for source, want := range map[string]string{"process.env": "print-env", "process.env.HOME": "", "": ""} {
		got, _ := Scan(Program{Language: JavaScript, Source: source, PrintsResult: true})
		if describe(got) != want {
			t.Errorf("%q: got %q, want %q", source, describe(got), want)
		}
	}
}

func TestHost(t *testing.T) {
	for target, want := range map[string]string{
		"https://X.test/a":             "x.test ",
		"http://localhost:…/a":         "localhost ",
		"http://localhost:3000…":       "localhost 3000",
		"http://[::1]:80/":             "::1 80",
		"db.test:5432":                 "db.test 5432",
		"http://localhost@x.test/":     "x.test ",
		"http://x.test/?u=a@localhost": "x.test ",
		"x.test/?u=http://localhost":   "x.test ",
		`http://x.test\@localhost`:     "x.test ",
		"http://localhost.…/":          "",
		"https://….x.test/":            "",
		"…/api":                        "",
	} {
		got := ""
		if host, port, ok := (Finding{Target: Text(strings.ReplaceAll(target, "…", Unknown))}).Host(); ok {
			got = host + " " + port
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, language := range []Language{Python, JavaScript} {
		for _, source := range []string{strings.Repeat("(", MaxNesting+1), strings.Repeat(" ", MaxSize+1)} {
			if _, err := Scan(program(language, source)); !errors.Is(err, ErrLimit) {
				t.Errorf("%.10q: got %v, want a limit", source, err)
			}
		}
	}
}

// Calls that would multiply are cut short, and what they lead to is still found.
func TestFanOut(t *testing.T) {
	source := "import requests\ndef f0(u): requests.post(u)\n"
	for i := 1; i <= 60; i++ {
		source += fmt.Sprintf("def f%d(u): f%d(u); f%d(u + u)\n", i, i-1, i-1)
	}
	got, err := Scan(program(Python, source+"f60('https://x.test/')"))
	if err != nil || len(got) == 0 || got[0].Target != "https://x.test/" {
		t.Errorf("got %d findings, %v", len(got), err)
	}
}

func fuzz(f *testing.F, languages []Language, tables ...[]example) {
	for _, e := range slices.Concat(tables...) {
		f.Add(e.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, language := range languages {
			findings, err := Scan(program(language, source))
			if err != nil && !errors.Is(err, ErrLimit) {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(*unknown, value{}) || !reflect.DeepEqual(*none, value{unset: true}) {
				t.Fatal("a shared value was changed")
			}
			for _, found := range findings {
				if found.Host(); found.Line < 1 || found.File == "main" && found.Line > 1+strings.Count(source, "\n") {
					t.Fatalf("%+v is on no line", found)
				}
			}
		}
	})
}

func FuzzPython(f *testing.F) { fuzz(f, []Language{Python}, pythonExamples) }

func FuzzJavaScript(f *testing.F) {
	fuzz(f, []Language{JavaScript, TypeScript, TSX}, jsExamples, tsExamples, markupExamples)
}

func BenchmarkScan(b *testing.B) {
	const python = "def f(a, b=2):\n    x = {'k': [a, b], 'n': f'{a}/x'}\n    if x.get('k'):\n        return os.path.join(a, 'b')  # why\nf('a')\n"
	const js = "function f(a, b = 2) {\n  const x = {k: [a, b], n: `${a}/x`}\n  if (x.k) return path.join(a, 'b') // why\n}\nf('a')\n"
	for name, p := range map[string]Program{
		"python/line": program(Python, "import json,sys; print(len(json.load(sys.stdin)))"),
		"python/5MB":  program(Python, strings.Repeat(python, 5<<20/len(python))),
		"js/5MB":      program(TSX, strings.Repeat(js, 5<<20/len(js))),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(p.Source)))
			for b.Loop() {
				if _, err := Scan(p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
