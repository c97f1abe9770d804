// Package reftable reads a stack of git's reftables, and makes tables to put on top of one.
// See Documentation/technical/reftable in git's source. It opens no file, and trusts no input.
package reftable

import (
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"guard/internal/gitfile"
)

// Dir is the folder of the stack in a git folder, and List the file in it that names the tables, oldest first.
const (
	Dir  = "reftable"
	List = "tables.list"
)

// Stub is what the file HEAD holds where the refs are in tables.
const Stub = "ref: refs/heads/.invalid"

const (
	refBlock, logBlock = 'r', 'g'
	blockHeaderSize    = 4
	// A footer is the header again, the positions of five sections, and a checksum.
	positionsSize = 5 * 8
)

// The kinds of record. That of a log is either deleted or direct.
const (
	deleted = iota
	direct
	peeled
	symbolic
)

// Ref is a value as gitfile.Ref gives it and, for an annotated tag, what that points to.
type Ref struct{ Value, Peeled string }

// Stack is what a list of tables comes to.
type Stack struct {
	Refs map[string]Ref
	// logs has the moves of each ref by update index. It is nil if they are not wanted.
	logs   map[string]map[uint64]gitfile.Move
	last   uint64 // the highest update index
	idSize int
	// room is how many more bytes may be read or unpacked.
	room int
}

// Read reads a stack, given the text of each file in Dir. It returns nil if any of it is missing or damaged,
// or if it unpacks to more than limit bytes.
func Read(text func(name string) string, limit int, withLogs bool) *Stack {
	s := &Stack{Refs: map[string]Ref{}, room: limit}
	if withLogs {
		s.logs = map[string]map[uint64]gitfile.Move{}
	}
	for name := range strings.FieldsSeq(text(List)) {
		if strings.Contains(name, "/") || !s.readTable(text(name)) {
			return nil
		}
	}
	if s.idSize == 0 { // git's own stacks hold HEAD at least
		return nil
	}
	return s
}

// Log returns the reflog of a ref, oldest first.
func (s *Stack) Log(name string) (moves []gitfile.Move) {
	for _, index := range s.logIndexes(name) {
		moves = append(moves, s.logs[name][index])
	}
	return moves
}

func (s *Stack) logIndexes(name string) []uint64 { return slices.Sorted(maps.Keys(s.logs[name])) }

func (s *Stack) readTable(data string) bool {
	headerSize, idSize := 24, 20
	if len(data) > 28 && strings.HasPrefix(data, "REFT\x02") {
		headerSize, idSize = 28, map[string]int{"sha1": 20, "s256": 32}[data[24:28]]
	} else if !strings.HasPrefix(data, "REFT\x01") {
		return false
	}
	end := len(data) - headerSize - positionsSize - crc32.Size
	if s.room -= len(data); s.room < 0 || end < headerSize || idSize == 0 || s.idSize != 0 && s.idSize != idSize ||
		data[end:] != string(footer([]byte(data[:headerSize]), []byte(data[end+headerSize:][:positionsSize]))) {
		return false
	}
	s.idSize, s.last = idSize, max(s.last, binary.BigEndian.Uint64([]byte(data[16:24])))

	// The first block's length counts the file's header too. Indexes only speed up a search, and are passed over.
	for rest, counted := data[headerSize:end], headerSize; rest != ""; rest, counted = strings.TrimLeft(rest, "\x00"), 0 {
		c := cursor{rest: rest}
		kind, size := c.take(1)[0], c.number(3)-blockHeaderSize-counted
		if kind == logBlock && s.logs == nil {
			break
		}
		var block string
		if kind == logBlock {
			block = c.inflate(size)
		} else {
			block = c.take(size)
		}
		if s.room -= size; c.failed || s.room < 0 || (kind == refBlock || kind == logBlock) && !s.readBlock(kind, block) {
			return false
		}
		rest = c.rest
	}
	return true
}

func footer(header, positions []byte) []byte {
	footer := slices.Concat(header, positions)
	return binary.BigEndian.AppendUint32(footer, crc32.ChecksumIEEE(footer))
}

// readBlock reads the records, each of which gives its key as a part of the one before and what to add.
func (s *Stack) readBlock(kind byte, block string) bool {
	tail := cursor{rest: block[max(len(block)-2, 0):]}
	end := len(block) - 2 - 3*tail.number(2) // before the restart points, which only speed up a search
	if end < 0 {
		return false
	}
	c := cursor{rest: block[:end]}
	for key := ""; c.rest != "" && !c.failed; {
		shared, sizeAndKind := c.varint(), c.varint()
		if shared > len(key) {
			return false
		}
		key = key[:shared] + c.take(sizeAndKind>>3)
		if s.room -= len(key); s.room < 0 {
			return false
		} else if kind == refBlock {
			s.readRef(&c, key, sizeAndKind&7)
		} else {
			s.readMove(&c, key, sizeAndKind&7)
		}
	}
	return !c.failed
}

func (s *Stack) readRef(c *cursor, name string, kind int) {
	c.varint() // the update index: the order of the tables tells as much
	switch kind {
	case deleted:
		delete(s.Refs, name)
	case direct:
		s.Refs[name] = Ref{Value: c.id(s.idSize)}
	case peeled:
		s.Refs[name] = Ref{c.id(s.idSize), c.id(s.idSize)}
	case symbolic:
		s.Refs[name] = Ref{Value: "ref: " + c.text()}
	default:
		c.failed = true
	}
}

func (s *Stack) readMove(c *cursor, key string, kind int) {
	name, reversed, _ := strings.Cut(key, "\x00")
	if len(reversed) != 8 || kind > direct {
		c.failed = true
		return
	}
	index := ^binary.BigEndian.Uint64([]byte(reversed))
	if delete(s.logs[name], index); kind == deleted {
		return
	}
	m := gitfile.Move{Old: c.id(s.idSize), New: c.id(s.idSize)}
	m.Who = fmt.Sprintf("%s <%s> %d %+05d", c.text(), c.text(), c.varint(), int16(c.number(2)))
	if m.Message = strings.TrimSuffix(c.text(), "\n"); strings.Trim(m.Old+m.New, "0") == "" {
		return // it only marks that there is a log
	}
	if s.logs[name] == nil {
		s.logs[name] = map[uint64]gitfile.Move{}
	}
	s.logs[name][index] = m
}

// cursor reads from a string. Past its end it fails, and gives nothing.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) take(n int) (taken string) {
	if n < 0 || n > len(c.rest) {
		c.failed = true
		return ""
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) number(size int) (n int) {
	for _, b := range []byte(c.take(size)) {
		n = n<<8 | int(b)
	}
	return n
}

func (c *cursor) varint() int {
	value, size := gitfile.Varint(c.rest)
	c.take(size)
	c.failed = c.failed || size == 0
	return value
}

func (c *cursor) text() string { return c.take(c.varint()) }

func (c *cursor) id(size int) string { return hex.EncodeToString([]byte(c.take(size))) }

func (c *cursor) inflate(size int) string {
	in := strings.NewReader(c.rest) // an io.ByteReader, from which zlib reads no further than it must
	var out strings.Builder
	z, err := zlib.NewReader(in)
	if err == nil {
		_, err = io.Copy(&out, io.LimitReader(z, int64(size)+1))
	}
	c.take(len(c.rest) - in.Len())
	c.failed = c.failed || err != nil || out.Len() != size
	return out.String()
}
