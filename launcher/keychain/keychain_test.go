package keychain

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

// standIn acts as /usr/bin/security is reported to, so that no test touches a real keychain.
const standIn = `#!/usr/bin/env perl
open LOG, ">>$0.args"; print LOG "@ARGV\n";
if ($ARGV[0] eq "-i") {
	$line = substr(<STDIN>, 0, 4096);
	if (-e "$0.locked") { print STDERR $line; exit -s "$0.locked" }
	@words = map { s/^'(.*)'$/$1/; s/\\(.)/$1/g; $_ } $line =~ /'(?:\\.|[^'\\])*'|\S+/g;
	%flag = @words[2 .. $#words];
	open ITEM, ">", "$0.$flag{-s}.$flag{-a}"; print ITEM $flag{-w} // pack("H*", $flag{-X});
	exit;
}
open ITEM, "<", "$0.$ARGV[2].$ARGV[4]" or exit 44;
$_ = join "", <ITEM>;
print /[^ -~]/ ? unpack("H*", $_) : $_, "\n";
`

func fakeKeychain(t *testing.T) (*guardtest.World, Item) {
	w, system := guardtest.New(t), program
	program = w.Write("security", standIn)
	t.Cleanup(func() { program = system })
	return w, Item{"Ada's login", "ada"}
}

func TestRoundTrip(t *testing.T) {
	w, item := fakeKeychain(t)
	if _, err := item.Read(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing item: %v", err)
	}
	for _, secret := range []string{`{"a":"SECRET"}`, "{\"a\":\n\"é\"}", `{"a":"it's \"` + strings.Repeat("x", 3900) + `"}`} {
		guardtest.Check(t, item.Write([]byte(secret)))
		if got, err := item.Read(); string(got) != secret {
			t.Errorf("wrote %q, read %q, %v", secret, got, err)
		}
	}
	if args := w.Read("security.args"); strings.ContainsAny(args, "{7") {
		t.Errorf("a secret was an argument: %s", args)
	}
}

func TestFailedWriteLosesAndShowsNothing(t *testing.T) {
	w, item := fakeKeychain(t)
	guardtest.Check(t, item.Write([]byte("{old}")))
	refuses := func(why string, it Item, secret string) {
		t.Helper()
		err := it.Write([]byte(secret))
		if got, _ := item.Read(); err == nil || string(got) != "{old}" || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: the item is %q, the error %v", why, got, err)
		}
	}
	refuses("too long", item, strings.Repeat("SECRET", 700))
	refuses("too long for hex", item, "\n"+strings.Repeat("SECRET", 400))
	refuses("a line break in a name", Item{"a\ndelete-keychain", "ada"}, "SECRET")
	w.Write("security.locked", "")
	refuses("a silent failure", item, "SECRET")
	w.Write("security.locked", "1")
	refuses("a failure that repeats its input", item, strings.Repeat("SECRET", 400))
}

func TestClaude(t *testing.T) {
	for want, env := range map[Item]presets.Env{
		{"Claude Code-credentials", "ada.L"}:            {"USER": "ada.L"},
		{"Claude Code-credentials-ba7816bf", "ada"}:     {"USER": "ada", "CLAUDE_CONFIG_DIR": "abc"},
		{"Claude Code-credentials", "claude-code-user"}: {"USER": "ada@example.com", "CLAUDE_CONFIG_DIR": "abc", "CLAUDE_SECURESTORAGE_CONFIG_DIR": ""},
	} {
		if got := Claude(env); got != want {
			t.Errorf("%v: got %v", env, got)
		}
	}
}
