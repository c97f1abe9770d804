// Package procs finds a run's processes in /proc, on hosts where no PID namespace holds them together.
package procs

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Process is a process's place in the tree.
type Process struct{ Parent, Group int }

// Get reads one process or thread.
func Get(pid int) (Process, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before these fields can hold anything, parentheses too.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 3 {
		return Process{}, false
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	group, _ := strconv.Atoi(string(fields[2]))
	return Process{parent, group}, true
}

// Table is the processes of one moment.
type Table map[int]Process

// All reads every process.
func All() Table {
	table := Table{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := Get(pid); ok {
				table[pid] = p
			}
		}
	}
	return table
}

// Below reports whether pid descends from root.
func Below(root, pid int) bool { return below(root, pid, Get) }

// Below reports whether pid descends from root.
func (t Table) Below(root, pid int) bool {
	return below(root, pid, func(pid int) (Process, bool) { p, ok := t[pid]; return p, ok })
}

func below(root, pid int, get func(int) (Process, bool)) bool {
	for range 4096 { // reused numbers could form a loop
		p, ok := get(pid)
		if !ok || p.Parent == root {
			return ok
		}
		pid = p.Parent
	}
	return false
}

// Descendants lists the processes below root.
func Descendants(root int) []int {
	var pids []int
	table := All()
	for pid := range table {
		if table.Below(root, pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillDescendants returns when this process, which must be a subreaper, has no child left.
func KillDescendants() {
	for flags := unix.WNOHANG; ; {
		pid, err := unix.Wait4(-1, nil, flags|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if flags = unix.WNOHANG; pid != 0 {
			continue
		}
		if os.Getpid() == 1 {
			_ = unix.Kill(-1, unix.SIGKILL) // the whole PID namespace
			flags = 0
			continue
		}
		for _, pid := range Descendants(os.Getpid()) {
			if unix.Kill(pid, unix.SIGKILL) == nil {
				_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
			}
		}
	}
}
