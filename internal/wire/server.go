package wire

import (
	"bufio"
	"container/list"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"guard/internal/hint"
)

// The limits bound what a sandbox can make the supervisor hold.
const (
	// MaxRequest is the longest request, in bytes of JSON.
	MaxRequest = 1 << 20
	maxReply   = 16 << 20
	maxName    = 64
	// maxUnread connections may be waiting to send their request. One more drops the oldest.
	maxUnread = 48
	// maxRunning calls of one operation run at once. More are refused, so a flood of one kind leaves the others alone.
	maxRunning = 16
	patience   = 10 * time.Second
)

// Server answers calls from one sandbox. Register every operation before Listen.
type Server struct {
	ops      map[string]*operation
	listener *net.UnixListener
	calls    sync.WaitGroup
	stop     context.CancelFunc

	mu     sync.Mutex
	unread list.List
}

type operation struct {
	running chan struct{}
	serve   func(ctx context.Context, conn *Conn, body []byte) error
}

// Handle registers the function that answers op. Its context ends with the run.
func Handle[Request, Reply any](s *Server, op Op[Request, Reply], answer func(context.Context, Request) (Reply, error)) {
	HandleStream(s, op, func(ctx context.Context, request Request, _ *Conn, send func(Reply) error) error {
		value, err := answer(ctx, request)
		if err != nil {
			return err
		}
		return send(value)
	})
}

// HandleStream is Handle for an operation with more to carry. It may read from conn, calls send
// once, and may then use conn both ways. An error that it returns before send becomes the reply.
func HandleStream[Request, Reply any](s *Server, op Op[Request, Reply],
	answer func(ctx context.Context, request Request, conn *Conn, send func(Reply) error) error,
) {
	if s.ops == nil {
		s.ops = map[string]*operation{}
	}
	s.ops[string(op)] = &operation{make(chan struct{}, maxRunning), func(ctx context.Context, conn *Conn, body []byte) error {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return err
		}
		sent := false
		err := answer(ctx, request, conn, func(value Reply) error {
			sent = true
			return writeReply(conn, reply[Reply]{Value: value})
		})
		if sent {
			return nil
		}
		return err
	}}
}

func writeReply[T any](conn *Conn, r reply[T]) error {
	return errors.Join(conn.SetWriteDeadline(time.Now().Add(patience)), json.NewEncoder(conn).Encode(r), conn.SetWriteDeadline(time.Time{}))
}

// Listen starts to answer on the socket of the run in dir.
func (s *Server) Listen(dir string) error {
	err := withAddress(dir, func(addr *net.UnixAddr) (err error) {
		s.listener, err = net.ListenUnix("unix", addr)
		return err
	})
	if err != nil {
		return err
	}
	s.listener.SetUnlinkOnClose(false) // its name may be a stand-in; it goes with the folder
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.calls.Go(func() {
		for ctx.Err() == nil {
			socket, err := s.listener.AcceptUnix()
			if err != nil && ctx.Err() == nil {
				time.Sleep(10 * time.Millisecond) // out of descriptors; they come back
			} else if err == nil {
				place := s.admit(socket)
				s.calls.Go(func() { s.serve(ctx, &Conn{socket, bufio.NewReader(socket)}, place) })
			}
		}
	})
	return nil
}

// Close ends every call and waits for their handlers.
func (s *Server) Close() error {
	if s.listener == nil {
		return nil
	}
	s.stop()
	err := s.listener.Close()
	s.calls.Wait()
	return err
}

func (s *Server) admit(socket *net.UnixConn) *list.Element {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unread.Len() == maxUnread {
		// What a prompt client has sent already can still be read; a stalled one gets an end of file.
		_ = s.unread.Remove(s.unread.Front()).(*net.UnixConn).CloseRead()
	}
	return s.unread.PushBack(socket)
}

func (s *Server) serve(ctx context.Context, conn *Conn, place *list.Element) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := s.call(ctx, conn, place); err != nil {
		_ = writeReply(conn, reply[*Empty]{Error: err.Error(), Next: hint.Next(err)}) // the client may be gone
	}
}

func (s *Server) call(ctx context.Context, conn *Conn, place *list.Element) error {
	name, body, err := readRequest(conn)
	s.mu.Lock()
	s.unread.Remove(place)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	op := s.ops[name]
	if op == nil {
		return fmt.Errorf("this run does not offer %q", name)
	}
	select {
	case op.running <- struct{}{}:
		defer func() { <-op.running }()
		return op.serve(ctx, conn, body)
	default:
		return hint.Errorf("Wait for them, then try again.", "%d calls of %q are already running", maxRunning, name)
	}
}

func readRequest(conn *Conn) (name string, body []byte, err error) {
	if err := conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return "", nil, err
	}
	line, err := conn.line(maxName)
	if err != nil {
		return "", nil, err
	}
	body, err = conn.line(MaxRequest)
	return string(line), body, errors.Join(err, conn.SetReadDeadline(time.Time{}))
}
