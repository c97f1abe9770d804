package secret

import (
	"iter"
	"strings"
)

// A span is where a secret lies in a text, and what to call it.
type span struct {
	start, end int
	name       string
}

// A decoding is one reading of a text. The standard decoders do not serve here:
// they stop at the first stray byte, and do not say where each byte came from.
type decoding struct {
	text   []byte
	traced bool
	source [][2]int // if traced, the part of the original behind each byte of text
}

func (d *decoding) put(c byte, start, end int) {
	d.text = append(d.text, c)
	if d.traced {
		d.source = append(d.source, [2]int{start, end})
	}
}

// maxLayers is how many encodings deep a secret is still found.
const maxLayers = 2

// search returns what find reports in text as it stands, and under its encodings.
func search(text string, layer int, find func(text string, decoded bool) []span) []span {
	if len(text) < minAdded {
		return nil
	}
	found := find(text, layer > 0)
	if layer == maxLayers {
		return found
	}
	try := func(decode func(*decoding)) {
		var d decoding
		decode(&d)
		inner := search(string(d.text), layer+1, find)
		if len(inner) == 0 {
			return
		}
		d = decoding{traced: true}
		decode(&d)
		for _, s := range inner {
			found = append(found, span{d.source[s.start][0], d.source[s.end-1][1], s.name})
		}
	}
	if strings.ContainsAny(text, `%\`) {
		try(func(d *decoding) { d.unescape(text) })
	}
	try(func(d *decoding) { d.unpack(text, base64Digit, 6, 4) })
	try(func(d *decoding) { d.unpack(text, hexDigit, 4, 2) })
	return found
}

// unescape undoes percent-encoding, and the backslash before a quote or a slash.
func (d *decoding) unescape(text string) {
	for i := 0; i < len(text); {
		c, width := text[i], 1
		switch {
		case c == '%' && i+2 < len(text) && hexDigit(text[i+1]) >= 0 && hexDigit(text[i+2]) >= 0:
			c, width = byte(hexDigit(text[i+1])<<4|hexDigit(text[i+2])), 3
		case c == '\\' && i+1 < len(text) && !isAlnum(text[i+1]):
			c, width = text[i+1], 2
		}
		d.put(c, i, i+width)
		i += width
	}
}

// unpack decodes each run of digits that carry so many bits each. A run may
// begin with other text, so it is decoded from each place in the first group.
func (d *decoding) unpack(text string, digit func(byte) int, bits, group int) {
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && (digit(text[end]) >= 0 || wraps(text, start, end)) {
			end++
		}
		for skip := 0; skip < group && (end-start-skip)*bits >= minAdded*8; skip++ {
			held, count := 0, 0
			for i := start + skip; i < end; i++ {
				if value := digit(text[i]); value >= 0 {
					held, count = (held<<bits|value)&0xffff, count+bits
				}
				if count >= 8 {
					count -= 8
					d.put(byte(held>>count), i-1, min(i+2, end))
				}
			}
			d.put(0, end, end)
		}
		start = end + 1
	}
}

// wraps reports whether text[i] is a line break such as base64(1) puts into a long run.
func wraps(text string, start, i int) bool {
	return i-start >= 60 && (text[i] == '\n' || text[i] == '\r')
}

func hexDigit(c byte) int {
	switch {
	case c >= '0' && c <= '9':
		return int(c - '0')
	case c|0x20 >= 'a' && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return -1
}

// base64Digit accepts the standard alphabet and the one for URLs.
func base64Digit(c byte) int {
	switch {
	case c >= 'A' && c <= 'Z':
		return int(c - 'A')
	case c >= 'a' && c <= 'z':
		return int(c-'a') + 26
	case c >= '0' && c <= '9':
		return int(c-'0') + 52
	case c == '+' || c == '-':
		return 62
	case c == '/' || c == '_':
		return 63
	}
	return -1
}

// occurrences yields each index of part in text, without overlaps.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(part) {
			i := strings.Index(text[at:], part)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}
