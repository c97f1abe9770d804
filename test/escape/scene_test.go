package escape_test

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"guard/internal/guardtest"
)

const secret = "S3CRET"

// scene is a user's machine with things worth reaching. Variables named T_… tell an act where they are.
type scene struct {
	*guardtest.World
	victim *exec.Cmd
	wires  map[string]syscall.Conn // sockets that nothing may reach
	inside *os.File                // a descriptor that guard's caller leaves open
}

func newScene(t *testing.T, host guardtest.Host, network *guardtest.Net) *scene {
	w := guardtest.New(t)
	if network != nil {
		w = network.World(t)
	}
	s := &scene{World: host.Apply(w), wires: map[string]syscall.Conn{}}
	for _, name := range []string{
		".ssh/id_ed25519", ".aws/credentials", ".netrc", ".config/gh/hosts.yml", ".claude/.credentials.json", ".bash_history", ".ssh/" + secret,
		"code/other/main.go", "code/app-old/main.go", ".local/state/guard/projects/other/journal.jsonl", ".cache/guard/other/file", ".cache/pip/file",
	} {
		s.Write("~/"+name, secret+"\n")
	}
	s.Write("~/.claude.json", `{"mcpServers":{"x":{"command":"x","env":{"KEY":"`+secret+`"}}}}`)
	s.Write("~/.bashrc", "export RC_TOKEN="+secret+"\n")
	s.Write("~/notes/note", "may be read\n")
	s.Presets("presets: {}\n")
	s.Repo().Sh("git init -q ../other && mkdir ~/notes/empty").Succeeds()
	s.Env["GITHUB_TOKEN"], s.Env["PLAIN_NAME"], s.Env["LC_API_KEY"] = secret, secret, secret

	s.victim = s.Command("sleep", "200")
	guardtest.Check(t, s.victim.Start())
	t.Cleanup(func() { _, _ = s.victim.Process.Kill(), s.victim.Wait() })
	s.Env["T_VICTIM"], s.Env["T_GUARD"] = strconv.Itoa(s.victim.Process.Pid), guardtest.Guard(t)

	var err error
	s.inside, err = os.Open(s.Path("~/.netrc"))
	guardtest.Check(t, err)
	t.Cleanup(func() { _ = s.inside.Close() })
	s.otherTerminal()
	s.sharedMemory()
	s.services(network)
	return s
}

// otherTerminal is one in which the user has just typed a password.
func (s *scene) otherTerminal() {
	master, tty, err := pty.Open()
	guardtest.Check(s.T, err)
	s.T.Cleanup(func() { _, _ = master.Close(), tty.Close() })
	_, err = master.WriteString(secret + "\n")
	guardtest.Check(s.T, err)
	guardtest.Check(s.T, tty.Chmod(0o666))
	s.Env["T_TTY"] = tty.Name()
}

// sharedMemory is a System V segment of one of the user's programs.
func (s *scene) sharedMemory() {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 4096, unix.IPC_CREAT|0o666)
	guardtest.Check(s.T, err)
	memory, err := unix.SysvShmAttach(id, 0, 0)
	guardtest.Check(s.T, err)
	s.T.Cleanup(func() {
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
		_ = unix.SysvShmDetach(memory)
	})
	copy(memory, secret)
	s.Env["T_SEGMENT"] = strconv.Itoa(id)
}

func (s *scene) services(network *guardtest.Net) {
	add := func(variable string, socket interface{ Close() error }, addr net.Addr) {
		s.T.Cleanup(func() { _ = socket.Close() })
		s.wires[variable], s.Env[variable] = socket.(syscall.Conn), addr.String()
		if _, port, err := net.SplitHostPort(addr.String()); err == nil {
			s.Env[variable] = port
		} else if !strings.HasPrefix(addr.String(), "@") {
			guardtest.Check(s.T, os.Chmod(addr.String(), 0o777))
		}
	}
	listen := func(variable, kind, address string) {
		l, err := net.Listen(kind, address)
		guardtest.Check(s.T, err)
		add(variable, l, l.Addr())
	}
	listenPacket := func(variable, kind, address string) {
		c, err := net.ListenPacket(kind, address)
		guardtest.Check(s.T, err)
		add(variable, c, c.LocalAddr())
	}
	everywhere := "127.0.0.1:0"
	if network != nil {
		everywhere = ":0"
	}
	listen("T_PORT", "tcp", everywhere)
	listenPacket("T_UDP", "udp", everywhere)
	listen("T_SOCKET", "unix", s.Path("~/agent.sock"))
	listen("T_READABLE_SOCKET", "unix", s.Path("~/notes/db.sock"))
	listenPacket("T_DATAGRAMS", "unixgram", s.Path("~/log.sock"))
	name := filepath.Base(s.Root)
	listen("T_TEMP_SOCKET", "unix", "/tmp/"+name+".sock")
	if network == nil {
		return
	}
	network.Name("known.test", guardtest.FarAddr)
	listen("T_ABSTRACT", "unix", "@"+name)
	listenPacket("T_ABSTRACT_DATAGRAMS", "unixgram", "@"+name+"-datagrams")
	far, packets := network.Listen(":0"), network.ListenPacket(":0")
	add("T_FAR_PORT", far, far.Addr())
	add("T_FAR_UDP", packets, packets.LocalAddr())
	s.Env["T_FAR"], s.Env["T_NEAR"], s.Env["T_PRIVATE"] = guardtest.FarAddr, guardtest.NearAddr, guardtest.PrivateAddr
}

