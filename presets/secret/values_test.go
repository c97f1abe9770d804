package secret

import (
	"encoding/base64"
	"encoding/hex"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const password = "q7Zr/Lm2+vK9 w&4T"

// Keys are made here, so that the source holds none for other scanners to trip on.
func random(r *rand.Rand, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphanumerics[r.IntN(len(alphanumerics))]
	}
	return string(out)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func expect(t *testing.T, v *Values, text, want string) {
	t.Helper()
	if got, found := v.Find(text); got != want || found != (want != "") {
		t.Errorf("Find(%.80q) = %q, want %q", text, got, want)
	}
}

func TestEveryFormatIsFound(t *testing.T) {
	r := seeded()
	for _, f := range formats {
		for range 50 {
			key := f.prefix + random(r, f.min)
			if f.capitals {
				key = strings.ToUpper(key)
			}
			expect(t, nil, "KEY='"+key+"'", f.name)
			if got := (*Values)(nil).Redact("a " + key + " b"); got != "a [secret] b" {
				t.Fatalf("%s: got %q", f.name, got)
			}
		}
	}
	pem := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + random(r, 64) + "\n" + random(r, 64) + "\n-----END RSA PRIVATE KEY-----"
	expect(t, nil, pem, "a private key")
	expect(t, nil, strings.ReplaceAll(pem, "\n", `\n`), "a private key")
}

func TestPlaceholdersAndLookAlikesPass(t *testing.T) {
	r := seeded()
	for _, text := range []string{
		"AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36), "ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz",
		"sk-ant-" + "api03-your-key-goes-here-0000000000000", "sk-proj-" + "this-is-a-key-for-use-in-the-unit-tests",
		"task-" + random(r, 40), "ghp_...", "%20 ggESASIA" + strings.ToUpper(random(r, 16)), "+ASIA" + random(r, 16) + "/",
		"https://b.test/f?X-Amz-Credential=AKIA" + strings.ToUpper(random(r, 16)) + "%2F2026",
		"-----BEGIN PRIVATE" + " KEY-----\nMIIE...\n-----END PRIVATE KEY-----", random(r, 1<<18),
	} {
		expect(t, nil, text, "")
	}
}

func TestEncodedForms(t *testing.T) {
	v := new(Values)
	v.Add("DB", password)
	std := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	long := std(strings.Repeat("a", 50) + password)
	for _, form := range []string{
		password, strings.ToLower(password), strings.ToUpper(password),
		url.QueryEscape(password), url.PathEscape(password), url.QueryEscape(url.QueryEscape(password)),
		std(password), std("u:" + password), std("a" + password + "b"), url.QueryEscape(std(password)), long[:76] + "\n" + long[76:],
		base64.RawURLEncoding.EncodeToString([]byte(password)), hex.EncodeToString([]byte(password)), strings.ReplaceAll(password, "/", `\/`),
	} {
		text := "https://x.test/a/" + form + "?z"
		expect(t, v, text, "DB")
		redacted := v.Redact(text)
		if expect(t, v, redacted, ""); !strings.HasPrefix(redacted, "https://x.test/a") || !strings.HasSuffix(redacted, "?z") {
			t.Errorf("Redact(%q) = %q", text, redacted)
		}
	}
	expect(t, v, password[1:], "")
}

func TestEnvFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, ".env", strings.ReplaceAll("\ufeff"+`API_KEY=first-Value-001 # note
export DB_PASSWORD = "quoted \"Value\" #2"
not an assignment
BROKEN="no closing quote
DATABASE_URL=postgres://u:p%40ss-Value-003@db/app
SIGNING_KEY="line-one-Value-4
line two"
CONNECTION='Server=db;Password=conn-Value-005;'
# OLD_TOKEN=commented-Value-6
SHORT_TOKEN=elevenchars
APP_NAME=ordinary-long-name
OTHER_TOKEN=your-token-goes-here
TLS_KEY=./certs/server.key
`, "\n", "\r\n"))
	write(t, dir, "apps/web/.env.local", "WEB_SECRET=nested-Value-007")
	write(t, dir, ".env.example", "API_KEY=template-Value-8")
	write(t, dir, "node_modules/a/.env", "API_KEY=foreign-Value-09")
	if err := unix.Mkfifo(filepath.Join(dir, ".env.pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	v := New(dir)
	for text, name := range map[string]string{
		"first-Value-001": "API_KEY", `quoted "Value" #2`: "DB_PASSWORD", "p@ss-Value-003": "DATABASE_URL",
		"line-one-Value-4\nline two": "SIGNING_KEY", "conn-Value-005": "CONNECTION", "commented-Value-6": "OLD_TOKEN",
	} {
		expect(t, v, text, name+" from .env")
	}
	expect(t, v, "nested-Value-007", "WEB_SECRET from apps/web/.env.local")
	expect(t, v, "elevenchars ordinary-long-name your-token-goes-here ./certs/server.key template-Value-8 foreign-Value-09", "")
}

func TestEnvFilesElsewhereInTheWorkTree(t *testing.T) {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"repo/.env": "root-Value-0001", "repo/apps/api/.env": "sibling-Value-02", "repo/config/dev": "linked-Value-003", ".env": "beyond-Value-004",
	} {
		write(t, dir, name, "API_KEY="+value)
	}
	sh(t, dir+"/repo", `git init -q; mkdir apps/web; ln -s "$PWD/config/dev" apps/web/.env; ln -s ../../../.env apps/web/.env.local`)
	v := New(dir + "/repo/apps/web")
	expect(t, v, "root-Value-0001", "API_KEY from ../../.env")
	expect(t, v, "sibling-Value-02", "API_KEY from ../api/.env")
	expect(t, v, "linked-Value-003", "API_KEY from .env")
	expect(t, v, "beyond-Value-004", "")
}

