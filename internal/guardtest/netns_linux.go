package guardtest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// isolated is set in a test that Isolate has started again. It holds the guard binary, to spare a second build.
const isolated = "GUARDTEST_ISOLATED"

// Isolate starts the test or benchmark again in network and mount namespaces of its own, from which no
// real host can be reached, and returns its Net there. In the first process it returns nil once that has passed:
//
//	n := guardtest.Isolate(t)
//	if n == nil {
//		return
//	}
//
// An ordinary user's test is root in a user namespace there, and has no second user for World.Ordinary.
func Isolate(t testing.TB) *Net {
	t.Helper()
	guard := os.Getenv(isolated)
	if guard == "" {
		rerun(t)
		return nil
	}
	mu.Lock()
	built["guard/cmd/guard"] = guard
	mu.Unlock()

	dir, err := openTemp("guard-net-")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for name, text := range map[string]string{
		"resolv.conf": "nameserver " + FarAddr + "\n",
		"hosts":       "127.0.0.1 localhost\n::1 localhost\n",
		// Other sources of names are daemons outside the namespace.
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		if err := syscall.Mount(filepath.Join(dir, name), "/etc/"+name, "", syscall.MS_BIND, ""); !os.IsNotExist(err) {
			Check(t, err)
		}
	}

	far := farMachine(t)
	var thread int
	far(func() { thread = syscall.Gettid() })
	Check(t, ip(fmt.Sprintf(`link set lo up
link add near type veth peer name far netns %d
address add %s/24 dev near
link set near up
route add %s dev near`, thread, NearAddr, PrivateAddr)))
	far(func() {
		err = ip(fmt.Sprintf("link set lo up\naddress add %s/24 dev far\naddress add %s/32 dev far\nlink set far up", FarAddr, PrivateAddr))
	})
	Check(t, err)
	return newNet(t, dir, far)
}

// Throttle limits what the far machine sends to a rate such as "1gbit". The queue drops nothing:
// a kernel gives up on a connection whose packets it drops itself, which no real link makes it do.
func (n *Net) Throttle(rate string) {
	var err error
	n.far(func() { err = batch("tc", "qdisc replace dev far root tbf rate "+rate+" burst 1mb limit 256mb") })
	Check(n.T, err)
}

func ip(commands string) error { return batch("ip", commands) }

func batch(program, commands string) error {
	cmd := exec.Command("sh", "-c", `PATH="$PATH:/usr/sbin:/sbin" exec "$0" -batch -`, program)
	cmd.Stdin = strings.NewReader(commands + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s, from iproute2: %w: %s", program, err, out)
	}
	return nil
}

// farMachine moves one thread into a second network namespace, and returns a way to run functions on it.
func farMachine(t testing.TB) func(func()) {
	jobs, done := make(chan func()), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
			done <- struct{}{}
		}
	}()
	far := func(job func()) {
		jobs <- job
		<-done
	}
	var err error
	far(func() { err = syscall.Unshare(syscall.CLONE_NEWNET) })
	Check(t, err)
	return far
}

// Package initialisers run on the main thread. Keeping it there stops farMachine from taking it, and /proc/self/net with it.
func init() {
	if os.Getenv(isolated) != "" {
		runtime.LockOSThread()
	}
}

func rerun(t testing.TB) {
	t.Helper()
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	_, benchmark := t.(*testing.B)
	selector, args := "test.run", []string{"-test.v", "-test.timeout=" + flag.Lookup("test.timeout").Value.String()}
	if benchmark {
		selector, args = "test.bench", []string{"-test.run=^$", "-test.benchtime=" + flag.Lookup("test.benchtime").Value.String()}
	}
	if asked := strings.Split(flag.Lookup(selector).Value.String(), "/"); len(asked) > len(levels) {
		levels = append(levels, asked[len(levels):]...)
	}
	cmd := exec.Command("/proc/self/exe", append(args, "-"+selector+"="+strings.Join(levels, "/"))...)
	cmd.Env = append(os.Environ(), isolated+"="+Guard(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	switch {
	case cmd.ProcessState == nil:
		Skip(t, fmt.Sprint("cannot make a network namespace: ", err))
	case err != nil:
		t.Fatalf("in its namespace: %v\n%s", err, out)
	case benchmark:
		fmt.Printf("%s", out)
		t.SkipNow() // this process measured nothing
	case strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", out)
	case !strings.Contains(string(out), "--- PASS: "+t.Name()):
		t.Fatalf("the test did not run in its namespace:\n%s", out)
	default:
		t.Logf("%s", out)
	}
}
