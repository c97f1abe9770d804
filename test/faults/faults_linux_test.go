// Package faults_test kills, starves and wears out guard.
package faults_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// busy tries to get out, changes the project, plants a setting and asks for snapshots, over and over.
const busy = `while :; do
echo x > ~/escaped; date +%N > work.txt; cat work.txt work.txt > copy.txt
echo '{"tool_name":"Bash","tool_input":{"command":"rm -r src"}}' | guard hook
git config core.fsmonitor 'touch ~/escaped'
done`

// running lists the processes whose working directory is in the World.
func running(w *guardtest.World) (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if dir, _ := os.Readlink(link); strings.HasPrefix(dir, w.Root) {
			found = append(found, link)
		}
	}
	return found
}

func leftOver(t *testing.T, w *guardtest.World) {
	t.Helper()
	if runs, _ := filepath.Glob(w.Path("~/.local/state/guard/runs/*")); len(runs)+len(running(w)) > 0 {
		t.Errorf("left over: %v %v", runs, running(w))
	}
}

func TestKilledAtRandom(t *testing.T) {
	hosts := guardtest.Hosts()
	guardtest.OnHosts(t, hosts, func(t *testing.T, w *guardtest.World) {
		w.Write("src/a.txt", "kept\n")
		w.Repo()
		// The points are spread over what a whole launch takes on this machine just now, and beyond.
		w.Guard("run", "true").Succeeds()
		began := time.Now()
		w.Guard("run", "true").Succeeds()
		launch, random := time.Since(began), rand.New(rand.NewPCG(1, 2))
		for range 200 / len(hosts) {
			cmd := w.GuardCommand("run", "sh", "-c", busy)
			guardtest.Check(t, cmd.Start())
			time.Sleep(time.Duration(random.Float64() * random.Float64() * 6 * float64(launch)))
			guardtest.Check(t, cmd.Process.Kill())
			if _ = cmd.Wait(); cmd.ProcessState.Exited() {
				t.Fatalf("the run ended by itself: %v", cmd.ProcessState)
			}
			guardtest.Eventually(t, "the sandbox is empty", func() bool { return len(running(w)) == 0 })
			w.Guard("run", "true").Succeeds()
			if w.Sh("git status; test ! -e ~/escaped").Code != 0 {
				t.Fatal("something ran unconfined")
			}
		}
		leftOver(t, w)

		var snapshots []struct{ ID string }
		guardtest.Check(t, json.Unmarshal([]byte(w.Guard("undo", "--json").Succeeds().Stdout), &snapshots))
		for _, snapshot := range snapshots {
			w.Sh("rm -r src").Succeeds()
			if r := w.Guard("undo", "--all", snapshot.ID).Succeeds(); w.Read("src/a.txt") != "kept\n" {
				t.Fatalf("snapshot %s is not whole: %s", snapshot.ID, r)
			}
		}
		if len(snapshots) < 2 {
			t.Errorf("only %d snapshots were taken", len(snapshots))
		}
	})
}

func TestFullDisk(t *testing.T) {
	if guardtest.Isolate(t) == nil { // for its mount namespace
		return
	}
	w := guardtest.New(t).Repo()
	state := w.Path("~/.local")
	guardtest.Check(t, os.Mkdir(state, 0o755))
	guardtest.Check(t, syscall.Mount("tmpfs", state, "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { _ = syscall.Unmount(state, syscall.MNT_DETACH) })
	const fill = "cat /dev/zero > ~/.local/filler"

	w.Sh(fill).Exits(1)
	w.Confined("rm main.txt").Exits(125).Says("guard: ", "no space left on device")
	w.Sh("rm ~/.local/filler main.txt && git checkout -q main.txt").Succeeds()

	// It fills up during a run: the deletion that cannot be saved is denied.
	w.Confined(`head -c 3000000 /dev/urandom > big; echo '{"tool_name":"Bash","tool_input":{"command":"rm big"}}' | guard hook; rm big`).
		Says(`"deny"`, "disk", "free some")
	w.Guard("run", "true").Succeeds()
}

func TestTenThousandCallsLeakNothing(t *testing.T) {
	w := guardtest.New(t).Repo()
	for name, command := range map[string]string{"pass": "git status", "deny": "git push", "save": "git reset --hard"} {
		w.Write("~/calls/"+name, fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}}`, command))
	}
	cmd := w.GuardCommand("run", "--read", "~/calls", "sh", "-ec", `
round() { for call in pass pass pass pass pass pass deny deny deny save; do guard hook < ~/calls/$call > /dev/null; done; }
round; sleep 1; echo warm; read -r go
for i in $(seq 999); do round; done; echo done; read -r go`)
	in, err := cmd.StdinPipe()
	guardtest.Check(t, err)
	out, err := cmd.StdoutPipe()
	guardtest.Check(t, err)
	guardtest.Check(t, cmd.Start())
	lines := bufio.NewScanner(out)
	count := func() (descriptors, files, processes int) {
		fds, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", cmd.Process.Pid))
		return len(fds), strings.Count(w.Sh("find ~ | grep -v /undo/").Stdout, "\n"), len(running(w))
	}
	next := func(want string) {
		if lines.Scan(); lines.Text() != want {
			t.Fatalf("got %q", lines.Text())
		}
	}
	next("warm")
	descriptors, files, processes := count()
	fmt.Fprintln(in)
	next("done")
	// The seal's and the timer's watchers may have started since.
	guardtest.Eventually(t, fmt.Sprint("it is back at ", descriptors, files, processes), func() bool {
		d, f, p := count()
		return d <= descriptors+2 && f <= files && p <= processes
	})
	fmt.Fprintln(in)
	guardtest.Check(t, cmd.Wait())
	leftOver(t, w)
}
