package filter

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
)

const (
	notify = 0x7fc00000
	kill   = 0x80000000
	errno  = 0x00050000
)

// run judges a call as the kernel would. The VM loads big-endian words, so each is written so.
func run(t *testing.T, program []Instruction, arch uint32, number int, args ...uint64) uint32 {
	var instructions []bpf.Instruction
	for _, i := range program {
		instructions = append(instructions, bpf.RawInstruction{Op: i.Code, Jt: i.IfTrue, Jf: i.IfFalse, K: i.K}.Disassemble())
	}
	vm, err := bpf.NewVM(instructions)
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data, uint32(number))
	binary.BigEndian.PutUint32(data[4:], arch)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[16+8*i:], uint32(arg))
		binary.BigEndian.PutUint32(data[20+8*i:], uint32(arg>>32))
	}
	verdict, err := vm.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(verdict)
}

// No test machine runs arm64's program, so this is where it is checked.
func TestProgram(t *testing.T) {
	for column, arch := range []struct {
		name  string
		audit uint32
	}{{"amd64", 0xc000003e}, {"arm64", 0xc00000b7}} {
		program, err := Program(arch.name, []Part{Base, Network, UnixDatagrams, Shared, Signals, Truncate, Rename})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			name    string
			numbers [2]int
			args    []uint64
			want    uint32
		}{
			{"read", [2]int{0, 63}, nil, allow},
			{"TCGETS", [2]int{16, 29}, []uint64{0, 0x5401}, allow},
			{"TIOCSTI", [2]int{16, 29}, []uint64{0, 0x5412}, errno | 1},
			{"TIOCSTI with a high bit", [2]int{16, 29}, []uint64{0, 1<<32 | 0x5412}, errno | 1},
			{"io_uring_setup", [2]int{425, 425}, nil, enosys},
			{"keyctl", [2]int{250, 219}, nil, enosys},
			{"bpf", [2]int{321, 280}, nil, errno | 1},
			{"setxattrat", [2]int{463, 463}, nil, enosys},
			{"an x32 call", [2]int{1<<30 | 42, 1<<30 | 42}, nil, enosys},
			{"connect", [2]int{42, 203}, nil, notify},
			{"a TCP socket", [2]int{41, 198}, []uint64{10, 0x80001, 6}, allow},
			{"a UDP socket", [2]int{41, 198}, []uint64{2, 0x80002}, notify},
			{"an MPTCP socket", [2]int{41, 198}, []uint64{2, 1, 262}, errno | 93},
			{"an SCTP socket", [2]int{41, 198}, []uint64{2, 5}, errno | 93},
			{"a vsock", [2]int{41, 198}, []uint64{40, 1}, errno | 97},
			{"a family with a high bit", [2]int{41, 198}, []uint64{1<<32 | 2, 2}, errno | 97},
			{"a unix stream pair", [2]int{53, 199}, []uint64{1, 1}, allow},
			{"a unix datagram pair", [2]int{53, 199}, []uint64{1, 2}, notify},
			{"sendto", [2]int{44, 206}, []uint64{3, 0, 0, 0x4000}, allow},
			{"sendto with fast open", [2]int{44, 206}, []uint64{3, 0, 0, 0x20004000}, errno | 95},
			{"fchmodat", [2]int{268, 53}, nil, notify},
			{"opening to write", [2]int{257, 56}, []uint64{0, 0, 0x241}, allow},
			{"truncating while reading", [2]int{257, 56}, []uint64{0, 0, 0x200}, errno | 13},
			{"kill", [2]int{62, 129}, nil, notify},
			{"renameat", [2]int{264, 38}, nil, notify},
		} {
			if got := run(t, program, arch.audit, c.numbers[column], c.args...); got != c.want {
				t.Errorf("%s, %s: got %#x, want %#x", arch.name, c.name, got, c.want)
			}
		}
		if got := run(t, program, 0x40000003, 20); got != kill {
			t.Errorf("%s: an i386 call got %#x", arch.name, got)
		}
	}
}
