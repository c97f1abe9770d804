// Package wire is the protocol of the one socket between a sandbox and its supervisor.
//
// A connection carries one call: a line with the operation's name, a line of JSON, and a line of
// JSON in reply. A stream operation may send more in either direction after that.
// The server trusts nothing that arrives.
package wire

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"

	"guard/internal/hint"
)

// RunVariable names the run's folder in the environment of a sandbox.
const RunVariable = "GUARD_RUN"

// Files in a run's folder.
const (
	socketFile = "sock"
	policyFile = "policy"
)

// PolicyPath is where the run in dir keeps its policy.
func PolicyPath(dir string) string { return filepath.Join(dir, policyFile) }

// SocketPath is where the supervisor of the run in dir listens.
func SocketPath(dir string) string { return filepath.Join(dir, socketFile) }

// Op is an operation, with the types of its request and its reply.
type Op[Request, Reply any] string

// Empty is a request or a reply with nothing to say.
type Empty struct{}

type reply[T any] struct {
	Error string `json:",omitempty"`
	Next  string `json:",omitempty"`
	Value T
}

// Conn is a connection after its first lines.
type Conn struct {
	*net.UnixConn
	in *bufio.Reader
}

func (c *Conn) Read(p []byte) (int, error) { return c.in.Read(p) }

// WriteTo keeps io.Copy from going round the buffer.
func (c *Conn) WriteTo(w io.Writer) (int64, error) { return c.in.WriteTo(w) }

// line reads one line of at most limit bytes.
func (c *Conn) line(limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := c.in.ReadSlice('\n')
		if line = append(line, part...); len(line) > limit {
			return nil, fmt.Errorf("the message is longer than %d bytes", limit)
		} else if err == nil {
			return line[:len(line)-1], nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

// Call asks the supervisor of the run in dir, and waits for its reply.
func (op Op[Request, Reply]) Call(dir string, request Request) (Reply, error) {
	conn, err := op.Open(dir, request)
	if err != nil {
		var none Reply
		return none, err
	}
	defer conn.Close()
	return op.Receive(conn)
}

// Open sends a request and returns the connection. The caller may write more, and then calls Receive.
func (op Op[Request, Reply]) Open(dir string, request Request) (*Conn, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	} else if len(body) >= MaxRequest {
		return nil, fmt.Errorf("the request is longer than %d bytes", MaxRequest)
	}
	var socket *net.UnixConn
	err = withAddress(dir, func(addr *net.UnixAddr) (err error) {
		socket, err = net.DialUnix("unix", nil, addr)
		return err
	})
	if err != nil {
		return nil, hint.Errorf("Ask the user to start guard again.", "guard's supervisor does not answer: %w", err)
	}
	if _, err := fmt.Fprintf(socket, "%s\n%s\n", op, body); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &Conn{socket, bufio.NewReader(socket)}, nil
}

// Receive reads the reply. The supervisor's error comes back with its next step.
func (op Op[Request, Reply]) Receive(conn *Conn) (Reply, error) {
	var r reply[Reply]
	line, err := conn.line(maxReply)
	if err != nil {
		return r.Value, fmt.Errorf("guard's supervisor gave no answer: %w", err)
	}
	if err := json.Unmarshal(line, &r); err != nil {
		return r.Value, err
	}
	if r.Error != "" {
		return r.Value, &hint.Error{Cause: errors.New(r.Error), Next: r.Next}
	}
	return r.Value, nil
}
