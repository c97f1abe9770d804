package gitconfig_test

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"guard/internal/gitconfig"
)

// listing is what `git config -z --list` prints. Git before 2.45 reads each inner blank as a space.
func listing(config gitconfig.Config) string {
	var list strings.Builder
	for _, e := range config {
		if list.WriteString(e.Key); !e.Bare {
			list.WriteString("\n" + e.Value)
		}
		list.WriteByte(0)
	}
	return blanks(list.String())
}

func blanks(text string) string { return strings.NewReplacer("\t", " ", "\r", " ").Replace(text) }

func compare(t *testing.T, text string) {
	t.Helper()
	git := exec.Command("git", "config", "-z", "--no-includes", "--list", "--file", "-")
	git.Stdin, git.Dir = strings.NewReader(text), "/"
	want, gitErr := git.Output()
	config, err := gitconfig.Parse([]byte(text))
	if (err == nil) != (gitErr == nil) || err == nil && listing(config) != blanks(string(want)) {
		t.Fatalf("%q: got %q, %v; git has %q, %v", text, listing(config), err, want, gitErr)
	}
	for _, e := range config {
		again, err := gitconfig.Parse([]byte(e.String()))
		if section, _, _ := gitconfig.Split(e.Key); section != "" && strings.Contains(e.Key, ".") &&
			(err != nil || len(again) != 1 || again[0].Key != e.Key || again[0].Value != e.Value || again[0].Bare != e.Bare) {
			t.Fatalf("%+v is written as %q", e, e.String())
		}
	}
}

func TestReadsAsGitDoes(t *testing.T) {
	for _, text := range []string{
		"", "[a]\nb", "[A]B=C", "[a.B]\nc=d", "[a \"B.c\"] d = e ; f", "[a \"x\\\"\\y\"]\nb=1", "[a \"\"]b=1", "b=1",
		"\ufeff[a]\r\nb = c\r\n", "[a]\nb = \"x # y\" z  \n", "[a]\nb = x\\\n  y", "[a]\nb = x \\\n", "[a]\nb=\\t\\n\\b", "[a]\nb=x \"\"",
		"[a]\nb=\\q", "[a]\nb=\"x", "[a", "[]", "[a \"b\" ]", "[a]\n1=2", "[a]\nb # c", "[a]\nb=x\\", "# a\\\n[b]c=d",
	} {
		compare(t, text)
	}
	pieces := []string{"[a]", "[a \"B\"]", "[a.b]", "\n", "\n", "\r\n", "\nk=", "\nK-2 = ", "v", " ", "\t", "\r", "\"", "\"\"", "\\", "\\\n", "\\n", "#", ";", "=", "]", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		text := "[s]k="
		for range random.IntN(9) {
			text += pieces[random.IntN(len(pieces))]
		}
		compare(t, text)
	}
}

func TestNULIsRefused(t *testing.T) {
	if config, err := gitconfig.Parse([]byte("[core \"pager\x00\"]\nx = y\n")); err == nil {
		t.Errorf("read %v", config)
	}
}

func TestLookUp(t *testing.T) {
	config, err := gitconfig.Parse([]byte("[a]\nb=1\nb=off\nc\n[includeIf \"gitdir:x/\"]\npath=~/more\n"))
	if err != nil {
		t.Fatal(err)
	}
	b, _ := config.Get("a.b").Bool()
	c, _ := config.Get("a.c").Bool()
	if include := config[3]; b || !c || len(config.All("a.b")) != 2 || !include.IsInclude() || include.Path("/base", "/home") != "/home/more" {
		t.Errorf("read %+v", config)
	}
}
