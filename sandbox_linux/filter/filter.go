// Package filter holds the seccomp programs. gen/table.go says what each part does and why;
// libseccomp compiles it under `go generate`, so that guard itself needs no C library.
package filter

//go:generate env CGO_ENABLED=1 go run -tags generate ./gen

import (
	"embed"
	"encoding/binary"
	"fmt"
	"slices"
)

// Part is one program. A host's plan chooses the parts.
type Part string

// The parts.
const (
	Base          Part = "base"
	Root          Part = "root"
	Network       Part = "network"
	UnixDatagrams Part = "unix-datagrams"
	Sockets       Part = "sockets"
	Shared        Part = "shared"
	Signals       Part = "signals"
	Truncate      Part = "truncate"
	Rename        Part = "rename"
	Observe       Part = "observe"
)

//go:embed compiled
var compiled embed.FS

// Instruction is the kernel's struct sock_filter.
type Instruction struct {
	Code    uint16
	IfTrue  uint8
	IfFalse uint8
	K       uint32
}

const (
	opLoad    = 0x20
	opJump    = 0x05
	opGreater = 0x25
	opReturn  = 0x06

	allow  = 0x7fff0000
	enosys = 0x00050000 | 38

	// lastKnown is the newest system call that the table was written with in mind. Programs fall back
	// from newer ones, such as fchmodat2 and setxattrat. x32's calls have greater numbers too.
	lastKnown = 450
)

// Program joins parts into one program for an architecture: what a part allows, the next one judges.
// They cannot be stacked instead, since only one filter of a process can have a listener.
func Program(arch string, parts []Part) ([]Instruction, error) {
	program := []Instruction{{Code: opLoad}, {Code: opGreater, IfFalse: 1, K: lastKnown}, {Code: opReturn, K: enosys}}
	for _, part := range parts {
		data, err := compiled.ReadFile("compiled/" + arch + "/" + string(part) + ".bpf")
		if err != nil {
			return nil, fmt.Errorf("guard has no seccomp filter for %s: %w", arch, err)
		}
		end := len(program) + len(data)/8
		for b := range slices.Chunk(data, 8) {
			next := Instruction{binary.LittleEndian.Uint16(b), b[2], b[3], binary.LittleEndian.Uint32(b[4:])}
			if next.Code == opReturn && next.K == allow {
				next = Instruction{Code: opJump, K: uint32(end - len(program) - 1)}
			}
			program = append(program, next)
		}
	}
	return append(program, Instruction{Code: opReturn, K: allow}), nil
}
