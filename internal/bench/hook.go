package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const usualCommands = `git status --short
git diff main...HEAD -- src/p1 | head -100
go test ./... 2>&1 | tail -20
cd src && grep -rn "func main" --include='*.go' . | head
npm run build && npm test -- --run
git add -A && git commit -m "fix: handle empty input"
sed -n '1,80p' src/p0/f1.txt
for f in src/*/; do ls "$f" | wc -l; done
gh pr view 12 --json title,body --jq .title`

type payload struct {
	Event string          `json:"hook_event_name"`
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
	Dir   string          `json:"cwd"`
}

// sample writes a payload for each round, moved into the project. They are judged, never run.
func (b *bench) sample(project string) []string {
	var calls []payload
	if b.calls == "" {
		for command := range strings.SplitSeq(usualCommands, "\n") {
			calls = append(calls, payload{Tool: "Bash", Input: must(json.Marshal(map[string]string{"command": command}))})
		}
	} else {
		for line := range strings.Lines(string(must(os.ReadFile(b.calls)))) {
			var call payload
			check(json.Unmarshal([]byte(line), &call))
			call.Input = []byte(strings.ReplaceAll(string(call.Input), call.Dir, project))
			calls = append(calls, call)
		}
		calls = slices.DeleteFunc(calls, func(call payload) bool { return call.Tool != "Bash" })
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	}
	var files []string
	for i, call := range calls[:min(len(calls), b.rounds)] {
		call.Event, call.Dir = "PreToolUse", project
		files = append(files, filepath.Join(b.folder("payloads"), fmt.Sprint(i)))
		check(os.WriteFile(files[i], must(json.Marshal(call)), 0o644))
	}
	return files
}

// idleRun starts a run that does nothing, and returns its folder and its supervisor.
func (b *bench) idleRun(project string) (dir string, supervisor *exec.Cmd, stop func()) {
	argv := b.confined("sh", "-c", `echo "$GUARD_RUN"; exec sleep 1000`)
	supervisor = exec.Command(argv[0], argv[1:]...)
	supervisor.Dir = project
	out := must(supervisor.StdoutPipe())
	check(supervisor.Start())
	must(fmt.Fscanln(out, &dir))
	return dir, supervisor, func() { _, _ = supervisor.Process.Signal(syscall.SIGTERM), supervisor.Wait() }
}

func (b *bench) hook() {
	project := b.repository("hooked", 100)
	inputs := b.sample(project)
	run, _, stop := b.idleRun(project)
	defer stop()
	other := peer(project, 10, "cc-safety-net hook --coding-cli")
	if other != nil {
		other.inputs = inputs
	}
	compare("one tool call", b.rounds,
		&subject{name: "an empty Go program", dir: project, argv: []string{b.empty}, inputs: inputs},
		&subject{name: "`guard hook` with a run's policy and supervisor", dir: project, argv: []string{b.guard, "hook", "--run", run}, inputs: inputs},
		&subject{name: "`guard hook` alone", dir: project, argv: []string{b.guard, "hook"}, inputs: inputs},
		&subject{name: "the same with a presets file", dir: project, argv: []string{b.guard, "hook"}, inputs: inputs, env: b.withPresets()},
		other,
	)
}
