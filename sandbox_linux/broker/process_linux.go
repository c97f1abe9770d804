package broker

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"guard/sandbox_linux/procs"
)

// reachProcess lets a call that names a process, or a group of them, proceed if they are the run's own.
func (b *Broker) reachProcess(c *call) error {
	pid := c.int(0)
	switch c.number {
	case unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET:
		pid = c.int(1)
	case unix.SYS_FCNTL:
		pid = c.int(2)
	case unix.SYS_SETPGID:
		if pid = c.int(1); !procs.Below(b.Stage, pid) {
			pid = -pid
		}
	}
	// 0 is the caller or its group, which setpgid has kept inside.
	if pid == 0 || pid == int(c.thread) {
		return errProceed
	}
	exists, inside := b.locate(pid)
	switch {
	case inside || inOwnPIDNamespace(c):
		return errProceed
	case exists:
		return unix.EPERM
	}
	return unix.ESRCH
}

// locate takes a negative number for a process group, as kill does.
func (b *Broker) locate(pid int) (exists, inside bool) {
	if pid > 0 {
		_, exists = procs.Get(pid)
		return exists, procs.Below(b.Stage, pid)
	} else if pid == -1 {
		return true, false
	}
	table := procs.All()
	for member, p := range table {
		if p.Group == -pid {
			if exists = true; !table.Below(b.Stage, member) {
				return true, false
			}
		}
	}
	return exists, exists
}

// inOwnPIDNamespace is true of a caller whose numbers can only name its own kin, such as a browser's renderer.
func inOwnPIDNamespace(c *call) bool {
	ours, _ := os.Readlink("/proc/self/ns/pid")
	theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", c.thread))
	return err == nil && ours != "" && theirs != ours
}

// object is a System V segment, semaphore set or queue. Its kind is the call that makes one.
type object struct{ kind, id int }

// reachObject keeps the run to the System V objects that it made.
func (b *Broker) reachObject(c *call) error {
	kind, flags := unix.SYS_MSGGET, 1
	switch c.number {
	case unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL:
		kind, flags = unix.SYS_SHMGET, 2
	case unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL:
		kind, flags = unix.SYS_SEMGET, 2
	}
	if int(c.number) != kind {
		if b.objects.get(object{kind, c.int(0)}) {
			return errProceed
		}
		return unix.EACCES
	}
	get := func(extra uint64) (int, error) {
		args := c.args
		args[flags] |= extra
		return result(unix.Syscall(uintptr(kind), uintptr(args[0]), uintptr(args[1]), uintptr(args[2])))
	}
	var err error
	if c.int(0) == unix.IPC_PRIVATE || c.args[flags]&unix.IPC_CREAT != 0 {
		if c.value, err = get(unix.IPC_EXCL); err == nil {
			b.objects.put(object{kind, c.value}, true)
			return nil
		}
	}
	if c.value, err = get(0); err == nil && !b.objects.get(object{kind, c.value}) {
		return unix.EACCES
	}
	return err
}
