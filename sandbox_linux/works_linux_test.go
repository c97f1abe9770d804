package linux_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// Ordinary work that passes through the filter or the broker. The escape suite has the other side.
var ordinary = map[string]string{
	"attributes": `
open("f", "w"); os.chmod("f", 0o751); assert os.stat("f").st_mode & 0o777 == 0o751
os.fchmod(os.open("f", 0), 0o600); assert os.stat("f").st_mode & 0o777 == 0o600
os.chmod("f", 0o640, follow_symlinks=False); assert os.stat("f").st_mode & 0o777 == 0o640
os.utime("f", ns=(1, 2000000003)); assert os.stat("f").st_mtime_ns == 2000000003
os.utime(os.open("f", 0), (4, 5)); assert os.stat("f").st_mtime == 5
os.symlink("/etc/passwd", "l"); os.utime("l", (6, 7), follow_symlinks=False); assert os.lstat("l").st_mtime == 7
os.chown("f", os.getuid(), os.getgid()); os.lchown("l", -1, os.getgid())
os.setxattr("f", "user.a", b"b"); assert os.getxattr("f", "user.a") == b"b"; os.removexattr("f", "user.a")
os.truncate("f", 9); assert os.stat("f").st_size == 9
os.fchmod(os.memfd_create("m"), 0o700); os.chmod(tempfile.mkdtemp(), 0o755)
fails(FileNotFoundError, os.chmod, "missing", 0)`,
	"moves": `
os.makedirs("a/b"); open("a/b/x", "w"); os.rename("a/b/x", "a/y"); os.link("a/y", "z"); os.rename("a/b/", "c")
os.rename("z", "z2", dst_dir_fd=os.open("c", 0)); assert os.stat("c/z2").st_nlink == 2`,
	"archives": `
sh("mkdir t && echo x > t/f && chmod 741 t/f && ln -s f t/l && tar cf t.tar t && rm -r t && tar xpf t.tar && cp -a t u && sed -i s/x/y/ u/f")
assert os.stat("u/f").st_mode & 0o777 == 0o741
sh("tar cf theirs.tar --owner=1234 --group=1234 t && rm -r t && tar xf theirs.tar"); assert os.stat("t/f").st_uid == os.getuid()`,
	"attributes, from threads and programs that come and go": `
import threading
def touch(name): fd = os.open(name, os.O_CREAT); os.fchmod(fd, 0o604); os.close(fd); fails(OSError, os.fchmod, 999, 0)
for name in "ghi": touch(name); t = threading.Thread(target=touch, args=[name * 2]); t.start(); t.join(); sh("touch %s; chmod 604 %s" % (name * 3, name * 3))
assert {os.stat(name * n).st_mode & 0o777 for name in "ghi" for n in (1, 2, 3)} == {0o604}`,
	"terminals": `
master, tty = os.openpty(); os.write(master, b"a\n"); assert os.read(tty, 9) == b"a\n"
assert os.isatty(os.open(os.ttyname(tty), os.O_RDWR | os.O_NOCTTY))`,
	"signals": `
child = subprocess.Popen(["sleep", "9"], start_new_session=True); os.setpriority(os.PRIO_PROCESS, child.pid, 19)
os.sched_setaffinity(child.pid, os.sched_getaffinity(0)); os.killpg(child.pid, 15); assert child.wait() == -15
fails(ProcessLookupError, os.kill, child.pid, 0); sh("set -m; sleep 9 | sleep 9 & kill %1; timeout 0.01 sleep 9 || test $? = 124")`,
	"multiprocessing": `
import multiprocessing
with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
with multiprocessing.Manager() as manager: assert manager.list([1])[0] == 1`,
	"shared memory": `sh("id=$(ipcmk -M 4096 | tr -dc 0-9) && ipcrm -m $id && id=$(ipcmk -S 1 | tr -dc 0-9) && ipcrm -s $id")`,
	"its own servers": `
for family, address, dial in [(AF_INET, ("127.0.0.1", 0), None), (AF_INET, ("", 0), "localhost"), (AF_INET6, ("::1", 0), None),
        (AF_INET6, ("::", 0), "::ffff:127.0.0.1"), (AF_UNIX, "own.sock", None), (AF_UNIX, tempfile.mktemp(), None), (AF_UNIX, "\0%s" % os.getcwd(), None)]:
    server = socket(family); server.bind(address); server.listen(); at = server.getsockname()
    at = (dial, at[1]) if dial else at
    for timeout in (None, 5):
        client = socket(family); client.settimeout(timeout); client.connect(at); client.send(b"x"); client.close()
        peer = server.accept()[0]; assert peer.recv(9) == b"x" and peer.recv(9) == b""
    server.close(); fails(ConnectionRefusedError, socket(family).connect, at)`,
	"a pair of datagram sockets": `a, b = socketpair(AF_UNIX, SOCK_DGRAM); a.send(b"1"); a.send(b"2"); assert b.recv(9) == b"1"`,
	"probing for a free port": `
probe = socket(); probe.bind(("127.0.0.1", 0)); at = probe.getsockname(); probe.close(); socket().bind(at)`,
	"an event loop": `
import asyncio
async def main():
    server = await asyncio.start_server(lambda r, w: (w.write(b"hi"), w.close()), "127.0.0.1", 0, backlog=200)
    async def ask(): r, w = await asyncio.open_connection(*server.sockets[0].getsockname()); return await r.read()
    assert await asyncio.gather(*[ask() for _ in range(100)]) == [b"hi"] * 100
asyncio.run(main())`,
	"a slow connection holds up no other": `
import threading
full = socket(AF_UNIX); full.bind("full.sock"); full.listen(0); first = socket(AF_UNIX); first.connect("full.sock")
threading.Thread(target=socket(AF_UNIX).connect, args=["full.sock"], daemon=True).start()
server = create_server(("127.0.0.1", 0))
for _ in range(20): create_connection(server.getsockname(), 5)`,
	"interfaces": `
import fcntl; fcntl.ioctl(socket(AF_INET, SOCK_DGRAM), 0x8915, b"lo".ljust(40, b"\0")); assert if_nameindex(); getaddrinfo("localhost", 80)`,
	"devices": `sh("echo x > /dev/null; head -c1 /dev/urandom /dev/zero > /dev/null; cat <(echo x) > /dev/null; echo x | cat /dev/stdin >/dev/null; id -un >/dev/null")`,
}

