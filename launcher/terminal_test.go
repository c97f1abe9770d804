package launcher_test

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"guard/internal/guardtest"
)

// terminal is an interactive bash on a real pty. $G there is `guard run`.
type terminal struct {
	t      *testing.T
	master *os.File
	mu     sync.Mutex
	screen string
}

func newTerminal(t *testing.T, w *guardtest.World) *terminal {
	w.Env["G"], w.Env["PS1"] = strings.Join(w.GuardCommand("run").Args[1:], " "), "outer> "
	cmd := w.Command("bash", "--norc", "--noediting", "-i")
	cmd.SysProcAttr.Setctty = true
	master, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 24, Cols: 80}, cmd.SysProcAttr)
	guardtest.Check(t, err)
	t.Cleanup(func() { _, _, _ = master.Close(), cmd.Process.Kill(), cmd.Wait() })
	term := &terminal{t: t, master: master}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.screen += string(buffer[:n])
			term.mu.Unlock()
		}
	}()
	term.do("stty -echo; echo $((6*7))\n", "42", "outer> ")
	return term
}

// do types keys, and waits for each text in turn.
func (term *terminal) do(keys string, texts ...string) {
	term.t.Helper()
	_, err := term.master.WriteString(keys)
	guardtest.Check(term.t, err)
	for deadline := time.Now().Add(30 * time.Second); len(texts) > 0; time.Sleep(2 * time.Millisecond) {
		term.mu.Lock()
		screen := term.screen
		if _, rest, found := strings.Cut(screen, texts[0]); found {
			term.screen, texts = rest, texts[1:]
		}
		term.mu.Unlock()
		if time.Now().After(deadline) {
			term.t.Fatalf("after %q, %q never showed in:\n%s", keys, texts, screen)
		}
	}
}

func TestNothingRunsWhileGuardIsStopped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		// Its timer would wake it from a plain SIGSTOP.
		w.Write("ticker.py", `import ctypes, os, struct, time
if os.fork():
    os._exit(0)
os.setsid()
libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
libc.timer_create(1, struct.pack("Pii48x", 0, 18, 0), ctypes.byref(timer))
libc.timer_settime(timer, 0, struct.pack("4q", 0, 5000000, 0, 5000000), None)
for _ in range(20000):
    open("ticks", "a").write("x"); time.sleep(0.002)`)
		grows := func() bool {
			before := w.Read("ticks")
			time.Sleep(100 * time.Millisecond)
			return w.Read("ticks") != before
		}
		term := newTerminal(t, w)
		term.do("$G sh -c 'python3 ticker.py; echo ready; read -r line'\n", "ready")
		guardtest.Eventually(t, "it ticks", grows)
		if term.do("\x1a", "Stopped", "outer> "); grows() {
			t.Error("a background program went on")
		}
		term.do("fg\n", "ticker.py")
		guardtest.Eventually(t, "it ticks again", grows)
		term.do("\n", "outer> ")
	})
}

func TestTerminal(t *testing.T) {
	onHosts(t, func(t *testing.T, w *guardtest.World) {
		w.Write("echo.sh", `echo ready; while read -r line; do echo "got $line"; done`)
		term := newTerminal(t, w)

		term.do("$G sh echo.sh\n", "ready")
		term.do("one\n", "got one")
		for range 2 {
			term.do("\x1a", "Stopped", "outer> ")
			term.do("echo status $?\n", "status 14") // 148, or 146 on macOS
			term.do("fg\n", "echo.sh")
			term.do("two\n", "got two")
		}
		term.do("\x03", "outer> ")
		term.do("echo status $?\n", "status 130")

		// Ctrl-C and Ctrl-Z reach a script that started guard.
		term.do(`bash -c 'for i in 1 2; do $G sh echo.sh; done; echo went on'`+"\n", "ready")
		term.do("\x1a", "Stopped", "outer> ")
		term.do("fg\n", "went on")
		term.do("three\n", "got three")
		term.do("\x03", "outer> ")
		term.do("echo status $?\n", "status 130")

		// In the background it stops on reading, and leaves the terminal to the shell.
		term.do("$G sh echo.sh & wait $!; jobs\n", "ready", "Stopped", "outer> ")
		term.do("fg\n", "echo.sh")
		term.do("four\n", "got four")
		term.do("\x04", "outer> ")
		term.do("$G true & wait; echo still $((1+1))\n", "still 2")

		// In a pipeline either member can have the terminal.
		term.do("$G sh echo.sh | cat\n", "ready")
		term.do("five\n", "got five")
		term.do("\x04", "outer> ")
		term.do(`$G sh -c 'echo ready; sleep 100' | (read -r a; echo $a; read -r b </dev/tty; echo "pager $b")`+"\n", "ready")
		term.do("six\n", "pager six")
		term.do("\x03", "outer> ")

		term.do(`$G sh -c 'trap "stty size; exit" WINCH; tty; stty size; while :; do sleep 0.02; done'`+"\n", "/dev/", "24 80")
		guardtest.Check(t, pty.Setsize(term.master, &pty.Winsize{Rows: 30, Cols: 100}))
		term.do("", "30 100", "outer> ")

		if w.Confined(`test "$TMPDIR" = /tmp`).Code == 0 {
			term.do("$G touch /tmp/report\n", "wrote to /tmp is in ~/.cache/guard/", "outer> ")
		}

		// A shell inside has job control of its own.
		term.do("$G env PS1='inner> ' sh -i\n", "inner> ")
		term.do("sh echo.sh\n", "ready")
		term.do("\x1a", "inner> ")
		term.do("fg\n", "echo.sh")
		term.do("\x04", "inner> ")
		term.do("exit 5\n", "outer> ")
		term.do("echo status $?\n", "status 5")
	})
}
