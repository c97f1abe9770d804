package wire

import (
	"fmt"
	"net"
	"os"
)

// maxAddress is the longest path that a socket's address holds.
const maxAddress = 107

// withAddress names the socket, through a descriptor of its folder if the path is too long.
func withAddress(dir string, use func(*net.UnixAddr) error) error {
	path := SocketPath(dir)
	if len(path) > maxAddress {
		folder, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer folder.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketFile)
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
