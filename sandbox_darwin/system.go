package darwin

import "strings"

// fixedRule is the same in every profile.
type fixedRule struct{ why, rule string }

// What is absent matters as much. Launch Services (lsopen), Apple events and launchd start programs
// outside. The pasteboard, the preferences daemon and the keychain hold secrets. The name service
// would carry data out. docs/macos.md lists the published profiles that confirm each name.
var fixedRules = []fixedRule{
	{"The default denial does not cover these.", `(deny process-info* file-link)
(deny mach-lookup (xpc-service-name-prefix ""))`},
	{"Processes see and signal only each other.", `(allow process-fork)
(allow signal process-info* (target self) (target same-sandbox))`},
	{"These two change a file through a read-only descriptor: F_MAKECOMPRESSED, F_TRANSFEREXTENTS.",
		`(deny system-fcntl (fcntl-command 80 110))`},
	{"Following a symlink, searching PATH and realpath need stat on paths that are not granted.", `(allow file-read-metadata)`},
	{"Python's multiprocessing, and databases that tests start.", `(allow ipc-posix-sem)
(allow ipc-posix-shm)`},
	{"Sockets for local use, and the one that lists network interfaces.", `(allow system-socket
  (socket-domain AF_UNIX)
  (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))`},
	{"Runtimes ask about sleep and power as they start.", `(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))`},
	{"Devices that hold nothing, and descriptors that a process has already.", `(allow file-read*
  (literal "/dev")
  (literal "/dev/random")
  (literal "/dev/urandom")
  (literal "/dev/autofs_nowait"))
(allow file-read* file-write* file-ioctl
  (literal "/dev/null")
  (literal "/dev/zero")
  (literal "/dev/dtracehelper")
  (subpath "/dev/fd"))`},
}

type service struct{ name, why string }

var systemServices = []service{
	{"com.apple.system.opendirectoryd.libinfo", "names of users"},
	{"com.apple.system.opendirectoryd.membership", "membership of groups"},
	{"com.apple.system.notification_center", "libc's time zone and cache notices"},
	{"com.apple.system.logger", "logging"},
	{"com.apple.logd", "logging"},
	{"com.apple.bsd.dirhelper", "finds the per-user temp folders"},
	{"com.apple.FSEvents", "file watchers"},
	{"com.apple.trustd.agent", "checks TLS certificates"},
	{"com.apple.PowerManagement.control", "keeps the machine awake"},
	{"com.apple.SystemConfiguration.configd", "proxy settings; some HTTP clients crash without it"},
}

var keychainServices = []service{
	{"com.apple.SecurityServer", "the login keychain"},
	{"com.apple.securityd.xpc", "keys and certificates"},
}

// These describe the machine. kern.proc and kern.procargs2, which describe other processes, are left out.
const (
	sysctlPrefixes = "hw. machdep.cpu. net.routetable."
	sysctlNames    = `kern.argmax kern.boottime kern.hostname kern.maxfiles kern.maxfilesperproc kern.maxproc kern.ngroups
		kern.osproductversion kern.osrelease kern.ostype kern.osvariant_status kern.osversion kern.secure_kernel
		kern.usrstack64 kern.version sysctl.proc_cputype sysctl.proc_translated vm.loadavg`
)

func (b *profile) system() {
	for _, fixed := range fixedRules {
		b.section(fixed.why)
		b.text.WriteString(fixed.rule + "\n")
	}
	b.section("Facts about the machine.")
	b.rule("allow", "sysctl-read", append(
		each(strings.Fields(sysctlPrefixes), func(name string) string { return `(sysctl-name-prefix "` + name + `")` }),
		each(strings.Fields(sysctlNames), func(name string) string { return `(sysctl-name "` + name + `")` })...)...)
	b.section("System services.")
	b.services(systemServices)
}

func (b *profile) services(list []service) {
	for _, s := range list {
		b.text.WriteString(`(allow mach-lookup (global-name "` + s.name + `")) ; ` + s.why + "\n")
	}
}

func (b *profile) terminals(own []string) {
	const anyTerminal = `(regex #"^/dev/ttys[0-9]+$")`
	b.section("This terminal, and those that the run opens. The user's other terminals cannot be opened.")
	b.text.WriteString("(allow pseudo-tty)\n")
	b.rule("allow", "file-read* file-write* file-ioctl", append([]string{
		`(literal "/dev/tty")`, `(literal "/dev/ptmx")`, `(require-all ` + anyTerminal + ` (extension "com.apple.sandbox.pty"))`,
	}, each(own, b.literal)...)...)
	b.rule("allow", "file-ioctl", anyTerminal)
	b.section("TIOCSTI would type into the user's shell. Older systems know it only by its number.")
	b.rule("deny", "file-ioctl", "(ioctl-command 2147578994)")
}

func (b *profile) keychain(home string) {
	b.section("The keychain, which a preset asked for.")
	b.services(keychainServices)
	b.rule("allow", "file-read* file-write*", b.subpath(home+"/Library/Keychains"))
	b.rule("allow", "file-read*", b.literal(home+"/Library/Preferences/com.apple.security.plist"),
		`(subpath "/Library/Keychains")`, `(subpath "/private/var/db/mds")`)
}
