package wire

import (
	"net"

	"guard/internal/hint"
)

// maxAddress is the longest path that a socket's address holds.
const maxAddress = 103

func withAddress(dir string, use func(*net.UnixAddr) error) error {
	path := SocketPath(dir)
	if len(path) > maxAddress {
		return hint.Errorf("Set XDG_STATE_HOME to a shorter path.", "%s is too long for a socket: the limit is %d bytes", path, maxAddress)
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
