package reftable

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"

	"guard/internal/gitfile"
)

const maxBlock = 1<<24 - 1

// Update gives some refs new values, and some whole new reflogs.
type Update struct {
	Refs map[string]Ref
	Logs map[string][]gitfile.Move
}

// Table returns the table that makes an update when its name is added to the List of s, which was read with its logs.
// It has one block of each kind, and so needs no index. ok is false if that cannot hold the update.
func (s *Stack) Table(u Update) (name string, data []byte, ok bool) {
	first, last := s.last+1, s.last+1
	var refs, logs []byte
	for _, name := range slices.Sorted(maps.Keys(u.Refs)) {
		refs = appendRef(refs, name, u.Refs[name])
	}
	for _, name := range slices.Sorted(maps.Keys(u.Logs)) {
		// What the two logs begin with stays. Records go newest first.
		moves, indexes, same := u.Logs[name], s.logIndexes(name), 0
		for same < min(len(moves), len(indexes)) && moves[same] == s.logs[name][indexes[same]] {
			same++
		}
		for i, m := range slices.Backward(moves[same:]) {
			logs, last = appendMove(logs, logKey(name, first+uint64(i)), m), max(last, first+uint64(i))
		}
		for _, index := range slices.Backward(indexes[same:]) {
			logs = appendKey(logs, logKey(name, index), deleted)
		}
	}

	header := []byte("REFT\x01\x00\x00\x00") // a block size of zero: there is no padding
	header = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(header, first), last)
	if s.idSize == 32 {
		header = append(header, "s256"...)
		header[4] = 2
	}
	data = slices.Clone(header)
	positions, counted := make([]byte, positionsSize), len(header)
	if refs != nil {
		data, counted = append(data, block(refBlock, counted, refs)...), 0
		if logs != nil {
			binary.BigEndian.PutUint64(positions[3*8:], uint64(len(data)))
		}
	}
	if logs != nil {
		plain := block(logBlock, counted, logs)
		out := bytes.NewBuffer(append(data, plain[:blockHeaderSize]...))
		z := zlib.NewWriter(out)
		_, _ = z.Write(plain[blockHeaderSize:]) // a buffer takes any bytes
		_ = z.Close()
		data = out.Bytes()
	}
	data = append(data, footer(header, positions)...)
	name = fmt.Sprintf("0x%012x-0x%012x-%08x.ref", first, last, crc32.ChecksumIEEE(data))
	return name, data, max(len(refs), len(logs)) < maxBlock-64 && s.last < math.MaxInt64
}

// block has one restart point, at its first record. Its offsets count some bytes that come before it.
func block(kind byte, counted int, records []byte) []byte {
	uint24 := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n))[1:] }
	start := counted + blockHeaderSize
	restarts := append(uint24(start), 0, 1)
	return slices.Concat([]byte{kind}, uint24(start+len(records)+len(restarts)), records, restarts)
}

func logKey(name string, index uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(name+"\x00"), ^index))
}

// appendKey shares nothing with the key before.
func appendKey(b []byte, key string, kind int) []byte {
	return append(appendVarint(append(b, 0), len(key)<<3|kind), key...)
}

// appendRef gives the ref the table's first update index, which is the zero after the key.
func appendRef(b []byte, name string, ref Ref) []byte {
	if target, ok := strings.CutPrefix(ref.Value, "ref: "); ok {
		return appendText(append(appendKey(b, name, symbolic), 0), target)
	}
	kind := direct
	if ref.Peeled != "" {
		kind = peeled
	}
	return appendIDs(append(appendKey(b, name, kind), 0), ref.Value+ref.Peeled)
}

func appendMove(b []byte, key string, m gitfile.Move) []byte {
	name, rest, _ := strings.Cut(m.Who, " <")
	email, when, _ := strings.Cut(rest, "> ")
	var seconds uint32
	var zone int16
	_, _ = fmt.Sscanf(when, "%d %d", &seconds, &zone) // a move is worth keeping without its time
	b = appendText(appendText(appendIDs(appendKey(b, key, direct), m.Old+m.New), name), email)
	b = binary.BigEndian.AppendUint16(appendVarint(b, int(seconds)), uint16(zone))
	return appendText(b, m.Message+"\n")
}

func appendIDs(b []byte, ids string) []byte {
	b, _ = hex.AppendDecode(b, []byte(ids)) // the readers of both formats give only hexadecimal
	return b
}

func appendText(b []byte, text string) []byte { return append(appendVarint(b, len(text)), text...) }

// appendVarint writes what gitfile.Varint reads.
func appendVarint(b []byte, n int) []byte {
	start := len(b)
	for b = append(b, byte(n&0x7f)); n >= 0x80; b = append(b, byte(n)|0x80) {
		n = n>>7 - 1
	}
	slices.Reverse(b[start:])
	return b
}
