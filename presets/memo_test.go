package presets_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

func TestMemoChangesNothing(t *testing.T) {
	w := guardtest.New(t)
	memo := w.Path("~/.local/state/guard/presets.memo")
	resolve := func(req presets.Request) *presets.Policy {
		req.Dir, req.Env, req.Command = w.Dir, w.Env, "claude"
		p, err := presets.Resolve(req)
		guardtest.Check(t, err)
		p.EnvPolicy = presets.EnvPolicy{} // the hook has no use for it
		return p
	}
	agrees := func(when string) {
		for range 2 {
			if got, want := resolve(presets.Request{Judging: true, ForHook: true}), resolve(presets.Request{Judging: true}); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: the memo gives another policy", when)
			}
		}
	}
	for _, host := range []string{"a.example", "b.example"} { // of one size, and within one tick of the clock
		w.Presets(`presets:
  a: {hosts: [` + host + `], allow: [~/.a], swap-login: false, on-failure: pass, rules: [{command: git push, verdict: ask}], include: b}
  b: {wrappers: {w: {run: [/bin/true], max-per-hour: 0}}, secrets: {A: [a.example]}}
auto-presets: [{command-pattern: ^cl, presets: a}]`)
		agrees(host)
	}

	kept, err := os.ReadFile(memo)
	guardtest.Check(t, err)
	at := bytes.LastIndex(kept, []byte("b.example"))
	kept[at] = 'x'
	guardtest.Check(t, os.WriteFile(memo, kept, 0o600))
	if !resolve(presets.Request{Judging: true, ForHook: true}).MaySend("x.example", 0) {
		t.Error("the memo is not used")
	}
	if p := resolve(presets.Request{ForHook: true}); p.MaySend("x.example", 0) || p.Readable(memo) {
		t.Error("a sandbox depends on the memo, or can reach it")
	}
	guardtest.Check(t, os.WriteFile(memo, kept[:at], 0o600))
	agrees("after damage")
}
