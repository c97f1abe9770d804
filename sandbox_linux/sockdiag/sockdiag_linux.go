// Package sockdiag asks the kernel which socket is behind an address. A socket is known by its inode.
package sockdiag

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Client is a netlink socket. It sees the network namespace that it was made in.
type Client struct {
	mu     sync.Mutex
	fd     int
	buffer [8192]byte
}

// New makes a client with a function like unix.Socket.
func New(socket func(domain, kind, protocol int) (int, error)) (*Client, error) {
	fd, err := socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	return &Client{fd: fd}, err
}

// Close releases the socket.
func (c *Client) Close() error { return unix.Close(c.fd) }

const (
	stateListen = 10
	loopback    = 1 // the index of lo in every namespace
	noCookie    = ^uint64(0)
	showFile    = 2 // UDIAG_SHOW_VFS
	fileAttr    = 1 // UNIX_DIAG_VFS
)

var native = binary.NativeEndian

// inetRequest builds a struct inet_diag_req_v2.
func inetRequest(local, remote netip.AddrPort) []byte {
	b := make([]byte, 56)
	b[0], b[1] = unix.AF_INET6, unix.IPPROTO_TCP
	if local.Addr().Is4() {
		b[0] = unix.AF_INET
	}
	native.PutUint32(b[4:], 1<<stateListen)
	binary.BigEndian.PutUint16(b[8:], local.Port())
	binary.BigEndian.PutUint16(b[10:], remote.Port())
	copy(b[12:], local.Addr().AsSlice())
	copy(b[28:], remote.Addr().AsSlice())
	native.PutUint32(b[44:], loopback)
	native.PutUint64(b[48:], noCookie)
	return b
}

// TCP returns the socket that would get a packet from remote to local over loopback, or 0.
// With a zero remote, that is the listener.
func (c *Client) TCP(local, remote netip.AddrPort) (inode uint32, err error) {
	err = c.ask(inetRequest(local, remote), 0, func(reply []byte) { inode = native.Uint32(reply[68:]) })
	return inode, err
}

// Listeners returns the address of each listening TCP socket.
func (c *Client) Listeners() (all []netip.AddrPort, err error) {
	for _, family := range []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()} {
		err = errors.Join(err, c.ask(inetRequest(netip.AddrPortFrom(family, 0), netip.AddrPort{}), unix.NLM_F_DUMP, func(reply []byte) {
			addr, _ := netip.AddrFromSlice(reply[8 : 8+family.BitLen()/8])
			all = append(all, netip.AddrPortFrom(addr.Unmap(), binary.BigEndian.Uint16(reply[4:])))
		}))
	}
	return all, err
}

// File is the file that a unix socket is bound to. The kernel gives only the inode's low half.
type File struct {
	Device uint64
	Inode  uint32
}

// Unix reports whether a unix socket is still open, and its file if it has one.
func (c *Client) Unix(inode uint32) (file File, open bool, err error) {
	err = c.ask(unixRequest(inode), 0, func(reply []byte) { file, open = fileOf(reply), true })
	return file, open, err
}

// UnixListens reports whether any unix socket listens on a file with this inode.
func (c *Client) UnixListens(file uint32) (found bool, err error) {
	err = c.ask(unixRequest(0), unix.NLM_F_DUMP, func(reply []byte) { found = found || fileOf(reply).Inode == file })
	return found, err
}

// unixRequest builds a struct unix_diag_req.
func unixRequest(inode uint32) []byte {
	b := make([]byte, 24)
	b[0] = unix.AF_UNIX
	native.PutUint32(b[4:], 1<<stateListen)
	native.PutUint32(b[8:], inode)
	native.PutUint32(b[12:], showFile)
	native.PutUint64(b[16:], noCookie)
	return b
}

func fileOf(reply []byte) File {
	attr := reply[16:]
	if len(attr) < 12 || native.Uint16(attr[2:]) != fileAttr {
		return File{}
	}
	device := native.Uint32(attr[8:])
	return File{unix.Mkdev(device>>20, device&0xfffff), native.Uint32(attr[4:])}
}

// ask calls each with every reply. No such socket means no reply, and no error.
func (c *Client) ask(request []byte, flags uint16, each func(reply []byte)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	message := make([]byte, unix.NLMSG_HDRLEN, 128)
	native.PutUint32(message, uint32(len(message)+len(request)))
	native.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	native.PutUint16(message[6:], unix.NLM_F_REQUEST|flags)
	if _, err := unix.Write(c.fd, append(message, request...)); err != nil {
		return err
	}
	for {
		n, err := unix.Read(c.fd, c.buffer[:])
		if err != nil {
			return err
		}
		replies, err := syscall.ParseNetlinkMessage(c.buffer[:n])
		if err != nil {
			return err
		}
		for _, reply := range replies {
			if reply.Header.Type == unix.NLMSG_DONE || reply.Header.Type == unix.NLMSG_ERROR {
				if errno := unix.Errno(-int32(native.Uint32(reply.Data))); errno != 0 && errno != unix.ENOENT {
					return errno
				}
				return nil
			}
			each(reply.Data)
		}
		if flags == 0 {
			return nil
		}
	}
}
