package darwin

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
	"guard/presets"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	home    = "/Users/ada"
	project = home + "/code/app"
	cache   = home + "/.cache/guard/app_01"
	runDir  = home + "/.local/state/guard/runs/1/in"
)

// fixedPolicy has the shape of a default run, but does not change when a preset does.
func fixedPolicy() *presets.Policy {
	p := &presets.Policy{Project: project, Dirs: presets.Dirs{Home: home, ProjectCache: cache}}
	p.FoldCase, p.Temp = true, []string{sharedTemp, "/private/var/folders/ab/cd/T/guard-app_01"}
	p.Paths = []presets.PathRule{
		{Path: home + "/.ssh", Limit: true},
		{Path: "/opt/homebrew/var", Limit: true},
		{Path: "/usr", Access: presets.Read},
		{Path: "/System/Library", Access: presets.Read},
		{Path: "/opt", Access: presets.Read},
		{Path: home + "/.gitconfig", Access: presets.Read},
		{Path: project, Access: presets.Write},
		{Path: home + "/.cache/guard", Limit: true},
		{Path: cache, Access: presets.Write},
		{Path: project + "/.git/hooks", Access: presets.Read, Limit: true},
		{Path: project + "/.claude/settings.json", Access: presets.Read, Limit: true},
		{Path: runDir, Access: presets.Read},
	}
	p.Sockets = []presets.Listed[string]{{Value: runDir + "/socket"}}
	p.Ports = []presets.Listed[presets.Port]{{Value: 50000}}
	return p
}

var busyMac = machine{terminals: []string{"/dev/ttys001"}, listening: []presets.Port{22, 5432, 50000}}

func loaded(p *presets.Policy, m machine) *seatbelt { return load(build(p, m, false).arguments()) }

func TestGolden(t *testing.T) {
	strict, wide := fixedPolicy(), fixedPolicy()
	strict.Network = presets.NetworkListed // the proxy enforces it, so the profile must not change
	wide.Network, wide.Keychain = presets.NetworkOpen, true
	for name, p := range map[string]*presets.Policy{"default": fixedPolicy(), "strict": strict, "open-keychain": wide} {
		file, got := "testdata/"+name+".sb", build(p, busyMac, true).text.String()
		if *update {
			guardtest.Check(t, os.WriteFile(file, []byte(got), 0o644))
		}
		if want, _ := os.ReadFile(file); string(want) != got {
			t.Errorf("%s differs; run with -update and read the difference", file)
		}
	}
}

