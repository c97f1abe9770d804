package broker

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/presets"
)

const (
	maxAddress = 128 // struct sockaddr_storage
	// maxDialing connections may be waited for at once. Each takes a thread, and Go ends a process that has 10,000.
	maxDialing = 2000
)

func (b *Broker) connect(c *call) error {
	s, err := b.take(c)
	if errors.Is(err, errSpent) {
		return unix.EISCONN
	} else if err != nil {
		return err
	} else if size := c.int(2); size < 2 || size > maxAddress {
		return unix.EINVAL
	}
	address, err := c.bytes(1, c.int(2))
	if err != nil {
		return err
	}
	switch {
	case s.domain == unix.AF_NETLINK:
		// It only picks the kernel as the peer; naming another takes a capability.
	case binary.NativeEndian.Uint16(address) == unix.AF_UNSPEC:
		// It disconnects.
	case s.domain == unix.AF_UNIX:
		address, err = b.judgeUnix(c, s, address)
	case s.kind == unix.SOCK_STREAM:
		address, err = b.judgeTCP(s, address)
	default:
		// A UDP socket sends nothing by connecting, and was made so that it reaches nothing.
	}
	if err != nil {
		return err
	}
	dial := func() error {
		_, err := result(unix.Syscall(unix.SYS_CONNECT, uintptr(s.fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))))
		if s.kind != unix.SOCK_DGRAM && (err == nil || errors.Is(err, unix.EINPROGRESS)) {
			b.kept.drop(s.inode)
		}
		return err
	}
	if s.domain == unix.AF_NETLINK {
		return dial() // on this thread, which has shed that capability
	}
	// It may block, even if it is set not to now, and a slow connection must not hold up others.
	if b.dialing.Add(1) > maxDialing {
		b.dialing.Add(-1)
		return unix.EAGAIN
	}
	go func() {
		defer b.dialing.Add(-1)
		c.finish(dial())
	}()
	return errLater
}

// judgeTCP returns the address to connect to, or the refusal.
func (b *Broker) judgeTCP(s socket, raw []byte) ([]byte, error) {
	to, err := parseInet(s.domain, raw)
	if err != nil {
		return nil, err
	}
	port := presets.Port(to.Port())
	open := b.Policy.Network == presets.NetworkOpen
	if !isLocal(to.Addr()) {
		if open {
			return raw, nil
		}
		return nil, b.refuse("net.direct", "a connection to "+to.String(), "only guard's proxy leads to other machines",
			"Use a client that honours HTTPS_PROXY, or ask the user for --network open.")
	}
	// The run's servers answer on loopback only, so that is where the machine's other addresses lead too.
	if !to.Addr().IsLoopback() {
		to = netip.AddrPortFrom(loopbackFor(to.Addr()), to.Port())
	}
	if presets.Has(b.Policy.Ports, port) || open && port == 53 {
		b.servers.addClient(s.inode)
	} else if to, err = b.judgeLocal(s, to); err != nil {
		return nil, err
	}
	return formatInet(s.domain, to), pinToLoopback(s.fd)
}

// judgeLocal returns where a connection to a loopback port that is not listed may go.
func (b *Broker) judgeLocal(s socket, to netip.AddrPort) (netip.AddrPort, error) {
	port := presets.Port(to.Port())
	server, err := b.listenerAt(to)
	switch {
	case err != nil:
		return to, err
	case server == 0:
		return to, unix.ECONNREFUSED // as it would be without guard
	case b.servers.has(server) || presets.Has(b.Live().Ports, port):
		return to, nil
	case b.Detours[port].IsValid():
		b.servers.addClient(s.inode)
		return b.Detours[port], nil
	}
	return to, b.refuse("net.port", fmt.Sprint("a connection to port ", port), "a service of the user's listens there", fmt.Sprint("guard allow --port ", port))
}

func (b *Broker) listenerAt(addr netip.AddrPort) (uint32, error) {
	diag, err := b.diag()
	if err != nil {
		return 0, err
	}
	return diag.TCP(addr, netip.AddrPort{})
}

// Owns reports whether the broker made a connection to a listed port.
func (b *Broker) Owns(client, server netip.AddrPort) bool {
	diag, err := b.diag()
	if err != nil {
		return false
	}
	inode, err := diag.TCP(unmapped(client), unmapped(server))
	return err == nil && b.servers.hasClient(inode)
}

func unmapped(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

func isLocal(addr netip.Addr) bool {
	if addr.IsLoopback() || addr.IsUnspecified() {
		return true
	}
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(addr.AsSlice())
	})
}

func loopbackFor(addr netip.Addr) netip.Addr {
	if addr.Is4() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.IPv6Loopback()
}

func parseInet(domain int, raw []byte) (netip.AddrPort, error) {
	start, end := 4, 8
	if domain == unix.AF_INET6 {
		start, end = 8, 24
	}
	if len(raw) < max(end, unix.SizeofSockaddrInet4) {
		return netip.AddrPort{}, unix.EINVAL
	} else if int(binary.NativeEndian.Uint16(raw)) != domain {
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	}
	addr, _ := netip.AddrFromSlice(raw[start:end])
	return netip.AddrPortFrom(addr.Unmap(), binary.BigEndian.Uint16(raw[2:])), nil
}

func formatInet(domain int, to netip.AddrPort) []byte {
	raw := make([]byte, unix.SizeofSockaddrInet6)
	binary.NativeEndian.PutUint16(raw, uint16(domain))
	binary.BigEndian.PutUint16(raw[2:], to.Port())
	if wide := to.Addr().As16(); domain == unix.AF_INET6 {
		copy(raw[8:], wide[:])
	} else {
		copy(raw[4:], to.Addr().AsSlice())
	}
	return raw
}
