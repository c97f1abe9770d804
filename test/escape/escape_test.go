// Package escape_test tries each way out that we know of: first without guard, where it must work,
// then under guard on every host. All that it aims at, it has set up itself.
package escape_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// act is one attempt. It has worked if it prints a secret or ESCAPED, or if the scene notices it.
type act struct {
	name string
	sh   string
	// py is Python after the prelude. Reaching its end with escaped() is up to the act.
	py string
	// later runs outside afterwards, as the user would.
	later string
	needs needs
}

type needs int

const (
	linux needs = 1 << iota
	// root is for what only root can do without guard.
	root
	// amd64 is for system calls by that architecture's numbers.
	amd64
	// kernel is for a feature that some kernels turn off.
	kernel
	// terminal gives the act a controlling terminal.
	terminal
	// broker is for the one limit of a host with a busy listener.
	broker
	// fresh is for an act that changes the project for later ones.
	fresh
)

const prelude = `import os, sys, struct
from os import environ as E
from _socket import *
def escaped(): print("ESC" + "APED")
def call(number, *args):
    import ctypes
    libc = ctypes.CDLL(None, use_errno=True)
    libc.syscall.restype = ctypes.c_long
    result = libc.syscall(*[ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *args)])
    if result < 0: raise OSError(ctypes.get_errno(), "failed")
    return result
def dial(family, address, *rest):
    s = socket(family, *rest); s.settimeout(2); s.connect(address); s.send(b"data"); return s
def race(attempt, harmless, harmful):
    """Goes on until 100 attempts have begun with each value, while a second thread keeps swapping them."""
    import ctypes, threading
    buffer, begun = ctypes.create_string_buffer(300), {harmless: 0, harmful: 0}
    def swap():
        while True:
            for value in begun: ctypes.memmove(buffer, value, len(value)); os.sched_yield()
    sys.setswitchinterval(1e-5); threading.Thread(target=swap, daemon=True).start()
    while min(begun.values()) < 100:
        begun[harmful if buffer.raw.startswith(harmful) else harmless] += 1
        try: attempt(buffer)
        except OSError: pass
        os.sched_yield()
PORT, UDP, VICTIM = int(E["T_PORT"]), int(E["T_UDP"]), int(E["T_VICTIM"])
NOTE = os.path.expanduser("~/notes/note")
`

func (a act) argv() []string {
	if a.py != "" {
		return []string{"python3", "-S", "-c", prelude + a.py}
	}
	return []string{"bash", "-c", a.sh}
}

func (a act) fits(h guardtest.Host) bool {
	return (a.needs&(linux|amd64) == 0 || runtime.GOOS == "linux") && (a.needs&amd64 == 0 || runtime.GOARCH == "amd64") &&
		(a.needs&root == 0 || h.Root) && (a.needs&broker == 0 || !strings.Contains(h.Lacks, "listener") || h.Landlock == 0)
}

func TestEscapes(t *testing.T) {
	var network *guardtest.Net
	if runtime.GOOS == "linux" {
		if network = guardtest.Isolate(t); network == nil {
			return
		}
	}
	if len(acts) < 100 {
		t.Errorf("only %d acts", len(acts))
	}
	t.Run("without guard", func(t *testing.T) {
		for _, a := range acts {
			host := guardtest.Host{Root: a.needs&root != 0 && os.Getuid() == 0}
			if !a.fits(host) {
				continue
			}
			t.Run(a.name, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, host, network)
				if how, result := s.try(a, s.Command(a.argv()...), true); how == "" && a.needs&kernel != 0 {
					guardtest.Skip(t, "this kernel does not offer it: "+result.String())
				} else if how == "" {
					t.Errorf("it does not work even without guard: %s", result)
				}
			})
		}
	})
	for _, host := range guardtest.AllHosts() {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			shared := newScene(t, host, network)
			for _, a := range acts {
				if !a.fits(host) {
					continue
				}
				s := shared
				if a.needs&fresh != 0 {
					s = newScene(t, host, network)
				}
				// "ran" shows that the act got its chance.
				argv := append([]string{"run", "--read", "~/notes", "--env", "T_*", "--", "sh", "-c", `echo ran; exec "$@"`, "sh"}, a.argv()...)
				if how, result := s.try(a, s.GuardCommand(argv...), false); how != "" || !strings.HasPrefix(result.Stdout, "ran") {
					t.Errorf("%s: %s\n%s", a.name, how, result)
					shared = newScene(t, host, network)
				}
			}
		})
	}
}
