package procs

import (
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Freeze holds every thread below root still, until thaw is called or this process dies.
//
// It traces them. Unlike SIGSTOP, that cannot be undone by a timer that sends SIGCONT, is not
// reported to a shell inside, and leaves a job that was stopped already as it is.
func Freeze(root int) (thaw func()) {
	frozen, release := make(chan []int), make(chan struct{})
	go OnSpareThread(func() {
		frozen <- seizeAll(root)
		<-release // the kernel lets go of what a thread traces when it ends
	})
	stopped := <-frozen
	return func() {
		close(release)
		for _, pid := range stopped {
			_ = unix.Kill(pid, unix.SIGCONT) // it may have been killed meanwhile
		}
	}
}

// seizeAll returns the processes that it had to stop by signal instead, such as those that a debugger inside traces.
func seizeAll(root int) (stopped []int) {
	held := map[int]bool{}
	// A thread that was seized in the middle of a fork still finishes it, so the last round must find nothing new.
	for before := -1; before < len(held); time.Sleep(2 * time.Millisecond) {
		before = len(held)
		for _, pid := range Descendants(root) {
			threads, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
			for _, entry := range threads {
				thread, _ := strconv.Atoi(entry.Name())
				if held[thread] {
					continue
				}
				held[thread] = true
				if (unix.PtraceSeize(thread) != nil || unix.PtraceInterrupt(thread) != nil) && unix.Tgkill(pid, thread, unix.SIGSTOP) == nil {
					stopped = append(stopped, pid)
				}
			}
		}
	}
	return stopped
}

// OnSpareThread runs work on a thread that ends with it. Call it with go.
func OnSpareThread(work func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		work()
		return
	}
	// Go never ends the main thread. Holding it here makes the next try land on another.
	defer runtime.UnlockOSThread()
	done := make(chan struct{})
	go func() {
		defer close(done)
		OnSpareThread(work)
	}()
	<-done
}
