package broker

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// Without a private /dev/pts, granting that folder would open the user's other terminals.
// So it stays closed, and the broker opens those whose master a process of the run holds.

// openPeer answers TIOCGPTPEER.
func (b *Broker) openPeer(c *call) error {
	index, ok := field(c.readProc("fdinfo/"+strconv.Itoa(c.fd(0))), "tty-index")
	if !ok {
		return unix.ENOTTY
	}
	return giveTerminal(c, index, c.int(2))
}

// open lets every other path proceed to Landlock.
func (b *Broker) open(c *call, dir, pathArg, flags int) error {
	use := sandbox.Read
	if flags&(unix.O_ACCMODE|unix.O_CREAT) != 0 {
		use = sandbox.Write
	}
	if proceed := b.observe(c, dir, pathArg, use); b.PrivateSocket != nil { // with namespaces, /dev/pts is the run's own
		return proceed
	}
	path, _ := c.text(pathArg)
	number, isTerminal := strings.CutPrefix(path, "/dev/pts/")
	index, err := strconv.Atoi(number)
	if !isTerminal || err != nil || !b.holdsMaster(index) {
		return errProceed
	}
	return giveTerminal(c, index, flags)
}

func (b *Broker) holdsMaster(index int) bool {
	return slices.ContainsFunc(descriptors(b.Stage), func(link string) bool {
		if target, _ := os.Readlink(link); !strings.HasSuffix(target, "/ptmx") {
			return false
		}
		info, _ := os.ReadFile(strings.Replace(link, "/fd/", "/fdinfo/", 1))
		held, ok := field(string(info), "tty-index")
		return ok && held == index
	})
}

func giveTerminal(c *call, index, flags int) error {
	fd, err := c.own(unix.Open("/dev/pts/"+strconv.Itoa(index), flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC, 0))
	if err != nil {
		return err
	}
	_, err = c.give(fd, flags&unix.O_CLOEXEC != 0)
	return err
}
