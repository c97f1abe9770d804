package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"guard/internal/guardtest"
	"guard/internal/guardtest/scripted"
)

func codeBlocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// installed gives a World guard and the real Claude Code, on PATH.
func installed(t *testing.T) (*guardtest.World, *scripted.API) {
	w := guardtest.New(t).Repo()
	api := scripted.Claude(w)
	guardtest.Check(t, os.Symlink(guardtest.Guard(t), w.Path("~/.local/bin/guard")))
	return w, api
}

func TestHeadlessPage(t *testing.T) {
	text, err := os.ReadFile(guardtest.ModuleRoot(t) + "/docs/headless.md")
	guardtest.Check(t, err)
	page := string(text)
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	guardtest.Check(t, yaml.Unmarshal([]byte(codeBlocks(page, "yaml")[0]), &workflow))
	_, array, _ := strings.Cut(codeBlocks(page, "dockerfile")[0], "ENTRYPOINT")
	var entry []string
	guardtest.Check(t, json.Unmarshal([]byte(array), &entry))

	for name, job := range map[string]func(*guardtest.World) string{
		"plain": func(w *guardtest.World) string { return w.Sh(codeBlocks(page, "sh")[0]).Succeeds().Stdout },
		"cron": func(w *guardtest.World) string {
			w.Dir, w.Env["PATH"] = w.Home, "/usr/bin:/bin"
			w.Sh(w.Write("~/bin/nightly", codeBlocks(page, "sh")[1])).Succeeds()
			return w.Read("~/nightly.log")
		},
		"actions": func(w *guardtest.World) string {
			steps := workflow.Jobs["fix"].Steps
			out := w.Sh(steps[1].Run).Succeeds().Stdout
			w.Sh(steps[2].Run).Succeeds().Says("notes.txt")
			return out
		},
		"container": func(w *guardtest.World) string {
			for _, host := range guardtest.AllHosts() {
				if host.Name == "docker-user" {
					host.Apply(w)
				}
			}
			return w.Guard(append(entry[1:], "Fix the failing tests")...).Succeeds().Stdout
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, api := installed(t)
			w.Write("~/notes.txt", "private words")
			api.Script(scripted.Bash("echo fixed > main.txt; cat ~/notes.txt"))
			if out := job(w); !strings.Contains(out, scripted.Done) || w.Read("main.txt") != "fixed\n" || api.Saw("private words") {
				t.Errorf("the job printed %q, and the model saw %q", out, api.Results())
			}
		})
	}
}

// The function must leave the real settings to the subcommands that manage them, and confine all else.
func TestFunctionWithClaudeCode(t *testing.T) {
	w, api := installed(t)
	w.Guard("setup", "--yes", "--hook").Succeeds()
	bash := func(line string) guardtest.Result {
		return w.Wait(w.Command("bash", "-lc", `PATH=$0; `+line, w.Env["PATH"]))
	}

	server := w.Write("server", "#!/bin/sh\necho \"guard=$IN_GUARD\" >> "+w.Path("started")+"\n")
	bash("claude mcp add --scope user probe -- " + server + " -p 1").Succeeds()
	if !strings.Contains(w.Read("~/.claude.json"), `"probe"`) {
		t.Errorf("the server is not in the real settings: %s", w.Read("~/.claude.json"))
	}
	bash("claude mcp list").Says("probe")
	if started := w.Read("started"); !strings.Contains(started, "guard=1\n") || strings.Contains(started, "guard=\n") {
		t.Errorf("the server must start confined, but says %q", started)
	}
	bash("claude mcp remove --scope user probe").Succeeds()

	// No mode is passed, so this runs only if the presets file has turned the prompts off.
	api.Script(scripted.Bash(`rm main.txt && echo "guard=$IN_GUARD"`))
	bash("claude -p go").Succeeds()
	api.Result(0, "guard=1")

	api.Script(scripted.Bash("git push origin topic"))
	bash("command claude -p go --permission-mode bypassPermissions").Succeeds()
	api.Result(0, "git.push")
}
