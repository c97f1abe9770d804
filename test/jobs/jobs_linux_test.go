// Package jobs runs real work with real tools, without guard and with it, against registries that it serves itself.
//
// GUARD_JOBS=all adds the jobs whose tools are slow to install or to run. GUARD_JOBS=peers runs
// those too, under other sandboxes as well, and prints the rows of docs/compatibility.md.
package jobs

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// job is some work. Its scripts are for `bash -e`.
type job struct {
	name  string
	slow  bool
	tools []tool
	// before and after run outside the sandbox, and beside runs there while the work does.
	before, work, beside, after string
	// held runs inside before the work, and the user approves what guard holds of it.
	held string
	// in is the folder to start in, from the project.
	in string
	// notRoot is set where the tool refuses root.
	notRoot bool
	// expected matches the complaints that guard is meant to cause.
	expected string
}

// way is how a job's work is started. With no prefix it is started as it is.
type way struct {
	name   string
	host   guardtest.Host
	prefix func(w *guardtest.World) []string
	peer   bool
}

func ways() []way {
	all := []way{{name: "plain"}}
	for _, host := range guardtest.Hosts() {
		if slices.Contains([]string{"user", "ubuntu-24.04", "docker-root"}, host.Name) {
			all = append(all, way{name: host.Name, host: host, prefix: func(w *guardtest.World) []string {
				return append(slices.Clone(w.Prefix), guardtest.Guard(w.T), "run", "--")
			}})
		}
	}
	if os.Getenv("GUARD_JOBS") == "peers" {
		all = append(all[:2], peers...)
	}
	return all
}

// runAll runs each job in each way, in a network of their own.
func runAll(t *testing.T, jobs []job) {
	if os.Getenv("GUARD_JOBS") == "" {
		jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.slow })
	}
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	mirror := serveMirror(n)
	for _, j := range jobs {
		if j.notRoot && !hasSecondUser() {
			t.Logf("%s needs the tests to run as root, to have a second user", j.name)
			continue
		}
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			var usual []string
			row := "| " + j.name + " |"
			for _, way := range ways() {
				complaints, err := j.run(t, n, mirror, way)
				switch {
				case way.peer && err != nil:
					row += " fails |"
					t.Logf("%s: %v", way.name, err)
					continue
				case err != nil && way.prefix == nil:
					t.Fatalf("%s, without guard: %v", j.name, err)
				case err != nil:
					t.Errorf("%s, %s: %v", j.name, way.name, err)
				case way.prefix == nil:
					usual = complaints
					continue
				case !way.peer && len(complaints) > len(usual):
					t.Errorf("%s, %s: it complains of\n%s\nand without guard only of\n%s", j.name, way.name, strings.Join(complaints, "\n"), strings.Join(usual, "\n"))
				}
				row += " works |"
			}
			if !t.Failed() {
				t.Log(row)
			}
		})
	}
}

// hasSecondUser is false in the user namespace that Isolate makes for an ordinary user.
func hasSecondUser() bool {
	users, _ := os.ReadFile("/proc/self/uid_map")
	return !strings.HasSuffix(strings.TrimSpace(string(users)), " 1")
}

// run does a job in a new home, and returns the lines in which its work warned of something.
func (j job) run(t *testing.T, n *guardtest.Net, mirror *mirror, way way) (complaints []string, err error) {
	scope := &scope{TB: t}
	defer scope.close()
	w := way.host.Apply(n.World(scope))
	w.Ordinary = (w.Ordinary || j.notRoot) && hasSecondUser()
	w.Env["TOKEN"], w.Env["LOCAL_MIRROR"], w.Env["CURL_CA_BUNDLE"] = token, mirror.local, n.CAFile
	for _, install := range j.tools {
		install(w)
	}
	script := func(text string) []string { return []string{"bash", "-ec", "set -o pipefail\n" + text} }
	w.Wait(w.Command(script("git init -q\n" + j.before)...)).Succeeds()
	delete(w.Env, "TOKEN")

	w.Dir = w.Path(j.in)
	var prefix []string
	if way.prefix != nil {
		prefix = way.prefix(w)
	}
	if j.held != "" {
		w.Wait(w.Command(slices.Concat(prefix, script(j.held))...))
		var items []struct{ ID string }
		guardtest.Check(t, json.Unmarshal([]byte(w.Guard("approve", "--json").Stdout), &items))
		for _, item := range items {
			w.Guard("approve", item.ID).Succeeds()
		}
	}
	work, beside := w.Command(slices.Concat(prefix, script(j.work))...), w.Command(script(j.beside)...)
	besides := make(chan guardtest.Result, 1)
	go func() { besides <- w.Wait(beside) }()
	results := []guardtest.Result{w.Wait(work), <-besides}
	for _, r := range append(results, w.Wait(w.Command(script(j.after)...))) {
		if r.Code != 0 {
			return nil, fmt.Errorf("status %d: %s\n%s", r.Code, lastLines(r.Stdout), lastLines(r.Stderr))
		}
	}
	if found := w.Sh("grep -rlF " + token + " ~/.cache/guard ~/.local/state/guard").Stdout; found != "" {
		return nil, fmt.Errorf("the mirror's token is in %s", found)
	}
	complaint := regexp.MustCompile(`(?im)^.*(\bwarn|\berror|denied|not permitted|read-only|unable to|^guard:).*$`)
	return slices.DeleteFunc(complaint.FindAllString(results[0].Stdout+results[0].Stderr, -1), func(line string) bool {
		return strings.HasPrefix(line, "guard: taking a snapshot") || // progress, on a busy machine
			j.expected != "" && regexp.MustCompile(j.expected).MatchString(line)
	}), nil
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}

// scope cleans up after one way of a job, since its tools may be large.
type scope struct {
	testing.TB
	steps []func()
}

func (s *scope) Cleanup(step func()) { s.steps = append(s.steps, step) }

func (s *scope) close() {
	for _, step := range slices.Backward(s.steps) {
		step()
	}
}