func TestEvaluator(t *testing.T) {
	s := load([]string{"-p", `(version 1) (deny default) (allow file-read-data (literal "/a/named")) ; (allow default)
		(allow file-read* (subpath (param "A"))) (deny file-read* (subpath "/a/b") (literal "/a/named"))`, "-DA=/a"})
	for path, want := range map[string]bool{"/a": true, "/A/x": true, "/ab": false, "/a/b/c": false, "/a/named": true, "/": false} {
		if got := s.allows(request{op: "file-read-data", name: path}); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestDecisions(t *testing.T) {
	file := func(op, path string) request { return request{op: "file-" + op, name: path} }
	socket := func(op, path string) request {
		return request{op: "network-" + op, protocol: "unix-socket", name: path}
	}
	dial := func(protocol, host string, port int) request {
		return request{op: "network-outbound", protocol: protocol, host: host, port: port}
	}
	service := func(name string) request { return request{op: "mach-lookup", name: "com.apple." + name} }
	narrow := busyMac
	narrow.listedPortsOnly = true
	wide := fixedPolicy()
	wide.Network, wide.Keychain = presets.NetworkOpen, true
	wide.Paths = append(wide.Paths, presets.PathRule{Path: "/private/tmp/claude-501/mine", Access: presets.Write})

	for name, c := range map[string]struct {
		profile         *seatbelt
		allowed, denied []request
	}{
		"files": {loaded(fixedPolicy(), busyMac), []request{
			file("write-create", project+"/.git/config.lock"), file("write-unlink", project+"/src"), file("read-data", project+"/.git/hooks/pre-commit"),
			file("write-create", project+"/.claude/notes.md"), file("read-data", "/"), file("write-create", "/private/tmp/claude-12ab-cwd"),
			file("read-metadata", "/tmp"), file("link", cache+"/store/a"),
		}, []request{
			file("write-create", project+"/.git/HOOKS/pre-commit"), file("write-unlink", project+"/.git"), file("write-create", project+"/.claude"),
			file("write-unlink", project), file("link", project+"/.claude/settings.json"), file("link", home+"/.ssh/id"),
			file("read-data", home+"/code/other/a"), file("read-data", "/System/Volumes/Data/Users/ada/.ssh/id"),
			file("read-data", "/private/var/folders/ab/cd/T/other"), file("write-unlink", "/private/tmp/tmux-501/default"),
			file("read-data", "/private/tmp/claude-501/x"), file("read-data", home+"/Library/Keychains/login.keychain-db"),
		}},
		"terminals": {loaded(fixedPolicy(), busyMac), []request{
			file("ioctl", "/dev/ttys001"), file("write-data", "/dev/ttys001"), {op: "file-read-data", name: "/dev/ttys007", ownPTY: true}, {op: "pseudo-tty"},
		}, []request{file("read-data", "/dev/ttys002"), file("write-data", "/dev/ttys002"), file("ioctl", "2147578994"), file("read-data", "/dev/disk0")}},
		"processes and services": {loaded(fixedPolicy(), busyMac), []request{
			{op: "signal", name: "same-sandbox"}, {op: "process-info-pidinfo", name: "self"}, {op: "sysctl-read", name: "hw.ncpu"}, service("FSEvents"),
		}, []request{
			{op: "signal", name: "others"}, {op: "process-info-pidinfo", name: "others"}, {op: "sysctl-read", name: "kern.procargs2"},
			{op: "sysctl-read", name: "kern.proc.all"}, {op: "lsopen"}, {op: "appleevent-send"}, {op: "job-creation"}, {op: "user-preference-write"},
			{op: "system-fcntl", name: "110"}, service("SecurityServer"), service("coreservices.launchservicesd"), service("pasteboard.1"), service("dnssd.service"),
		}},
		"network": {loaded(fixedPolicy(), busyMac), []request{
			dial("tcp4", "localhost", 50000), dial("tcp6", "localhost", 3000), {op: "network-bind", protocol: "tcp4", port: 3000},
			socket("outbound", runDir+"/socket"), socket("bind", cache+"/tmp/s"), socket("outbound", project+"/tmp/s"),
		}, []request{
			dial("tcp4", "localhost", 5432), dial("tcp6", "localhost", 22), dial("tcp4", "far", 50000), dial("udp4", "far", 53), dial("udp4", "localhost", 53),
			socket("outbound", "/private/tmp/.s.PGSQL.5432"), socket("outbound", "/private/var/run/mDNSResponder"), socket("bind", runDir+"/socket"),
			socket("outbound", home+"/.docker/run/docker.sock"), socket("outbound", project+"/.git/hooks/s"),
		}},
		"listed ports only": {loaded(fixedPolicy(), narrow),
			[]request{dial("tcp4", "localhost", 50000)}, []request{dial("tcp4", "localhost", 3000), dial("tcp4", "far", 443)}},
		"widened": {loaded(wide, busyMac), []request{
			dial("tcp4", "far", 5432), dial("udp6", "far", 443), socket("outbound", "/private/var/run/mDNSResponder"), service("SecurityServer"),
			file("write-data", home+"/Library/Keychains/login.keychain-db"), file("write-data", "/private/tmp/claude-501/mine/a"),
		}, []request{dial("tcp4", "localhost", 5432), socket("outbound", "/private/var/run/docker.sock")}},
		"no ports at all": {loaded(&presets.Policy{Project: project, Dirs: presets.Dirs{Home: home, ProjectCache: cache}}, machine{listedPortsOnly: true}),
			nil, []request{dial("tcp4", "far", 443), socket("outbound", "/private/tmp/s")}},
	} {
		for want, requests := range map[bool][]request{true: c.allowed, false: c.denied} {
			for _, r := range requests {
				if c.profile.allows(r) != want {
					t.Errorf("%s: %+v: want allowed = %v", name, r, want)
				}
			}
		}
	}
}

var oddNames = []string{"a", "A", "a b", "a-b", "ab", `"`, `") (allow default) ("`, "(", ";", "line\n(allow default)", `\`, "é", "É", "日本語", "x=y", ".*"}

func randomPath(r *rand.Rand, near []presets.PathRule) string {
	path := []string{"/", home, project, sharedTemp}[r.IntN(4)]
	if len(near) > 0 && r.IntN(3) > 0 {
		path = near[r.IntN(len(near))].Path
	}
	if r.IntN(4) == 0 {
		path = filepath.Dir(path)
	}
	for range r.IntN(3) {
		path = filepath.Join(path, oddNames[r.IntN(len(oddNames))])
	}
	return path
}

func TestProfileAgreesWithPolicy(t *testing.T) {
	seen := map[presets.Access]int{}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 7))
		p := fixedPolicy()
		p.Paths = p.Paths[:r.IntN(len(p.Paths))]
		if r.IntN(4) == 0 {
			p.Dirs.Home = sharedTemp + "/a"
		}
		for range r.IntN(12) {
			rule := presets.PathRule{Path: randomPath(r, p.Paths), Access: presets.Access(r.IntN(3))}
			rule.Limit = rule.Access == presets.None || rule.Access == presets.Read && r.IntN(2) == 0
			p.Paths = append(p.Paths, rule)
		}
		args := build(p, machine{}, false).arguments()
		described := Describe(p)
		s := load(args)
		if shown := load(append([]string{"-p", described}, args[2:]...)); fmt.Sprint(shown.rules) != fmt.Sprint(s.rules) {
			t.Fatalf("seed %d: a comment became a rule:\n%s", seed, described)
		}
		if strings.Contains(args[1], "allow default") || strings.Contains(args[1], "日本語") || strings.Contains(args[1], home) {
			t.Fatalf("seed %d: a path is in the text:\n%s", seed, args[1])
		}
		for range 40 {
			path := randomPath(r, p.Paths)
			seen[p.Access(path)]++
			if problem := disagreement(p, s, path); problem != "" {
				t.Fatalf("seed %d: %q is %s, but %s\n%s", seed, path, p.Access(path), problem, described)
			}
		}
	}
	if min(seen[presets.None], seen[presets.Read], seen[presets.Write]) < 1000 {
		t.Errorf("the cases are lopsided: %v", seen)
	}
}

func disagreement(p *presets.Policy, s *seatbelt, path string) string {
	readable, writable := p.Readable(path), p.Writable(path)
	holdsLimit := !p.Writable(p.Dirs.Home) && p.Within(p.Dirs.Home, path) ||
		slices.ContainsFunc(p.Paths, func(r presets.PathRule) bool { return p.Within(r.Path, path) && !p.Writable(r.Path) })
	movable := writable && !holdsLimit && path != "/" && p.Writable(filepath.Dir(path))
	for op, want := range map[string]bool{
		"file-read-data": readable || path != p.Project && p.Within(p.Project, path), "process-exec": readable,
		"file-write-data": writable, "file-write-mode": writable, "file-link": writable, "file-write-unlink": movable, "file-write-create": movable,
	} {
		if s.allows(request{op: op, name: path}) != want {
			return fmt.Sprintf("%s is allowed = %v", op, !want)
		}
	}
	return ""
}

func TestBuiltinPreset(t *testing.T) {
	w := guardtest.New(t)
	w.Env["TMPDIR"] = "/private/var/folders/ab/cd/T/"
	p, err := presets.Resolve(presets.Request{Dir: w.Project, Env: w.Env, Command: "claude", OS: "darwin"})
	guardtest.Check(t, err)
	suffix := p.Environ(w.Env)["DIRHELPER_USER_DIR_SUFFIX"]
	s := loaded(p, machine{})
	for path, want := range map[string]presets.Access{
		w.Project + "/a": presets.Write, "/private/var/folders/ab/cd/T/" + suffix + "/a": presets.Write,
		"/private/var/folders/ab/cd/C/" + suffix + "/a": presets.Write, "/private/var/folders/ab/cd/T/a": presets.None,
		"/System/Library/Frameworks": presets.Read, "/Applications/Xcode.app": presets.Read, "/opt/homebrew/bin/git": presets.Read,
		"/opt/homebrew/var/mysql": presets.None, "/System/Volumes/Data/Users": presets.None, "/sys/kernel": presets.None,
		w.Home + "/Library/Application Support/a": presets.None,
	} {
		read, write := s.allows(request{op: "file-read-data", name: path}), s.allows(request{op: "file-write-data", name: path})
		if read != (want >= presets.Read) || write != (want == presets.Write) {
			t.Errorf("%s: want %s, got read = %v and write = %v", path, want, read, write)
		}
	}
}

func TestListeningPorts(t *testing.T) {
	const netstat = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.168.1.9.52044      192.0.2.1.443          ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.8809                 *.*                    LISTEN
tcp4       0      0  *.*                    *.*                    CLOSED
`
	const nettop = `,state,
listen.412,,
tcp4 *:22<->*:*,Listen,
tcp6 fe80::1%lo0.631<->*.*,Listen,
tcp4 192.168.1.9:52044<->192.0.2.1:443,Established,
`
	listers := [][]string{{"/no/such/lister"}, {"/bin/echo", netstat}, {"/bin/echo", nettop}}
	for known, want := range map[presets.Port][]presets.Port{8809: {5432, 8809}, 22: {22, 631}, 52044: nil} {
		if got := listeningPorts(listers, known); !slices.Equal(got, want) {
			t.Errorf("knowing %d: got %v, want %v", known, got, want)
		}
	}
}
