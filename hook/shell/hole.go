package shell

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// A Hole stands for text that cannot be known without running something.
//
// Holes live inside ordinary strings, spelled with code points that Unicode
// keeps for internal use. So they follow the text through variables, pipes,
// files and a second round of parsing, and still say where it came from.
type Hole struct {
	Origin Origin
	Label  string // a variable's name, a path, a URL or a program, as Origin says
}

// Origin says where the text of a hole comes from.
type Origin rune

// The origins. The first four say nothing about the content.
const (
	Variable Origin = 0xFDD0 + iota // a variable from outside, which may be empty
	Output                          // a program's output, which may be empty
	// Listing is some names of files, which certainly include the label. It lasts only until
	// something could have picked among them: a filter, or a loop.
	Listing
	Item        // anything that is certain not to be empty
	Secret      // a variable with a secret's name
	Environment // every variable with its value
	File        // all of a file on disk
	Excerpt     // some of a file on disk
	Download    // text from the network
	Decoded     // text that was encoded in the command
)

const (
	labelBase = 0x10FF00 - 0x100 // a label's bytes are written as labelBase+byte
	maxLabel  = 512
	holeStart = "\xef\xb7" // the first two bytes of every Origin in UTF-8
)

// Text spells a hole of this origin.
func (o Origin) Text(label string) string {
	if len(label) > maxLabel {
		label = label[len(label)-maxLabel:]
	}
	label = Show(label)
	b := utf8.AppendRune(make([]byte, 0, 3+4*len(label)), rune(o))
	for i := range len(label) {
		b = utf8.AppendRune(b, labelBase+rune(label[i]))
	}
	return string(b)
}

// Cut splits s around its first hole.
func Cut(s string) (before string, h Hole, after string, found bool) {
	for at := 0; ; at += len(holeStart) {
		i := strings.Index(s[at:], holeStart)
		if i < 0 {
			return s, Hole{}, "", false
		}
		at += i
		r, n := utf8.DecodeRuneInString(s[at:])
		if Origin(r) < Variable || Origin(r) > Decoded {
			continue
		}
		var label []byte
		for after = s[at+n:]; ; after = after[n:] {
			var c rune
			if c, n = utf8.DecodeRuneInString(after); c < labelBase || c > labelBase+0xFF {
				return s[:at], Hole{Origin(r), string(label)}, after, true
			}
			label = append(label, byte(c-labelBase))
		}
	}
}

// Known reports whether s has no hole.
func Known(s string) bool {
	_, _, _, found := Cut(s)
	return !found
}

// Blind reports whether s begins with a hole.
func Blind(s string) bool { return strings.HasPrefix(s, holeStart) && !Known(s[:min(3, len(s))]) }

// Holes lists the holes in s.
func Holes(s string) iter.Seq[Hole] {
	return func(yield func(Hole) bool) {
		for {
			_, h, after, found := Cut(s)
			if !found || !yield(h) {
				return
			}
			s = after
		}
	}
}

// Fill replaces each hole in s.
func Fill(s string, with func(Hole) string) string {
	var b strings.Builder
	for {
		before, h, after, found := Cut(s)
		if !found {
			if b.Len() == 0 {
				return s
			}
			return b.String() + s
		}
		b.WriteString(before)
		b.WriteString(with(h))
		s = after
	}
}

// Show writes s for people to read.
func Show(s string) string {
	return Fill(s, func(h Hole) string {
		if h.Origin == Variable || h.Origin == Secret {
			return "$" + h.Label
		}
		return "…"
	})
}

// IfEmpty is s with every hole that may be empty left out.
func IfEmpty(s string) string {
	return Fill(s, func(h Hole) string {
		if h.Origin == Item || h.Origin == Listing {
			return Item.Text("")
		}
		return ""
	})
}

// Derive stands for unknown text made from s: it keeps only the holes that say something about the content.
func Derive(s string) string {
	const maxTraced = 16
	var traced []string
	seen := map[Hole]bool{}
	count := map[Origin]int{}
	for h := range Holes(s) {
		if h.Origin == File {
			h.Origin = Excerpt
		}
		if h.Origin > Item && !seen[h] && count[h.Origin] < maxTraced {
			seen[h] = true
			count[h.Origin]++
			traced = append(traced, h.Origin.Text(h.Label))
		}
	}
	if traced == nil {
		return Output.Text("")
	}
	return strings.Join(traced, "")
}

// Picked stands for some of the items in s.
func Picked(s string) string {
	return Fill(s, func(h Hole) string {
		if h.Origin == Listing {
			return Item.Text("")
		}
		return h.Origin.Text(h.Label)
	})
}

// Plain replaces what would read as a hole in text from outside.
func Plain(s string) string { return Fill(s, func(Hole) string { return "\uFFFD" }) }

// Loose marks text that may not be shell at all, so that its failing to parse is no fault.
func Loose(text string) string { return text + "\n#" + Item.Text("") }

// filled is s, marked as certain not to be empty.
func filled(s string) string {
	if Blind(s) && IfEmpty(s) == "" {
		return s + Item.Text("")
	}
	return s
}
