package hook_test

import (
	"runtime"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/shell"
)

type bigCase struct{ name, command, rule string }

// fill repeats a unit up to just under the limit of size.
func fill(head, unit, tail string) string {
	return head + strings.Repeat(unit, (shell.MaxSize-len(head)-len(tail))/len(unit)) + tail
}

func pastLimits() []bigCase {
	cases := []bigCase{
		{"size", strings.Repeat("a", shell.MaxSize+1), "shell.limit"},
		{"closed nesting", strings.Repeat("$(a ", 200) + strings.Repeat(")", 200), "shell.limit"},
		{"doubling text", "a=xx;" + strings.Repeat("a=$a$a;", 64), "shell.limit"},
		{"doubling words", "a='x x';" + strings.Repeat("set -- $a $a; a=$*;", 64), "shell.limit"},
		{"doubling calls", "a() { :; };" + doubling(), "shell.limit"},
		{"eval of itself", `a='eval "$a"'; eval "$a"`, "shell.limit"},
		{"options times operands", "rm" + strings.Repeat(" -f", 100_000) + strings.Repeat(" a", 100_000), "shell.limit"},
		{"wrappers", fill("", "sudo ", "ls"), "shell.limit"},
	}
	for _, unit := range []string{"$(", "(", "{ ", "if ", "${a:-", `"$(`, "$((", "<(", "a() ", "time "} {
		cases = append(cases, bigCase{unit, fill("", unit, ""), "shell.limit"})
	}
	return append(cases, bigCase{"[[ !", fill("[[ ", "! ", "a ]]"), "shell.limit"}, bigCase{"[[ &&", fill("[[ ", "a && ", "a ]]"), "shell.limit"})
}

func doubling() (text string) {
	for name := 'b'; name <= 'z'; name++ {
		text += string(name) + "() { " + strings.Repeat(string(name-1)+";", 3) + " };"
	}
	return text + "z"
}

func withinLimits() []bigCase {
	return []bigCase{
		{"paths in a here-document", fill("cat > list <<EOF\n", "src/a/b/c.txt\n", "EOF\n"), ""},
		{"brackets in a here-document", fill("cat > list <<'EOF'\n", "$((", "\nEOF\n"), ""},
		{"lines read in a loop", fill("while read f; do ls \"$f\"; done <<EOF\n", "src/a/b/c.txt\n", "EOF\n"), ""},
		{"paths to delete", fill("rm", " src/a/b/c.txt", ""), "delete.inside"},
		{"statements", fill("", "ls -l src/a.txt;", "git push"), "git.push"},
		{"a list", fill("", "ls -l src/a && ", "git push"), "git.push"},
		{"a pipeline", fill("cat .env", " | head -n 1000", ""), "secret.print"},
		{"appends", fill("", "echo some text >> notes;", ""), ""},
		{"subshells", fill("", "a=$(echo b c d e);", ""), ""},
		{"branches", fill("if a; then b; ", "elif a; then b=1; ", "fi"), ""},
		{"a sum", fill("echo $((", "1000 + ", "1))"), ""},
		{"short forms", fill("", "for a (b) ", "ls"), "shell.syntax"},
		{"braces", "echo " + strings.Repeat("{a,b}", 30) + " {1..999999999}", ""},
	}
}

func TestBigInput(t *testing.T) {
	judge := newProject(t).judge("")
	allocated := func() uint64 {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return m.TotalAlloc
	}
	for _, c := range append(pastLimits(), withinLimits()...) {
		before := allocated()
		got := judge(c.command)
		if got.Rule != c.rule || len(got.Message) > 2000 || len(got.Loss.Paths) > 2001 {
			t.Errorf("%s: got %q, want %q: %.2000s", c.name, got.Rule, c.rule, got.Message)
		}
		// All that was ever allocated bounds the peak, and would show work that is not linear.
		most := uint64(300 << 20)
		if c.rule == "shell.limit" {
			most = 100 << 20
		}
		if used := allocated() - before; used > most {
			t.Errorf("%s: allocates %d MB", c.name, used>>20)
		}
	}
}

func BenchmarkBigInput(b *testing.B) {
	judge := newProject(b).judge("")
	for _, c := range append(pastLimits(), withinLimits()...) {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				judge(c.command)
			}
		})
	}
}

func BenchmarkUsualCall(b *testing.B) {
	p := newProject(b)
	policy := p.policy("")
	payload := []byte(`{"tool_name":"Bash","tool_input":{"command":"cd src && go test ./... 2>&1 | grep -v ok | tail -20; git diff main.txt"}}`)
	for b.Loop() {
		call, _ := hook.Parse(payload)
		hook.New(policy).Judge(call)
	}
}
