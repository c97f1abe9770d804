package secret

import (
	"iter"
	"strings"
	"sync"
	"unicode/utf8"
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
// Glued text was unpacked from a run of digits, so noise may touch a secret in it.
func search(text string, layer int, glued bool, find func(text string, glued bool) []span) []span {
	if len(text) < minAdded {
		return nil
	}
	found := find(text, glued)
	if layer == maxLayers {
		return found
	}
	try := func(glued bool, decode func(*decoding)) {
		var d decoding
		decode(&d)
		if string(d.text) == text {
			return
		}
		inner := search(string(d.text), layer+1, glued, find)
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
		try(glued, func(d *decoding) { d.unescape(text) })
	}
	try(true, func(d *decoding) { d.unpack(text, base64Alphabet()) })
	try(true, func(d *decoding) { d.unpack(text, hexAlphabet()) })
	return found
}

// unescape undoes percent-encoding, and the backslash before a quote or a slash.
func (d *decoding) unescape(text string) {
	hex := &hexAlphabet().digits
	d.text = make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		c, width := text[i], 1
		switch {
		case c == '%' && i+2 < len(text) && hex[text[i+1]] >= 0 && hex[text[i+2]] >= 0:
			c, width = byte(hex[text[i+1]])<<4|byte(hex[text[i+2]]), 3
		case c == '\\' && i+1 < len(text) && !isAlnum(text[i+1]):
			c, width = text[i+1], 2
		}
		d.put(c, i, i+width)
		i += width
	}
}

// An alphabet spells bytes in digits of so many bits, with so many digits to a group.
type alphabet struct {
	digits      [256]int8 // -1 for a character that is none
	bits, group int
}

func newAlphabet(bits, group int, spellings ...string) *alphabet {
	a := &alphabet{bits: bits, group: group}
	for c := range a.digits {
		a.digits[c] = -1
	}
	for _, spelling := range spellings {
		for value := range len(spelling) {
			a.digits[spelling[value]] = int8(value)
		}
	}
	return a
}

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var (
	base64Alphabet = sync.OnceValue(func() *alphabet { return newAlphabet(6, 4, alphanumerics+"+/", alphanumerics+"-_") })
	hexAlphabet    = sync.OnceValue(func() *alphabet { return newAlphabet(4, 2, "0123456789abcdef", "0123456789ABCDEF") })
)

// unpack decodes each run of digits. A run may begin with other text, so it is
// decoded from each place in the first group.
func (d *decoding) unpack(text string, a *alphabet) {
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && (a.digits[text[end]] >= 0 || wraps(text, start, end)) {
			end++
		}
		for skip := 0; skip < a.group && (end-start-skip)*a.bits >= minAdded*8; skip++ {
			d.unpackRun(text[:end], start+skip, a)
		}
		start = end + 1
	}
}

// unpackRun decodes text from start on, and keeps the result if it could hold a secret.
func (d *decoding) unpackRun(text string, start int, a *alphabet) {
	mark, held, count := len(d.text), 0, 0
	for i := start; i < len(text); i++ {
		if value := a.digits[text[i]]; value >= 0 {
			held, count = (held<<a.bits|int(value))&0xffff, count+a.bits
		}
		if count >= 8 {
			count -= 8
			d.put(byte(held>>count), i-1, min(i+2, len(text)))
		}
	}
	if holdsText(d.text[mark:]) {
		d.put(0, len(text), len(text))
	} else {
		d.text, d.source = d.text[:mark], d.source[:min(mark, len(d.source))]
	}
}

// holdsText reports whether data has a stretch of text as long as a secret. Most words decode to noise.
func holdsText(data []byte) bool {
	for stretch := 0; len(data) > 0; {
		r, size := utf8.DecodeRune(data)
		if stretch += size; r < ' ' && r != '\n' || r == utf8.RuneError {
			stretch = 0
		} else if stretch >= minAdded {
			return true
		}
		data = data[size:]
	}
	return false
}

// wraps reports whether text[i] is a line break such as base64(1) puts into a long run.
func wraps(text string, start, i int) bool {
	return i-start >= 60 && (text[i] == '\n' || text[i] == '\r')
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