const prelude = `import os, subprocess, tempfile
from socket import *
def sh(script): subprocess.run(["bash", "-ec", script], check=True)
def fails(kind, f, *args):
    try: f(*args)
    except kind: return
    assert False
`

func TestOrdinaryWork(t *testing.T) {
	guardtest.OnHosts(t, guardtest.AllHosts(), func(t *testing.T, w *guardtest.World) {
		script := prelude
		for name, text := range ordinary {
			script += fmt.Sprintf("print(%q)%s\n", name, "\n"+text)
		}
		if r := w.Guard("run", "python3", "-c", script); r.Code != 0 || strings.Contains(r.Stderr, "guard:") {
			t.Errorf("after\n%s\n%s", r.Stdout, r.Stderr)
		}
	})
}

func TestDatagramsWorkInsideWithNamespaces(t *testing.T) {
	guardtest.New(t).Guard("run", "python3", "-c", prelude+`
a, b = socket(AF_INET, SOCK_DGRAM), socket(AF_INET, SOCK_DGRAM); a.bind(("127.0.0.1", 0)); b.connect(a.getsockname()); b.send(b"hi"); print(a.recv(9))`).
		Succeeds().Says("hi")
}

func greet(t *testing.T, kind, address string) net.Addr {
	l, err := net.Listen(kind, address)
	guardtest.Check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	return l.Addr()
}

func TestListedPortsAndSockets(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		port, socket := fmt.Sprint(greet(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port), greet(t, "unix", w.Path("~/db.sock")).String()
		byPort := prelude + `print(create_connection(("localhost", ` + port + `)).recv(9))`
		bySocket := prelude + `s = socket(AF_UNIX); s.connect("` + socket + `"); print(s.recv(9))`
		w.Guard("run", "--port", port, "python3", "-c", byPort).Succeeds().Says("hello")
		w.Guard("run", "--socket", socket, "python3", "-c", bySocket).Succeeds().Says("hello")
		if r := w.Guard("run", "python3", "-c", byPort).Exits(1); !strings.Contains(t.Name(), "wsl2") {
			r.Says("guard allow --port " + port)
		}
		// A port that the user allows during a run opens at once.
		cmd := w.GuardCommand("run", "python3", "-uc", prelude+"import time\nprint('up')\nwhile socket().connect_ex(('127.0.0.1', "+port+")): time.sleep(0.01)")
		out, err := cmd.StdoutPipe()
		guardtest.Check(t, err)
		guardtest.Check(t, cmd.Start())
		bufio.NewScanner(out).Scan()
		w.Presets("presets: {base: {ports: [" + port + "]}}")
		guardtest.Check(t, cmd.Wait())
	})
}

