package broker

import (
	"errors"
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/presets"
	"guard/sandbox_linux/sockdiag"
)

// listen starts one of the run's servers, and notes it so that the run can reach it.
func (b *Broker) listen(c *call) error {
	s, err := b.take(c)
	if errors.Is(err, errSpent) {
		return nil // it listens already, and keeps its backlog
	} else if err != nil {
		return err
	}
	raw, size := make([]byte, maxAddress), uint32(maxAddress)
	if _, err := result(unix.Syscall(unix.SYS_GETSOCKNAME, uintptr(s.fd), uintptr(unsafe.Pointer(&raw[0])), uintptr(unsafe.Pointer(&size)))); err != nil {
		return err
	}
	if s.domain == unix.AF_UNIX {
		err = b.noteUnix(s, raw[2:size])
	} else {
		err = b.noteTCP(s, raw[:size])
	}
	if err == nil {
		err = unix.Listen(s.fd, c.int(1))
	}
	if err == nil {
		b.kept.drop(s.inode)
	}
	return err
}

func (b *Broker) noteTCP(s socket, raw []byte) error {
	at, err := parseInet(s.domain, raw)
	if err != nil {
		return unix.EOPNOTSUPP
	}
	// With SO_REUSEPORT it could join a service of the user's, and take its clients or pass for it.
	if shared, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_REUSEPORT); shared != 0 {
		for _, addr := range []netip.Addr{at.Addr(), loopbackFor(netip.IPv4Unspecified()), netip.IPv6Loopback()} {
			if other, err := b.listenerAt(netip.AddrPortFrom(addr, at.Port())); err != nil || other != 0 && !b.servers.has(other) {
				return unix.EADDRINUSE
			}
		}
	}
	if live := b.Live(); live.Network != presets.NetworkOpen && !presets.Has(live.Expose, presets.Port(at.Port())) || at.Addr().IsLoopback() {
		if err := pinToLoopback(s.fd); err != nil {
			return err
		}
	}
	b.servers.add(address{}, s.inode)
	return nil
}

func (b *Broker) noteUnix(s socket, name []byte) error {
	if len(name) == 0 {
		return unix.EINVAL
	} else if name[0] == 0 {
		b.servers.add(address{abstract: "@" + string(name[1:])}, s.inode)
		return nil
	}
	// The kernel is asked for the file, since the name may lead elsewhere by now.
	diag, err := b.diag()
	if err != nil {
		return err
	}
	file, _, err := diag.Unix(s.inode)
	b.servers.add(address{file: file}, s.inode)
	return err
}

// address is where a unix socket listens.
type address struct {
	abstract string
	file     sockdiag.File
}

// servers are the sockets that the run set listening, and those that it connected to listed ports.
type servers struct {
	mu        sync.Mutex
	listeners recent[uint32, bool]
	addresses recent[address, uint32]
	clients   recent[uint32, bool]
}

func (s *servers) add(at address, inode uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at == (address{}) {
		s.listeners.put(inode, true)
	} else {
		s.addresses.put(at, inode)
	}
}

func (s *servers) addClient(inode uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients.put(inode, true)
}

func (s *servers) has(inode uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listeners.get(inode)
}

func (s *servers) hasClient(inode uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients.get(inode)
}

func (s *servers) at(at address) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addresses.get(at)
}

// recent is a map of bounded size, since the broker never hears of a close. It forgets what has long gone unused.
type recent[K, V comparable] struct{ young, old map[K]V }

const generation = 1 << 15

func (r *recent[K, V]) put(key K, value V) {
	if r.young == nil || len(r.young) == generation {
		r.young, r.old = map[K]V{}, r.young
	}
	r.young[key] = value
}

func (r *recent[K, V]) get(key K) V {
	value, ok := r.young[key]
	if !ok {
		if value, ok = r.old[key]; ok {
			r.put(key, value)
		}
	}
	return value
}
