package hint

import (
	"os/exec"
	"testing"
)

func TestLineLeavesOnlyWhatPrints(t *testing.T) {
	if got, want := Line("é 日本\x1b[2J\r\n\u202e\u009b\xff"), `é 日本\x1b[2J\r\n\u202e\u009b\xff`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := Text("a\n\tb\a"); got != "a\n\tb\\a" {
		t.Errorf("got %q", got)
	}
}

func TestWordSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "/plain/path", "a b", "it's", "$(x)`y`", "~", "*", "a\nb", `\`} {
		if got, err := exec.Command("sh", "-c", "printf '<%s>' "+Word(word)).Output(); err != nil || string(got) != "<"+word+">" {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}