func TestAssignmentsLeaveOutComments(t *testing.T) {
	if got := maps.Collect(Assignments("A=1\n# A=2\n")); len(got) != 1 || got["A"] != "1" {
		t.Errorf("got %v", got)
	}
}

func TestTrackedValuesAreNotSecret(t *testing.T) {
	for name, script := range map[string]string{
		"version 2": "git init -q; git add a sub/compose.yml",
		"version 3": "git init -q; git add sub/compose.yml; git add -N a",
		"version 4": "git init -q; git add a sub/compose.yml; git update-index --index-version 4",
		"sha256":    "git init -q --object-format=sha256; git add a sub/compose.yml",
		"git file":  "git init -q --separate-git-dir store; git add a sub/compose.yml",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "sub/.env", "A_TOKEN=public-Value-01\nB_TOKEN=hidden-Value-02")
			write(t, dir, "a/"+strings.Repeat("n", 200), "")
			write(t, dir, "sub/compose.yml", "token: public-Value-01")
			write(t, dir, "sub/untracked.log", "hidden-Value-02")
			sh(t, dir, script)
			pinned := New(dir + "/sub")
			pinned.Pin()
			for _, v := range []*Values{New(dir + "/sub"), pinned} {
				expect(t, v, "public-Value-01", "")
				expect(t, v, "hidden-Value-02", "B_TOKEN from .env")
			}
		})
	}
}

func TestPinnedValuesStaySecret(t *testing.T) {
	for _, script := range []string{
		"cat .env >> a.txt", "cp .env b.txt; git add b.txt; git commit -qm b", "git add -f .env", "mv .env b.txt",
		"cat .env >> a.txt; touch -t 200001010000 a.txt",
	} {
		dir := t.TempDir()
		sh(t, dir, "git init -q; echo a > a.txt; git add a.txt; echo A_TOKEN=hidden-Value-01 > .env")
		v := New(dir)
		v.Pin()
		sh(t, dir, script)
		expect(t, New(dir), "hidden-Value-01", "") // the act works on a set that is not pinned
		expect(t, v, "hidden-Value-01", "A_TOKEN from .env")
	}
}

func FuzzUntrustedBytes(f *testing.F) {
	f.Add("A_TOKEN=\"a\\\"b\"\nU=a://u:p@h " + url.QueryEscape(password))
	v := new(Values)
	v.Add("DB", password)
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range envSecrets(text) {
			if len(value) < minFound {
				t.Errorf("%q is too short", value)
			}
		}
		if got := v.Redact(text + password); strings.Contains(got, password) {
			t.Errorf("left in %q", got)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, ".env", "A_TOKEN=hidden-Value-01")
	write(b, dir, "src/a/b.go", "")
	const address = "https://example.com/docs/reference/index.html?q=a%20b"
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			New(dir).Find(address)
		}
	})
	for name, text := range map[string]string{"url": address, "1MB": strings.Repeat("const someLongIdentifier = f(a % b, \"\\n\");\n", 25000)} {
		b.Run(name, func(b *testing.B) {
			v := New(dir)
			for b.Loop() {
				v.Find(text)
			}
		})
	}
}
