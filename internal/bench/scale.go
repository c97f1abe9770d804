package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guard/presets"
)

// scale times the other commands, each on a usual input and on one far larger.
func (b *bench) scale() {
	dir := b.folder("inputs")
	write := func(name string, count int, line func(i int) string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(line(i) + "\n")
		}
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(text.String()), 0o644))
		return path
	}
	guard := func(name, dir string, args ...string) *subject {
		return &subject{name: name, dir: dir, argv: append([]string{b.guard}, args...)}
	}
	rules := func(count int) string {
		return write(fmt.Sprint(count, ".yaml"), count+1, func(i int) string {
			if i == 0 {
				return "presets:\n base:\n  rules:"
			}
			return fmt.Sprintf("  - {command: tool%d, args: [run], verdict: deny, reason: No.}", i)
		})
	}
	script := func(count int) string {
		return "python3 " + write(fmt.Sprint("s", count, ".py"), count, func(i int) string {
			return fmt.Sprintf("def step%d(rows):\n    return [row.get('name', '') for row in rows if row['size'] > %[1]d]", i)
		})
	}
	commands := strings.Split(usualCommands, "\n")
	transcript := func(count int) string {
		return write(fmt.Sprint("t", count, "/a.jsonl"), count, func(i int) string {
			return fmt.Sprintf(`{"type":"assistant","cwd":%q,"message":{"content":[{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%q}}]}}`+
				"\n"+`{"type":"user","message":{"content":[{"type":"tool_result","content":%q}]}}`,
				dir, i, fmt.Sprint(commands[i%len(commands)], " # ", i), strings.Repeat("a line of output\n", 100))
		})
	}
	journal := func(count int) string {
		project := b.folder(fmt.Sprint("journal", count))
		state := must(presets.UserDirs(presets.Env{"HOME": b.home})).For(project).ProjectState
		write(must(filepath.Rel(dir, state))+"/journal.jsonl", count, func(i int) string {
			return fmt.Sprintf(`{"v":1,"time":"2027-01-01T00:00:00Z","kind":"refused","source":"hook","rule":"git.push","subject":"git push origin b%d"}`, i)
		})
		return project
	}
	compare("other commands", 5,
		&subject{name: "an empty Go program", argv: []string{b.empty}},
		guard("`check`, 10 rules", dir, "check", "--config", rules(10), "make test"),
		guard("`check`, 1,000 rules", dir, "check", "--config", rules(1000), "make test"),
		guard("`check`, a Python script of 50 kB", dir, "check", script(550)),
		guard("`check`, a Python script of 5 MB", dir, "check", script(55_000)),
		guard("`log`, 1,000 lines", journal(1000), "log"),
		guard("`log`, a million lines", journal(1_000_000), "log"),
		guard("`replay`, 1,000 calls", dir, "replay", transcript(1000)),
		guard("`replay`, 100,000 calls in 200 MB", dir, "replay", transcript(100_000)),
		guard("`presets`", dir, "presets"),
		guard("`run --dry-run`", dir, "run", "--dry-run", "claude"),
		guard("`doctor`", dir, "doctor"),
	)
	for _, files := range []int{50_000, 500_000} {
		repo := b.repository(fmt.Sprint("files", files), files)
		changed := guard("`run -- /bin/true`, 20 files changed", repo, "run", "/bin/true")
		changed.before = "for i in $(seq 20); do echo x >> src/p$i/f$((i*20)).txt; done"
		compare(fmt.Sprint(files, " files"), 5,
			&subject{name: "`git status`", dir: repo, argv: []string{"git", "status"}},
			changed, guard("`undo`", repo, "undo"))
		shell(b.home, "rm -rf "+repo)
	}
}