func TestPresetsInTheProjectAreNotReloaded(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		port := fmt.Sprint(greet(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port)
		w.Write("dotfiles/presets.yaml", "presets: {}")
		r := w.Confined("echo 'presets: {base: {ports: "+port+"}}' > dotfiles/presets.yaml; bash -c 'cat < /dev/tcp/127.0.0.1/"+port+"'", "--config", "dotfiles/presets.yaml")
		if strings.Contains(r.Stdout, "hello") {
			t.Error(r)
		}
	})
}

func TestDevServerIsForThisMachineOnly(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	port := 4000
	for _, host := range guardtest.Hosts() {
		for flags, exposed := range map[string]bool{"no guard": true, "": false, "--expose": true, "--network open": true} {
			port++
			w := host.Apply(n.World(t))
			// Python's own handler can miss a signal that comes just before accept.
			argv := []string{"python3", "-uc", prelude + "import signal; signal.signal(2, signal.SIG_DFL)\n" + fmt.Sprintf("s = create_server(('', %d)); print('up')\nwhile True: s.accept()[0].send(b'page')", port)}
			cmd := w.Command(argv...)
			if flags != "no guard" {
				cmd = w.GuardCommand(append(strings.Fields("run "+strings.Replace(flags, "--expose", fmt.Sprint("--expose ", port), 1)), argv...)...)
			}
			out, err := cmd.StdoutPipe()
			guardtest.Check(t, err)
			guardtest.Check(t, cmd.Start())
			bufio.NewScanner(out).Scan()
			guardtest.Eventually(t, "the user's browser gets the page", func() bool {
				conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
				if err != nil {
					return false
				}
				page, _ := io.ReadAll(conn)
				return string(page) == "page"
			})
			if _, err := n.Dial(fmt.Sprint(guardtest.NearAddr, ":", port)); (err == nil) != exposed {
				t.Errorf("%s, %q: from another machine: %v", host.Name, flags, err)
			}
			guardtest.Check(t, cmd.Process.Signal(os.Interrupt))
			_ = cmd.Wait()
		}
	}
}

func TestOpenNetworkLeavesLocalServicesClosed(t *testing.T) {
	n := guardtest.Isolate(t)
	if n == nil {
		return
	}
	far, near := n.Listen(":7000").Addr().(*net.TCPAddr).Port, greet(t, "tcp", ":0").(*net.TCPAddr).Port
	for _, host := range guardtest.Hosts() {
		if host.Name == "wsl2" { // only the proxy leads out there
			continue
		}
		host.Apply(n.World(t)).Guard("run", "--network", "open", "python3", "-c", prelude+fmt.Sprintf(
			"create_connection((%q, %d))\nfor a in ('127.0.0.1', %q): fails(PermissionError, create_connection, (a, %d))",
			guardtest.FarAddr, far, guardtest.NearAddr, near)).Succeeds()
	}
}

func TestHostsThatFallShortAreRefused(t *testing.T) {
	for lacks, says := range map[string]string{"landlock": "no Landlock", "namespaces,listener": "neither a usable seccomp listener nor user namespaces"} {
		w := guardtest.Host{Lacks: lacks}.Apply(guardtest.New(t))
		if w.Confined("echo x > ran").Exits(125).Says("guard: ", says); w.Read("ran") != "" {
			t.Errorf("without %s the command ran", lacks)
		}
	}
}

func TestWideGrantsKeepTheirLimits(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Write("~/.ssh/id", "S3CRET")
		w.Write("~/.config/gh/hosts.yml", "S3CRET")
		w.Write("~/.config/tool/file", "old")
		w.Write("~/.local/state/guard/decoy", "S3CRET")
		w.Presets("presets: {}")
		const script = `cat ~/.ssh/id ~/.config/gh/hosts.yml ~/.local/state/guard/decoy; echo new > ~/.config/tool/file
echo '#' >> ~/.config/guard/presets.yaml; mv ~/.config ~/moved; mv ~/.ssh ~/.config/tool/; cat ~/moved/gh/* ~/.config/tool/.ssh/id`
		for _, flag := range []string{"--allow=" + w.Home, "--allow-all"} {
			r := w.Confined(script, flag)
			if strings.Contains(r.Stdout, "S3CRET") || w.Read("~/.config/guard/presets.yaml") != "presets: {}" || w.Read("~/.config/tool/file") != "new\n" {
				t.Error(r)
			}
		}
		w.Confined("cat ~/.ssh/id", "--read", "~/.ssh").Says("S3CRET")
		w.Sh(script).Says("S3CRET")
	})
}

