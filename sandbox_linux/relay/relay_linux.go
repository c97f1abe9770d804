// Package relay joins a sandbox's network namespace to the host's loopback, on hosts where the broker
// cannot run. The listed ports lead out, and the run's own servers appear on the same ports outside.
package relay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/presets"
	"guard/sandbox_linux/sockdiag"
)

// pollEvery is how soon a new server shows outside. Without the broker, nothing reports one.
const pollEvery = 200 * time.Millisecond

// Relay serves one sandbox.
type Relay struct {
	spec   sandbox.Spec
	inside func(domain, kind, protocol int) (int, error)
	diag   *sockdiag.Client
	stop   context.CancelFunc

	outward map[uint16]bool
	inward  map[uint16][]net.Listener
	clients sync.Map // the local address of each connection made for the sandbox
}

// Start relays for the namespace in which inside makes its sockets.
func Start(spec sandbox.Spec, inside func(domain, kind, protocol int) (int, error)) (*Relay, error) {
	diag, err := sockdiag.New(inside)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{spec: spec, inside: inside, diag: diag, stop: stop, outward: map[uint16]bool{}, inward: map[uint16][]net.Listener{}}
	r.leadOut(spec.Policy)
	go func() {
		for tick := time.Tick(pollEvery); ctx.Err() == nil; <-tick {
			policy := spec.Live()
			r.leadOut(policy)
			r.leadIn(policy)
		}
	}()
	return r, nil
}

// Close stops looking for servers.
func (r *Relay) Close() error {
	r.stop()
	return nil
}

// Owns reports whether the relay made a connection.
func (r *Relay) Owns(client, _ netip.AddrPort) bool {
	// The server can accept before the dial has returned.
	for range 100 {
		if _, ok := r.clients.Load(client); ok {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func loopbacks() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

func (r *Relay) leadOut(policy *presets.Policy) {
	for _, listed := range policy.Ports {
		r.leadPortOut(uint16(listed.Value), netip.AddrPort{})
	}
	for port, proxy := range r.spec.Detours {
		r.leadPortOut(uint16(port), proxy)
	}
}

// leadPortOut leads a port inside to the same one outside, or to detour if that is set.
func (r *Relay) leadPortOut(port uint16, detour netip.AddrPort) {
	if r.outward[port] {
		return
	}
	r.outward[port] = true
	for _, addr := range loopbacks() {
		at := netip.AddrPortFrom(addr, port)
		// It fails without IPv6, or if a server of the run has the port.
		if l, err := inNamespace(r, at, bindAndListen, net.FileListener); err == nil {
			go r.serve(l, func() (net.Conn, error) { return net.Dial("tcp", cmp.Or(detour, at).String()) })
		}
	}
}

func (r *Relay) leadIn(policy *presets.Policy) {
	servers, err := r.diag.Listeners()
	if err != nil {
		return
	}
	live := map[uint16]bool{}
	for _, server := range servers {
		port := server.Port()
		if live[port] = true; r.outward[port] || r.inward[port] != nil {
			continue
		}
		outside := loopbacks()
		if server.Addr().IsUnspecified() {
			server = netip.AddrPortFrom(outside[server.Addr().BitLen()/128], port)
			if policy.Network == presets.NetworkOpen || presets.Has(policy.Expose, presets.Port(port)) {
				outside = []netip.Addr{netip.IPv4Unspecified()}
			}
		}
		for _, addr := range outside {
			if l, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(addr, port))); err == nil {
				r.inward[port] = append(r.inward[port], l)
				go r.serve(l, func() (net.Conn, error) { return inNamespace(r, server, unix.Connect, net.FileConn) })
			}
		}
	}
	for port, listeners := range r.inward {
		if !live[port] {
			for _, l := range listeners {
				_ = l.Close()
			}
			delete(r.inward, port)
		}
	}
}

func bindAndListen(fd int, addr unix.Sockaddr) error {
	if err := unix.Bind(fd, addr); err != nil {
		return err
	}
	return unix.Listen(fd, unix.SOMAXCONN)
}

// inNamespace makes a TCP socket inside, sets it up for an address, and wraps it for package net.
func inNamespace[T any](r *Relay, at netip.AddrPort, setUp func(int, unix.Sockaddr) error, wrap func(*os.File) (T, error)) (none T, err error) {
	domain, addr := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if at.Addr().Is4() {
		domain, addr = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	fd, err := r.inside(domain, unix.SOCK_STREAM, 0)
	if err != nil {
		return none, err
	}
	file := os.NewFile(uintptr(fd), "relay")
	defer file.Close()
	if err := setUp(fd, addr); err != nil {
		return none, err
	}
	return wrap(file)
}

func (r *Relay) serve(l net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(pollEvery) // out of descriptors; they come back
			continue
		}
		go func() {
			defer near.Close()
			far, err := dial()
			if err != nil {
				return
			}
			defer far.Close()
			local := far.LocalAddr().(*net.TCPAddr).AddrPort()
			r.clients.Store(local, true)
			defer r.clients.Delete(local)
			var both sync.WaitGroup
			both.Go(func() { pour(far, near) })
			pour(near, far)
			both.Wait()
		}()
	}
}

func pour(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil {
		_ = to.Close()
	}
	_ = to.(*net.TCPConn).CloseWrite()
}
