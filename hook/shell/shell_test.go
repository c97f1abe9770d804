package shell_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"guard/hook/shell"
	"guard/internal/guardtest"
)

// recorder notes each run of the program p, as the stand-in for bash does.
type recorder struct {
	home string
	log  strings.Builder
}

func (r *recorder) Start(*shell.Command) {}
func (r *recorder) Run(c *shell.Command) string {
	if c.Name() == "eval" {
		return c.Eval(strings.Join(c.Args[1:], " "))
	}
	if c.Name() == "p" {
		fmt.Fprintf(&r.log, "%s:<%s>\n", c.Dir, strings.Join(c.Args, "><"))
	}
	return ""
}
func (r *recorder) Read(*shell.Command, string) string         { return "" }
func (r *recorder) Write(*shell.Command, string, string, bool) {}
func (r *recorder) Print(*shell.Command, string)               {}
func (r *recorder) Multiply(*shell.Command)                    {}
func (r *recorder) IsSecret(name string) bool                  { return name == "KEY" }
func (r *recorder) Getenv(name string) string {
	if name == "HOME" {
		return r.home
	}
	return shell.Variable.Text(name)
}

// The words and statements below name only builtins and p, so bash can run any mix of them.
var (
	wordParts = []string{
		`a`, `b/c`, `-x`, `''`, `""`, `'s t'`, `"u  v"`, `\ `, `\$a`, `"\$a\\\""`, `'$a'`, `$'\x41\t'`, `\*`, `"*"`, `*.txt`, `d?/*`, `./[ab].txt`, `nothing*`, `{x,y}`, `{1..3}`, `{,z}`,
		`${a}`, `"$a"`, `${b}`, `"$b"`, `${e}`, `"$e"`, `$@`, `"$@"`, `"$*"`, `${1}`, `$#`, `"${r[@]}"`, `${r[*]}`, `${r[1]}`, `"${r[-1]}"`, `"${r[@]:1}"`,
		`${e:-f}`, `"${a:-f}"`, `"${e-f}"`, `${a:+g}`, `${e:+g}`, `${e:-"f g"}`, `${b%/*}`, `${b%%/*}`, `${b#*/}`, `${b##*/}`, `"${b/o/0}"`, `${b//o/}`, `${b:1:3}`, `"${b^^}"`, `${!n}`,
		`$(echo h  i)`, `"$(printf '%s-' j k)"`, "`echo l`", `"$PWD"`, `$(pwd)`,
	}
	statements = []string{
		"p W W", "p W", "p ~/W", "a=V", "b=V", "a+=V", "r=(W W W)", "r+=(W)", "set -- W W W", "export a=V", "cd ~/d1", "cd ~; cd d2/..", "pushd ~/d2 >&2; S; popd >&2",
		"(S; S)", "{ S; S; }", "true && S", "false || S", "if true; then S; fi", "for a in x 'y z'; do S; done", "a=1 p W", "p $(S)",
		"F() { local a=V; S; }; F one 'two 2'", "eval 'p $a'", "read -r a b <<< 'm n o'", "echo 'q r' | while read a; do S; done", "case $n in b) S;; esac", "S | :",
	}
)

func word(t *rapid.T, parts []string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(t, "word"), "")
}

func statement(t *rapid.T, depth int) string {
	form := rapid.SampledFrom(statements).Filter(func(s string) bool {
		return depth < 2 || !strings.Contains(s, "S")
	}).Draw(t, "statement")
	var text strings.Builder
	for _, r := range form {
		switch r {
		case 'W':
			text.WriteString(word(t, wordParts))
		case 'V': // bash expands braces after export and local
			text.WriteString(word(t, slices.DeleteFunc(slices.Clone(wordParts), func(p string) bool { return p[0] == '{' })))
		case 'F':
			fmt.Fprint(&text, "f", depth)
		case 'S':
			text.WriteString("{ " + statement(t, depth+1) + "; }")
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func TestAgreesWithBash(t *testing.T) {
	guardtest.Seed(t)
	bash := guardtest.Tool(t, "bash")
	if exec.Command(bash, "-c", "((BASH_VERSINFO >= 5))").Run() != nil {
		guardtest.Skip(t, "needs bash 5")
	}
	w := guardtest.New(t)
	home, bin, log := w.Project, w.Root+"/bin", w.Root+"/log"
	for name, text := range map[string]string{
		home + "/a.txt": "", home + "/b.txt": "", home + "/.c.txt": "", home + "/d1/e f.txt": "", home + "/d2/g": "",
		bin + "/p": "#!/bin/sh\n{ printf '%s:' \"$(pwd -P)\"; printf '<%s>' p \"$@\"; echo; } >> " + log + "\n",
	} {
		guardtest.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		guardtest.Check(t, os.WriteFile(name, []byte(text), 0o755))
	}
	rapid.Check(t, func(t *rapid.T) {
		text := "a='1 2' b=/one/two e= n=b; r=(i 'j k' l); set -- m 'n o'\n"
		for range rapid.IntRange(1, 6).Draw(t, "statements") {
			text += statement(t, 0) + "\n"
		}
		text += `p "$a" "$b" "${r[@]}" "$@"`
		_ = os.Remove(log)
		cmd := exec.Command(bash, "--norc", "-c", text)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + bin, "LC_ALL=C"}
		out, err := cmd.CombinedOutput()
		want, _ := os.ReadFile(log)
		got := &recorder{home: home}
		if fault := shell.Resolve(text, home, got); err != nil || fault != nil || got.log.String() != string(want) {
			t.Fatalf("%s\nbash: %v %s\n%s\nresolver: %v\n%s", text, err, out, want, fault, shell.Show(got.log.String()))
		}
	})
}

func TestHoles(t *testing.T) {
	text := "/a/" + shell.Variable.Text("X") + "/é" + shell.File.Text("/ü") + shell.Item.Text("")
	want := []shell.Hole{{Origin: shell.Variable, Label: "X"}, {Origin: shell.File, Label: "/ü"}, {Origin: shell.Item}}
	if got := slices.Collect(shell.Holes(text)); !slices.Equal(got, want) {
		t.Errorf("the holes are %v", got)
	}
	if got := shell.Show(text) + " " + shell.Show(shell.IfEmpty(text)); got != "/a/$X/é…… /a//é…" {
		t.Errorf("shown as %s", got)
	}
	if got := shell.Derive(text); got != shell.Excerpt.Text("/ü") {
		t.Errorf("derived as %q", got)
	}
}

func FuzzResolve(f *testing.F) {
	for _, seed := range slices.Concat(wordParts, statements) {
		f.Add("a=1; r=(x y); echo " + seed + "; " + seed + " $KEY <<E\n$a\nE")
	}
	for _, seed := range []string{ // what is respelled
		"for f (a b) echo $f", "for k v in a b; { echo ${k:h} ${(U)v} }", "for ((;;)) { a & }", "if [[ a ]] { b } elif (( 1 )) { c } else { d }",
		"while [[ $a ]] { for b (c) d }", "{ a } always { b }", "() { echo $1 } a", "repeat 3 { a }", "repeat 2; do a; done",
		"echo $((a); (b))", "a=([ab].txt); m[a/b.c]=1; echo ${m[a/b.c]} ${${a}[1,2]} =ls *(.)", "x=$(cat <<E\na\nE)", "cat <<-E\n\ta",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(_ *testing.T, text string) { _ = shell.Resolve(text, dir, &recorder{home: dir}) })
}