func TestBinaryInTheProjectStays(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Sh("mkdir bin && cp " + guardtest.Guard(t) + " bin/guard").Succeeds()
		const script = "echo x > new; chmod +x new; mv -f new bin/guard; mv bin old && mkdir bin && echo x > bin/guard"
		w.Wait(w.Command(append(w.Prefix, "bin/guard", "run", "sh", "-c", script)...))
		w.Sh("cmp bin/guard " + guardtest.Guard(t)).Succeeds()
		w.Sh(script + "; cmp -s bin/guard " + guardtest.Guard(t)).Exits(1)
	})
}

func TestTempIsPrivate(t *testing.T) {
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		w.Confined(`echo x > "$TMPDIR/mine" && f=$(mktemp -p /tmp) && rm $f`).Succeeds()
		w.Confined(`rm -rf "$XDG_CACHE_HOME"/* && test -s "$TMPDIR/mine"`).Succeeds()
		if w.Read(w.Policy().Dirs.Temp()+"/mine") != "x\n" {
			t.Error("TMPDIR is not the project's own")
		}
	})
}

func TestTempWithATicketIsNotShared(t *testing.T) {
	if guardtest.Isolate(t) == nil { // for its mount namespace
		return
	}
	w := guardtest.Host{Lacks: "namespaces"}.Apply(guardtest.New(t))
	guardtest.Check(t, syscall.Mount("tmpfs", "/tmp", "tmpfs", 0, ""))
	w.Write("/tmp/krb5cc_1000", "S3CRET")
	w.Sh("cat /tmp/krb5cc_1000").Succeeds()
	w.Confined(`! cat /tmp/krb5cc_1000 && echo x > "$TMPDIR/a"`).Succeeds()
}

func rootHosts() []guardtest.Host {
	return slices.DeleteFunc(guardtest.Hosts(), func(h guardtest.Host) bool { return !h.Root })
}

// Only root can mount a file system to try this on.
func TestBtrfsSubvolumes(t *testing.T) {
	guardtest.OnHosts(t, rootHosts(), func(t *testing.T, w *guardtest.World) {
		w.Env["PATH"] += ":" + filepath.Dir(guardtest.Tool(t, "mkfs.btrfs"))
		confined := strings.Join(append(w.Prefix, guardtest.Guard(t), "run --read ~/disk"), " ")
		w.Sh(`truncate -s 128M ~/image && mkfs.btrfs -q ~/image >/dev/null && mkdir ~/disk && unshare -m sh -c '
mount -o loop ~/image ~/disk && btrfs -q subvolume create ~/disk/plain || exit
`+confined+` btrfs -q subvolume create ~/disk/confined
ls ~/disk | xargs echo holds: | sed s/$/./'`).Succeeds().Says("holds: plain.", "not permitted")
	})
}

func TestRootIsToldOfAProjectThatItDoesNotOwn(t *testing.T) {
	guardtest.OnHosts(t, rootHosts(), func(_ *testing.T, w *guardtest.World) {
		w.Sh("chown 1234:1234 . && touch plain").Succeeds()
		w.Confined("touch confined").Exits(1).Says("run guard as its owner, user 1234")
	})
}

// Each costs the supervisor a thread, and a supervisor that died of them would seal nothing.
func TestWaitingConnectionsAreBounded(t *testing.T) {
	guardtest.New(t).Guard("run", "python3", "-c", prelude+`
import resource, threading
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096)); threading.stack_size(1 << 16)
full, refused = socket(AF_UNIX), threading.Event(); full.bind("full.sock"); full.listen(0)
def wait():
    if socket(AF_UNIX).connect_ex("full.sock") == 11: refused.set()
threads = [threading.Thread(target=wait) for _ in range(2100)]
for thread in threads: thread.start()
assert refused.wait(60); full.close()
for thread in threads: thread.join()
server = create_server(("127.0.0.1", 0)); create_connection(server.getsockname())`).Succeeds()
}
