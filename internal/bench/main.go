// Bench times whole processes: guard beside an empty Go program, beside its peers, and around real work.
// `make bench` runs it from the module's root, with a throw-away home.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bench holds the programs under test and the throw-away home.
type bench struct {
	module, home           string
	guard, empty, weakhost string
	rounds                 int
	calls                  string
}

func main() {
	b := &bench{module: must(os.Getwd())}
	flag.IntVar(&b.rounds, "rounds", 500, "rounds for the quick subjects")
	flag.StringVar(&b.calls, "calls", "", "a `file` of hook payloads, one a line, to draw the hook's sample from")
	only := flag.String("only", "launch,hook,work,idle", "the parts to run; scale is one more")
	flag.Parse()

	b.home = must(os.MkdirTemp("/var/tmp", "guard-bench-")) // not /tmp, which a sandbox may write to
	defer shell("/", "chmod -R u+w "+b.home+"; rm -rf "+b.home)
	b.guard, b.empty, b.weakhost = b.home+"/bin/guard", b.home+"/bin/empty", b.home+"/bin/weakhost"
	// All are copied, so that each is as freshly cached as an installed program.
	shell(b.module, "go build -trimpath -ldflags '-s -w' -o "+b.home+"/built/ ./internal/bench/empty ./internal/guardtest/weakhost && cp bin/guard "+
		b.home+"/built && cp -r "+b.home+"/built "+b.home+"/bin")
	path := strings.Join([]string{b.module + "/.tools/node_modules/.bin", filepath.Dir(must(exec.LookPath("go"))),
		filepath.Dir(must(exec.LookPath("node"))), "/usr/bin", "/bin", b.module + "/.tools/conda/bin"}, ":")
	os.Clearenv()
	for name, value := range map[string]string{"HOME": b.home, "PATH": path, "LANG": "C.UTF-8", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"} {
		check(os.Setenv(name, value))
	}
	shell(b.home, "git config --global user.name Bench && git config --global user.email bench@example.com")

	for _, part := range []struct {
		name string
		run  func()
	}{{"launch", b.launch}, {"hook", b.hook}, {"work", b.work}, {"idle", b.idle}, {"scale", b.scale}} {
		if slices.Contains(strings.Split(*only, ","), part.name) {
			part.run()
		}
	}
}

func (b *bench) folder(name string) string {
	dir := filepath.Join(b.home, "code", name)
	check(os.MkdirAll(dir, 0o755))
	return dir
}

// repository has its files in folders of twenty. It is left to age, as a real one has, so that timestamps can be trusted.
func (b *bench) repository(name string, files int) string {
	dir := b.folder(name)
	for i := range files {
		path := filepath.Join(dir, "src", fmt.Sprint("p", i/20), fmt.Sprint("f", i, ".txt"))
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintln("line of file", i), 60)), 0o644))
	}
	shell(dir, "git init -q && git add -A && git -c gc.auto=0 commit -qm first && git gc -q && sleep 2.1")
	return dir
}

// peer is nil if the program is not installed.
func peer(dir string, every int, command string) *subject {
	argv := strings.Fields(command)
	if _, err := exec.LookPath(argv[0]); err != nil {
		fmt.Fprintln(os.Stderr, argv[0], "is not installed")
		return nil
	}
	return &subject{name: "`" + command + "`", dir: dir, argv: argv, every: every}
}

func (b *bench) confined(argv ...string) []string {
	return append([]string{b.guard, "run", "--"}, argv...)
}

func (b *bench) withoutNamespaces(argv ...string) []string {
	return append([]string{b.weakhost, "namespaces"}, b.confined(argv...)...)
}

// withPresets is the environment of a user who has a presets file of 40 lines.
func (b *bench) withPresets() []string {
	shell(b.home, "mkdir -p config/guard notes && cp "+b.module+"/internal/bench/presets.yaml config/guard")
	return []string{"XDG_CONFIG_HOME=" + b.home + "/config"}
}

func (b *bench) launch() {
	empty, repo := b.folder("empty"), b.repository("small", 100)
	compare("launch", b.rounds,
		&subject{name: "an empty Go program", dir: empty, argv: []string{b.empty}},
		&subject{name: "`guard run -- /bin/true` in an empty folder", dir: empty, argv: b.confined("/bin/true")},
		&subject{name: "the same with a presets file", dir: empty, argv: b.confined("/bin/true"), env: b.withPresets()},
		&subject{name: "the same in a repository of 100 files", dir: repo, argv: b.confined("/bin/true")},
		&subject{name: "an empty Go program, through the simulator of a host without namespaces", dir: empty, argv: []string{b.weakhost, "namespaces", b.empty}},
		&subject{name: "`guard run -- /bin/true` on that host", dir: empty, argv: b.withoutNamespaces("/bin/true")},
		peer(empty, 5, "bwrap --ro-bind / / --unshare-all /bin/true"),
		peer(b.folder("codex"), 25, "codex sandbox -- /bin/true"),
		peer(b.folder("srt"), 25, "srt /bin/true"),
	)
}
