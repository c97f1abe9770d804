package gitobj

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/gitfile"
	"guard/internal/nofollow"
)

const (
	maxPacks = 200
	maxChain = 256 // of deltas; git's default is 50, and was 250 with --aggressive
)

// pack is a pack file with its index of version 2; see gitformat-pack(5).
type pack struct{ index, data *os.File }

func openPacks(path string) (packs []pack) {
	d, err := nofollow.Open(path)
	if err != nil {
		return nil
	}
	defer d.Close()
	open := func(name string) *os.File { // nil if that fails, and then so does each read
		fd, _ := unix.Openat(int(d), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), name)
	}
	names, _ := d.List()
	for _, n := range names {
		if base, ok := strings.CutSuffix(n.Name, ".idx"); ok && len(packs) < maxPacks {
			packs = append(packs, pack{open(n.Name), open(base + ".pack")})
		}
	}
	return packs
}

func (p pack) close() { _, _ = p.index.Close(), p.data.Close() }

// at reads from the index. Past its end there are zeros.
func (p pack) at(offset int64, size int) []byte {
	data := make([]byte, size)
	_, _ = p.index.ReadAt(data, offset)
	return data
}

func (p pack) lookUp(id []byte) (offset int64, ok bool) {
	const fanOut, names, large = 8, 8 + 256*4, 1 << 31
	number := func(offset int64) int64 { return int64(binary.BigEndian.Uint32(p.at(offset, 4))) }
	size, count, low := int64(len(id)), number(names-4), int64(0)
	if id[0] > 0 {
		low = number(fanOut + 4*int64(id[0]-1))
	}
	i, ok := sort.Find(int(number(fanOut+4*int64(id[0]))-low), func(i int) int {
		return bytes.Compare(id, p.at(names+(low+int64(i))*size, len(id)))
	})
	offsets := names + count*(size+4)
	if offset = number(offsets + 4*(low+int64(i))); offset >= large {
		offset = int64(binary.BigEndian.Uint64(p.at(offsets+4*count+8*(offset-large), 8)))
	}
	return offset, ok
}

func (p pack) read(offset int64, idSize, chain int) (kind string, data []byte) {
	const offsetDelta, idDelta = 6, 7
	if offset <= 0 || chain == 0 {
		return "", nil
	}
	r := bufio.NewReader(io.NewSectionReader(p.data, offset, 2*maxObject))
	next := func() byte { c, _ := r.ReadByte(); return c }
	c := next()
	code := c >> 4 & 7
	for c&0x80 != 0 { // the size, which the hash checks
		c = next()
	}
	var base int64
	switch code {
	case offsetDelta:
		ahead, _ := r.Peek(8)
		back, size := gitfile.Varint(string(ahead))
		_, _ = r.Discard(size)
		base = offset - int64(back)
	case idDelta:
		id := make([]byte, idSize)
		_, _ = io.ReadFull(r, id)
		base, _ = p.lookUp(id)
	default:
		return [...]string{1: "commit", "tree", "blob", "tag", ""}[code], inflate(r)
	}
	kind, data = p.read(base, idSize, chain-1)
	return kind, patch(data, inflate(r))
}

// patch applies a delta, as far as it makes sense.
func patch(base, delta []byte) (result []byte) {
	r := bytes.NewBuffer(delta)
	_, _ = binary.ReadUvarint(r) // the sizes before and after
	_, _ = binary.ReadUvarint(r)
	for len(result) < maxObject {
		op, err := r.ReadByte()
		if err != nil {
			break
		} else if op&0x80 == 0 {
			result = append(result, r.Next(int(op))...)
			continue
		}
		var fields uint64 // four bytes of offset and three of size, of which op says which are there
		for bit := range 7 {
			if op&(1<<bit) != 0 {
				c, _ := r.ReadByte()
				fields |= uint64(c) << (8 * bit)
			}
		}
		start, size := fields&0xffffffff, fields>>32
		if size == 0 {
			size = 0x10000
		}
		if start+size > uint64(len(base)) {
			break
		}
		result = append(result, base[start:start+size]...)
	}
	return result
}
