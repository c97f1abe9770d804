package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// work times real jobs, launch included.
func (b *bench) work() {
	job := func(title, dir, before, script string, rounds int) {
		argv := []string{"sh", "-c", script}
		compare(title, rounds,
			&subject{name: "without guard", dir: dir, before: before, argv: argv},
			&subject{name: "under guard", dir: dir, before: before, argv: b.confined(argv...)},
			&subject{name: "under guard, without namespaces", dir: dir, before: before, argv: b.withoutNamespaces(argv...)},
			&subject{name: "launch and exit alone", dir: dir, before: before, argv: b.confined("true")},
		)
	}
	job("`git status` 40 times, on 10,000 files", b.repository("large", 10_000), "", "for i in $(seq 40); do git status >/dev/null; done", 31)

	dir := b.folder("go")
	shell(dir, `git init -q && echo out > .gitignore && echo 'module m' > go.mod &&
		echo 'package main; import "fmt"; func main() { fmt.Println() }' > main.go`)
	job("`go build` with a cold cache", dir, "rm -rf out", "GOCACHE=$PWD/out/cache go build -o out/m .", 7)

	dir = b.folder("archive")
	shell(dir, `git init -q && printf 'out\n*.tgz\n' > .gitignore && tar czf src.tgz -C "$(go env GOROOT)" src`)
	job("unpacking Go's source archive", dir, "rm -rf out; sync", "mkdir out && tar xzf src.tgz -C out --no-same-owner --no-same-permissions", 15)
	job("the same, keeping modes and owners as root does", dir, "rm -rf out; sync", "mkdir out && tar xzpf src.tgz -C out", 15)

	dir = b.folder("npm")
	shell(dir, `git init -q && printf 'node_modules\nstore\n' > .gitignore && mkdir store && echo '{}' > package.json &&
		for p in "$(npm root -g)"/npm/node_modules/[a-z]*/; do tar czf "store/$(basename "$p").tgz" -C "$p/.." "$(basename "$p")"; done`)
	job("unpacking packages with `npm install`", dir, "rm -rf node_modules store/cache; sync",
		"npm install --offline --cache store/cache --no-save --no-audit --no-package-lock --ignore-scripts --force "+b.standalone(dir), 7)
}

// standalone lists the packed packages that depend on no other, so that no registry is needed.
func (b *bench) standalone(dir string) string {
	return shell(dir, `for f in store/*.tgz; do tar xzOf $f "$(basename $f .tgz)/package.json" | grep -qE '"(peer|optional)?[dD]ependencies"' || printf './%s ' $f; done`)
}

// idle shows what a supervisor with nothing to do costs. It reads Linux's /proc.
func (b *bench) idle() {
	_, supervisor, stop := b.idleRun(b.repository("idle", 1000))
	defer stop()
	cpu := func() time.Duration {
		var total, one time.Duration
		for line := range strings.Lines(shell("/", fmt.Sprintf("cat /proc/%d/task/*/schedstat", supervisor.Process.Pid))) {
			must(fmt.Sscan(line, &one))
			total += one
		}
		return total
	}
	time.Sleep(5 * time.Second)
	before := cpu()
	time.Sleep(30 * time.Second)
	_, memory, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", supervisor.Process.Pid)))), "VmRSS:")
	fmt.Printf("\nAn idle supervisor, on 1,000 files: %s kB resident, and %v of CPU in 30 s.\n", strings.Fields(memory)[0], cpu()-before)
}
