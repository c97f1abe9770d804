package replay

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// bash returns a transcript's line that holds one call for each command.
func bash(dir string, commands ...string) string {
	items := []string{`{"type":"text","text":"a"}`}
	for _, command := range commands {
		quoted, _ := json.Marshal(command)
		items = append(items, fmt.Sprintf(`{"type":"tool_use","id":"t","name":"Bash","input":{"command":%s}}`, quoted))
	}
	return fmt.Sprintf(`{"type":"assistant","cwd":%q,"message":{"role":"assistant","content":[%s]}}`+"\n", dir, strings.Join(items, ","))
}

func options(w *guardtest.World, paths ...string) Options {
	return Options{Paths: paths, Project: w.Project, Examples: 2, Policy: func(project string) (*presets.Policy, error) {
		return presets.Resolve(presets.Request{Dir: project, Env: w.Env, Command: "claude", Judging: true})
	}}
}

func run(t testing.TB, o Options) *Report {
	t.Helper()
	r, err := Run(o)
	guardtest.Check(t, err)
	return r
}

func TestCountsAndExamples(t *testing.T) {
	w := guardtest.New(t)
	filler := strings.Repeat(bash(w.Project, "ls"), 2000) // several batches
	name := w.Write("~/t/a.jsonl", bash(w.Project, "git push", "git reset --hard")+filler+
		bash(w.Project, "git push")+bash(w.Project, "git push -f")+filler+bash(w.Project, "git push origin"))
	w.Write("~/t/notes.txt", bash(w.Project, "git push"))
	r := run(t, options(w, w.Path("~/t")))
	if want := (Counts{Calls: 4005, Pass: 4000, Save: 1, Deny: 4}); r.Counts != want || r.Transcripts != 1 || len(r.Rules) != 2 {
		t.Fatalf("got %+v, want %+v", r, want)
	}
	var got []string
	for _, e := range r.Rules[0].Examples {
		got = append(got, fmt.Sprintf("%s %s:%d %s", r.Rules[0].ID, e.File, e.Line, e.Subject))
	}
	if want := []string{"git.push " + name + ":1 git push", "git.push " + name + ":2003 git push -f"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBrokenLinesAreCountedAndPassedOver(t *testing.T) {
	w := guardtest.New(t)
	push := bash(w.Project, "git push")
	text := "\ufeff" + push + "\n" +
		`{"type":"user","message":{"content":"say \"tool_use\""}}` + "\n" +
		`{"type":"user","message":{"content":"tool_use"}}` + "\n" +
		`{"tool_name":"Bash","tool_input":{"command":"git push"}}` + "\n" +
		"\x00\xff\n" + "[]\n" + push[:90] + "\n" + `{"a":"` + strings.Repeat("a", maxLine+1<<20) + "\"}\n" +
		strings.TrimSpace(push)
	r := run(t, options(w, w.Write("a.jsonl", strings.ReplaceAll(text, "\n", "\r\n"))))
	if want := (Counts{Calls: 3, Deny: 3, BrokenLines: 4}); r.Counts != want {
		t.Errorf("got %+v, want %+v", r.Counts, want)
	}
}

func TestProjectIsWhereTheTranscriptBegan(t *testing.T) {
	w := guardtest.New(t)
	w.Write("~/code/bad/.guard.yaml", "no-such-key: 1")
	start := fmt.Sprintf(`{"type":"user","cwd":%q}`+"\n", w.Project)
	r := run(t, options(w, w.Write("a.jsonl", start+bash(w.Path("src"), "rm -r ../docs")+bash(w.Path("~/code/bad"), "ls"))))
	if want := (Counts{Calls: 1, Save: 1, Unjudged: 1}); r.Counts != want || len(r.Problems) != 1 {
		t.Errorf("got %+v, want %+v", r, want)
	}
}

func TestCommand(t *testing.T) {
	w := guardtest.New(t)
	w.Guard("replay").Exits(1).Says("cannot read transcripts", ".claude/projects")
	w.Write(".env", "API_KEY=hidden-Value-01")
	w.Write("~/.claude/projects/p/s/subagents/a.jsonl", bash(w.Project, "git push 'hidden-Value-01\x1b[2J'", "sed -n 1p a", "docker ps")+"{\n")
	text := w.Guard("replay").Succeeds().Says("Tool calls: 3.", "stopped: 1 ", "git.push", "[secret]", "a.jsonl:1", "broken lines 1")
	asJSON := w.Guard("replay", "--json", "--preset", "strict").Succeeds()
	if all := text.Stdout + asJSON.Stdout; strings.Contains(all, "hidden-Value") || strings.Contains(all, "\x1b") {
		t.Errorf("a secret or a control character got through:\n%s", all)
	}
	var r Report
	if err := json.Unmarshal([]byte(asJSON.Stdout), &r); err != nil || r.Deny != 2 {
		t.Errorf("strict: %v\n%s", err, asJSON.Stdout)
	}
	draft := w.Write("~/draft.yaml", "presets:\n  mine:\n    rules:\n      - {command: docker, verdict: ask, reason: No.}\n")
	w.Guard("replay", "--config", draft, "--preset", "mine").Succeeds().Says("ask 1")
	w.Guard("replay", "--preset", "strcit").Exits(1).Says("strict")
	guardtest.Check(t, os.Mkdir(w.Path("empty"), 0o700))
	w.Guard("replay", "empty").Exits(1).Says("no transcripts in empty")
}

func BenchmarkReplay(b *testing.B) {
	const calls = 100_000
	w := guardtest.New(b)
	commands := []string{
		"git status --short && git diff --stat HEAD~%d",
		"cd src && go test ./pkg%d/... 2>&1 | tail -20",
		"grep -rn 'func Test%d' --include='*.go' . | head",
		"git commit -m \"$(cat <<'EOF'\nFix case %d\n\nIt was wrong.\nEOF\n)\"",
		"for f in src/*.ts; do sed -n '1,%dp' \"$f\"; done",
		"gh pr view %d --json title | python3 -c 'import json,sys; print(json.load(sys.stdin))'",
		"rm -rf build/%d && npm run build",
		"git push origin fix-%d",
	}
	var text strings.Builder
	for i := range calls {
		text.WriteString(bash(w.Project, fmt.Sprintf(commands[i%len(commands)], i)))
	}
	o := options(w, w.Write("~/a.jsonl", text.String()))
	for b.Loop() {
		if r := run(b, o); r.Calls != calls {
			b.Fatalf("judged %d calls", r.Calls)
		}
	}
}
