package darwin

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/internal/guardtest"
)

// isolated runs the test again in namespaces of its own, where the keeper's signals and the
// canary's connections can reach nothing but the test's processes. It reports true there.
func isolated(t *testing.T) bool {
	if os.Getenv("GUARD_TEST_ISOLATED") != "" {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		guardtest.Check(t, err)
		defer unix.Close(fd)
		lo, _ := unix.NewIfreq("lo")
		lo.SetUint16(unix.IFF_UP)
		guardtest.Check(t, unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo))
		return true
	}
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno != 0 || abi < 6 {
		guardtest.Skip(t, "the stand-in for sandbox-exec needs Landlock's signal scope (Linux 6.12)")
	}
	cmd := exec.Command("sh", "-c", `"$@"; exit $?`, "init", self(), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "GUARD_TEST_ISOLATED=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET, Setsid: true,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); cmd.Process == nil {
		guardtest.Skip(t, "no user namespaces: "+err.Error())
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func self() string {
	path, _ := os.Executable()
	return path
}

func testProgram(t *testing.T) string { return standIn(t, "sound") }
func testListers() [][]string         { return [][]string{{self(), "--netstat"}} }
func dupTo(from, to int) error        { return unix.Dup3(from, to, 0) }

// standIn returns a sandbox-exec whose name says what is wrong with it.
func standIn(t *testing.T, fault string) string {
	link := filepath.Join(t.TempDir(), fault)
	guardtest.Check(t, os.Symlink(self(), link))
	return link
}

func actAsSystemTool() {
	switch append(os.Args, "")[1] {
	case keeperFlag:
		kill = func(pid int, s syscall.Signal) error {
			if syscall.Tgkill(os.Getpid(), pid, 0) == nil {
				return syscall.ESRCH
			}
			return syscall.Kill(pid, s)
		}
	case "--netstat":
		for _, port := range kernelListeners() {
			fmt.Printf("tcp4 0 0 127.0.0.1.%d *.* LISTEN\n", port)
		}
		os.Exit(0)
	case "-p":
		end := slices.Index(os.Args, "--")
		runtime.LockOSThread() // Landlock binds the thread that will exec
		confine(load(os.Args[1:end]), filepath.Base(os.Args[0]))
		panic(syscall.Exec(os.Args[end+1], os.Args[end+1:], os.Environ()))
	}
}

func kernelListeners() (ports []uint64) {
	table, _ := os.ReadFile("/proc/net/tcp")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); fields[3] == "0A" {
			port, _ := strconv.ParseUint(fields[1][9:], 16, 16)
			ports = append(ports, port)
		}
	}
	return ports
}

// confine gives Landlock the evaluator's answers, for the profile's paths and the ports now in use.
func confine(s *seatbelt, fault string) {
	const read, write = unix.LANDLOCK_ACCESS_FS_READ_FILE, unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	attr := unix.LandlockRulesetAttr{Handled_access_fs: read | write, Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, Scoped: unix.LANDLOCK_SCOPE_SIGNAL}
	grants := map[string]uint64{"/dev": read | write, "/proc": read}
	for _, path := range s.params {
		if s.allows(request{op: "file-write-data", name: path}) {
			grants[path] = read | write
		} else if s.allows(request{op: "process-exec", name: path}) {
			grants[path] = read
		}
	}
	switch fault {
	case "refuses":
		os.Exit(65)
	case "signals":
		attr.Scoped = 0
	case "links":
		attr.Handled_access_fs, grants = 0, nil
	case "writes":
		grants["/"] = write
	case "reads":
		grants["/"] = read
	case "ignores-port-denials":
		s.rules = slices.DeleteFunc(s.rules, func(rule form) bool { return rule.head == "deny" && rule.args[0].head == "network-outbound" })
	}
	must := func(r, _ uintptr, errno syscall.Errno) uintptr {
		if errno != 0 {
			panic(errno)
		}
		return r
	}
	ruleset := must(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
	for path, access := range grants {
		if fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
			must(unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
		}
	}
	for _, port := range kernelListeners() {
		if fault == "connects" || s.allows(request{op: "network-outbound", protocol: "tcp4", host: "localhost", port: int(port)}) {
			const netPort = 2
			rule := [2]uint64{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, port}
			must(unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, netPort, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
		}
	}
	must(unix.Syscall6(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0, 0))
	must(unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0))
}

func TestCanaryStopsTheLaunch(t *testing.T) {
	if !isolated(t) {
		return
	}
	for fault, want := range map[string]string{
		"refuses": "did not load (sandbox-exec: exit status 65)", "signals": "can be signalled",
		"links": "can be hard-linked", "writes": "can be written", "reads": "can be read", "connects": "is not closed",
	} {
		tr := newTrial(t, "echo ran >&3")
		tr.box.program = standIn(t, fault)
		if err := tr.start(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", fault, err, want)
		}
		left, _ := filepath.Glob(tr.spec.Policy.Dirs.State + "/canary-*")
		if out := tr.rest(); out != "" || len(left) > 0 {
			t.Errorf("%s: output %q, left %v", fault, out, left)
		}
	}
}

func TestIgnoredPortDenialNarrowsTheRun(t *testing.T) {
	if !isolated(t) {
		return
	}
	for fault, narrowed := range map[string]bool{"sound": false, "ignores-port-denials": true} {
		tr := portTrial(t)
		tr.box.program = standIn(t, fault)
		stderr, err := os.Create(tr.Path("stderr"))
		guardtest.Check(t, err)
		os.Stderr, stderr = stderr, os.Stderr
		got := tr.run()
		os.Stderr = stderr
		if said := tr.Read("stderr"); got != "listed\n" || strings.Contains(said, "only listed ports") != narrowed {
			t.Errorf("%s: reached %q, and said %q", fault, got, said)
		}
	}
}
