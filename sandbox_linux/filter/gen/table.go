//go:build generate

package main

import (
	"strings"

	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"

	"guard/sandbox_linux/filter"
)

type row struct {
	calls  []string
	when   cases
	action seccomp.ScmpAction
	why    string
}

// fail answers a call without making it. With errno 0 the answer is success.
func fail(errno unix.Errno, calls string, when cases, why string) row {
	return row{strings.Fields(calls), when, seccomp.ActErrno.SetReturnCode(int16(errno)), why}
}

// trap hands a call to the broker.
func trap(calls string, when cases, why string) row {
	return row{strings.Fields(calls), when, seccomp.ActNotify, why}
}

// Not in x/sys.
const (
	fsSetXattr     = 0x401c5820
	fsSetVersion   = 0x40087602
	ext4SetVersion = 0x40086604
	fioSetOwn      = 0x8901
	ioprioProcess  = 1
)

// btrfsSubvolumes are the ioctls that make, copy, delete and change a subvolume, in both their versions.
var btrfsSubvolumes = []uint64{0x5000940e, 0x50009418, 0x50009401, 0x50009417, 0x5000940f, 0x5000943f, 0x4008941a, 0xc0c89425, 0xc0c09425}

func table() map[filter.Part][]row {
	const typeMask = 0xf
	inet := is(0, unix.AF_INET, unix.AF_INET6)
	unixDatagrams := is(0, unix.AF_UNIX).and(masked(1, typeMask, unix.SOCK_DGRAM, unix.SOCK_RAW))
	opens := func(when func(flags uint) cases, rule func(calls string, when cases) row) []row {
		return []row{rule("open", when(1)), rule("openat", when(2))}
	}
	return map[filter.Part][]row{
		// On every host.
		filter.Base: {
			fail(unix.EPERM, "ioctl", is(1, unix.TIOCSTI, unix.TIOCLINUX), "types into the user's terminal"),
			fail(unix.EPERM, "ioctl", is(1, unix.TIOCSETD, unix.TIOCCONS), "takes over the user's terminal"),
			fail(unix.EPERM, "ioctl", is(1, btrfsSubvolumes...), "Landlock sees none of these, so they work in a folder that is only readable"),
			fail(unix.EPERM, "ioctl", is(1, unix.FS_IOC_REMOVE_ENCRYPTION_KEY), "locks an encrypted home"),
			fail(unix.ENOSYS, "io_uring_setup io_uring_enter io_uring_register", nil, "does file and network work that seccomp never sees"),
			fail(unix.ENOSYS, "keyctl add_key request_key", nil, "keyrings hold the user's credentials"),
			fail(unix.EPERM, "bpf perf_event_open userfaultfd fanotify_init syslog lookup_dcookie", nil, "watches the kernel or other processes"),
			fail(unix.EPERM, "open_by_handle_at", nil, "opens a file without its path"),
			fail(unix.EPERM, "mount umount2 pivot_root open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr setns", nil,
				"could uncover a hidden path from a nested namespace"),
			fail(unix.EPERM, "kexec_load kexec_file_load init_module finit_module delete_module reboot swapon swapoff acct quotactl "+
				"quotactl_fd iopl ioperm vhangup settimeofday clock_settime", nil, "administers the machine"),
			fail(unix.EBUSY, "seccomp", has(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER), "could answer its own traps once the supervisor is gone"),
			fail(unix.EAFNOSUPPORT, "socket", noneOf(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK),
				"vsock, Bluetooth and the rest lead off the machine"),
			fail(unix.EAFNOSUPPORT, "socketpair", noneOf(0, unix.AF_UNIX), "so does TIPC"),
		},

		// For root, who has no capabilities inside.
		filter.Root: {
			fail(0, "chown lchown fchown fchownat", nil, "tar, cp and rsync hand files to their old owners when they run as root, and fail if they cannot"),
		},

		// With a broker. Without one, a network namespace does this.
		filter.Network: {
			trap("connect listen", nil, "the broker judges the address, and acts on its own copy of it"),
			trap("socket", inet.and(masked(1, typeMask, unix.SOCK_DGRAM)), "seccomp cannot see where a datagram goes, so the broker makes the socket"),
			fail(unix.EPROTONOSUPPORT, "socket", inet.and(masked(1, typeMask, unix.SOCK_RAW, unix.SOCK_RDM, unix.SOCK_SEQPACKET, unix.SOCK_DCCP, unix.SOCK_PACKET)),
				"SCTP and its kin connect without connect"),
			fail(unix.EPROTONOSUPPORT, "socket", inet.and(masked(1, typeMask, unix.SOCK_STREAM)).and(noneOf(2, 0, unix.IPPROTO_TCP)),
				"so do MPTCP's subflows"),
			fail(unix.EPROTONOSUPPORT, "socket", is(0, unix.AF_NETLINK).and(noneOf(2, unix.NETLINK_ROUTE, unix.NETLINK_SOCK_DIAG)),
				"other netlink families reach processes outside"),
			fail(unix.EOPNOTSUPP, "sendto sendmmsg", has(3, unix.MSG_FASTOPEN), "connects without connect"),
			fail(unix.EOPNOTSUPP, "sendmsg", has(2, unix.MSG_FASTOPEN), "connects without connect"),
			fail(0, "prctl", is(0, unix.PR_SET_DUMPABLE), "the broker could no longer read the caller's arguments"),
		},

		// Below Landlock 9.
		filter.UnixDatagrams: {
			fail(unix.EPROTONOSUPPORT, "socket", unixDatagrams, "sends to any socket by name, with no connect"),
			trap("socketpair", unixDatagrams, "so could these, so the broker gives a pair that only reach each other"),
		},

		// Without pidfd_getfd.
		filter.Sockets: {
			trap("socket", is(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6), "the broker can only act on a socket that it made"),
			trap("bind", nil, "the broker must first let go of the sockets that were closed inside"),
		},

		// Without namespaces, the host's files, terminals, processes and IPC objects are in view.
		filter.Shared: append([]row{
			trap("chmod fchmod fchmodat chown lchown fchown fchownat utime utimes futimesat utimensat "+
				"setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", nil, "Landlock does not cover a file's attributes"),
			fail(unix.ENOTTY, "ioctl", is(1, unix.FS_IOC_SETFLAGS, fsSetXattr, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY, fsSetVersion, ext4SetVersion), "nor its flags"),
			trap("ioctl", is(1, unix.TIOCGPTPEER), "/dev/pts is closed, so the broker opens the run's own terminals"),
			trap("prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr", above(0, 0), "can stall or kill a process outside"),
			trap("setpriority", is(0, unix.PRIO_PROCESS).and(above(1, 0)), "likewise"),
			trap("ioprio_set", is(0, ioprioProcess).and(above(1, 0)), "likewise"),
			fail(unix.EPERM, "setpriority", is(0, unix.PRIO_PGRP, unix.PRIO_USER), "likewise, for many at once"),
			fail(unix.EPERM, "ioprio_set", is(0, ioprioProcess+1, ioprioProcess+2), "likewise"),
			trap("shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl", nil, "System V objects are shared with the user's programs"),
			fail(unix.ENOSYS, "mq_open mq_unlink", nil, "so are POSIX queues"),
		}, opens(func(flags uint) cases {
			return masked(flags, unix.O_ACCMODE|unix.O_NOCTTY|unix.O_CREAT, unix.O_RDWR|unix.O_NOCTTY)
		}, func(calls string, when cases) row {
			return trap(calls, when, "this is how a terminal is opened by name")
		})...),

		// Without namespaces, below Landlock 6.
		filter.Signals: {
			trap("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", nil, "the target must be inside"),
			trap("setpgid", above(1, 0), "joining a group outside would let kill(0) reach it"),
			trap("fcntl", is(1, unix.F_SETOWN), "names who gets SIGIO"),
			fail(unix.EPERM, "fcntl", is(1, unix.F_SETOWN_EX), "likewise, through memory that the broker cannot hold still"),
			fail(unix.EPERM, "ioctl", is(1, fioSetOwn, unix.SIOCSPGRP), "likewise"),
			fail(unix.ENOSYS, "pidfd_send_signal", nil, "its descriptor can change after a check; callers fall back to kill"),
		},

		// Without namespaces, below Landlock 3.
		filter.Truncate: append([]row{
			trap("truncate", nil, "Landlock does not cover it yet"),
			fail(unix.ENOSYS, "openat2", nil, "seccomp cannot see its flags"),
		}, opens(func(flags uint) cases {
			return masked(flags, unix.O_ACCMODE|unix.O_TRUNC, unix.O_RDONLY|unix.O_TRUNC, unix.O_ACCMODE|unix.O_TRUNC)
		}, func(calls string, when cases) row {
			return fail(unix.EACCES, calls, when, "empties a file without asking to write it")
		})...),

		// For `guard learn`. It comes last, so that it turns no refusal into a trap.
		filter.Observe: {
			trap("open openat mkdir mkdirat execve stat lstat newfstatat statx access faccessat faccessat2", nil, "the broker only notes the path"),
		},

		// Without namespaces, on Landlock 1.
		filter.Rename: {
			trap("rename renameat renameat2 link linkat", nil, "Landlock refuses every move between folders, so the broker makes those that stay inside"),
		},
	}
}
