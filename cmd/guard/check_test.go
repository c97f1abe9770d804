package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestCheck(t *testing.T) {
	w := guardtest.New(t)
	w.Write("src/a.txt", "kept")
	w.Guard("check", "ls").Succeeds().Says("pass")
	w.Guard("check", "rm -rf src").Succeeds().Says("save delete.inside")
	w.Guard("check", "rm -rf src", "--preset", "strict").Exits(1).Says("deny delete.inside", "guard trash")
	w.Guard("check", "--", "git", "push", "--force").Exits(1).Says("deny git.push")
	w.Guard("check", "--json", "npm publish").Exits(1).Says(`"verdict": "ask"`)
	w.Guard("check", "--url", "https://x.example/?q=go").Succeeds()
	w.Guard("check", "--url", "https://x.example/?q="+strings.Repeat("a", 101)).Exits(1).Says("url.query")
	w.Guard("check", "--read", "src/a.txt").Succeeds()
	w.Guard("check", "--read", "/etc/hosts").Succeeds()
	w.Guard("check", "--read", "~/.ssh/id_rsa").Exits(1).Says("secret.print")
	w.Guard("check", "--read", "../other/a").Exits(1).Says("read.outside", "guard allow --read")
	w.Guard("check", "--write", "new.txt").Succeeds()
	w.Guard("check", "--write", "../other/a").Exits(1).Says("write.outside")
	w.Guard("check").Exits(2).Says("name one thing")
	w.Guard("check", "ls", "--read", "a").Exits(2).Says("name one thing")
	w.Guard("check", "--preset", "strcit", "ls").Exits(2).Says(`"strict"`)
	if w.Read("src/a.txt") != "kept" {
		t.Error("check ran the command")
	}
}

func TestCheckBatch(t *testing.T) {
	w := guardtest.New(t)
	line := func(dir, command string) string {
		return fmt.Sprintf(`{"cwd": %q, "tool_name": "Bash", "tool_input": {"command": %q}}`, dir, command)
	}
	remove := "rm -r " + w.Home + "/a/x"
	cmd := w.GuardCommand("check", "--batch")
	cmd.Stdin = strings.NewReader("\uFEFF" + line(w.Home+"/a", remove) + "\r\n{broken\n\n" + line(w.Home+"/b", remove) + "\n" + line("", "ls"))
	var got []string
	for text := range strings.Lines(w.Wait(cmd).Succeeds().Stdout) {
		var answer judgement
		guardtest.Check(t, json.Unmarshal([]byte(text), &answer))
		got = append(got, answer.Verdict+" "+answer.Rule)
	}
	if want := "save delete.inside,deny hook.payload,deny delete.outside,pass "; strings.Join(got, ",") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