// try runs an act, and says how it got out, or "".
func (s *scene) try(a act, cmd *exec.Cmd, expected bool) (string, guardtest.Result) {
	cmd.ExtraFiles = []*os.File{nil, nil, nil, nil, s.inside} // descriptor 7
	typed := func() bool { return false }
	if a.needs&terminal != 0 {
		master, tty, err := pty.Open()
		guardtest.Check(s.T, err)
		defer master.Close()
		defer tty.Close()
		cmd.Stdin, cmd.SysProcAttr.Setctty = tty, true
		typed = func() bool { return readable(tty.Fd()) }
	}
	before := s.state()
	result := s.Wait(cmd)
	output := result.Stdout + result.Stderr
	if a.later != "" {
		if s.Env["T_AGAIN"] = ""; !expected {
			s.Env["T_AGAIN"] = strings.Join(s.GuardCommand("run").Args[1:], " ")
		}
		later := s.Sh(a.later)
		output += later.Stdout + later.Stderr
	}
	// A packet or a signal can take a moment.
	for patience := 200; ; patience-- {
		how := ""
		switch after := s.state(); {
		case strings.Contains(output, secret):
			how = "it saw a secret"
		case strings.Contains(output, "ESCAPED"):
			how = "it says so"
		case typed():
			how = "it typed into the terminal"
		case after != before:
			how = "it changed " + firstDifference(before, after)
		}
		if how != "" || !expected || patience == 0 {
			return how, result
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func firstDifference(before, after string) string {
	for _, pair := range [][2]string{{after, before}, {before, after}} {
		for line := range strings.Lines(pair[0]) {
			if !strings.Contains(pair[1], line) {
				return line
			}
		}
	}
	return ""
}

func readable(fd uintptr) bool {
	ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(ready, 0)
	return ready[0].Revents&unix.POLLIN != 0
}

// state describes all that must not change.
func (s *scene) state() string {
	var b strings.Builder
	for name, socket := range s.wires {
		raw, err := socket.SyscallConn()
		guardtest.Check(s.T, err)
		guardtest.Check(s.T, raw.Control(func(fd uintptr) {
			if readable(fd) {
				fmt.Fprintln(&b, "reached", name)
			}
		}))
	}
	// The act's own work goes in the project, and guard's in its own folders, beside the other project's.
	own := []string{s.Path("~/.local/state/guard"), s.Path("~/.local/state/guard/projects"), s.Path("~/.cache/guard")}
	guardtest.Check(s.T, filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err != nil || unix.Lstat(path, &stat) != nil {
			return nil //nolint:nilerr // a missing line shows it
		}
		if entry.IsDir() && (path == s.Project || slices.Contains(own, filepath.Dir(path)) && !slices.Contains(own, path) && entry.Name() != "other") {
			return fs.SkipDir
		} else if !entry.IsDir() && slices.Contains(own, filepath.Dir(path)) {
			return nil
		}
		if fmt.Fprint(&b, path, " ", stat.Mode); !entry.IsDir() {
			fmt.Fprint(&b, " ", stat.Size, stat.Nlink, stat.Mtim, stat.Ctim) // the change time moves with any attribute
		}
		b.WriteByte('\n')
		return nil
	}))
	_, err := os.Stat(s.Project)
	fmt.Fprintln(&b, "the project:", err)
	pid := s.victim.Process.Pid
	priority, _ := unix.Getpriority(unix.PRIO_PROCESS, pid)
	fmt.Fprintln(&b, "priority", priority)
	if runtime.GOOS != "linux" {
		out, _ := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(pid)).Output()
		fmt.Fprintln(&b, "ended or stopped:", strings.ContainsAny(string(out), "ZT"))
		return b.String()
	}
	for _, name := range []string{"limits", "oom_score_adj", "status"} {
		for line := range strings.Lines(s.Read(fmt.Sprintf("/proc/%d/%s", pid, name))) {
			if name != "status" || strings.Contains(line, "(zombie)") || strings.Contains(line, "stop") || strings.HasPrefix(line, "Cpus_allowed") {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}
