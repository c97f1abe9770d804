package main

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/sandbox"
	"guard/presets"
)

// The dry run is held against the policy that a real run saves for its hook.
func TestDryRunShowsWhatARunHas(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Repo()
		w.Write("~/.npmrc", "registry=https://mirror.example/npm/\n//mirror.example/npm/:_authToken=made-up-0123456789\n")
		w.Write("~/.cache/node-gyp/22.1.0/installVersion", "")
		w.Write("~/.gitconfig", "[core]\nexcludesFile = ~/ignored\n")
		w.Write("~/ignored", "")
		w.Write("~/.config/fish/config.fish", "")
		w.Presets("presets: {base: {allow: [~/.config, ~/.new], ports: [5432]}}")
		argv := []string{"--", "sh", "-c", `cat "$GUARD_RUN"/policy* > saved`}

		const files = "find ~ | sort"
		before := w.Sh(files).Stdout
		dry := w.Guard(append([]string{"run", "--dry-run"}, argv...)...).Succeeds().Says("mirror.example", "node-gyp").Stdout
		if after := w.Sh(files).Stdout; after != before {
			t.Errorf("the dry run has made files:\n%s", after)
		}

		w.Guard(append([]string{"run"}, argv...)...).Succeeds()
		policy, err := presets.Load(w.Path("saved"))
		guardtest.Check(t, err)
		rows := func(text string) (rows []string) {
			for line := range strings.Lines(strings.ReplaceAll(text, "; will be created", "")) {
				row := strings.Join(strings.Fields(line), " ")
				kind, _, _ := strings.Cut(row, " ")
				if slices.Contains(strings.Fields("write read read-only hidden network send query port expose socket secret rule on"), kind) &&
					!strings.HasSuffix(row, "(guard)") && !strings.Contains(row, policy.Dirs.Runs()) {
					rows = append(rows, row)
				}
			}
			return rows
		}
		if got, want := rows(dry), rows(describePolicy(policy, sandbox.Host{})); !slices.Equal(got, want) {
			t.Errorf("the dry run shows\n%s\n\nbut the run has\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}
