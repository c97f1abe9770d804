package edit

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"guard/internal/hint"
)

// The YAML library tells where a node starts and not where it ends, and its encoder would rewrite the
// whole file. So an addition is tried in each place where it could go, and kept in the first where the
// file then means what it did before, plus the addition.

// maxTries bounds the places that are tried.
const maxTries = 500

type document struct {
	bom, text, newline string
	// onlyCR is set for a file whose lines end in CR alone. text then has LF instead.
	onlyCR bool
}

func newDocument(text string) *document {
	d := &document{text: strings.TrimPrefix(text, "\ufeff"), newline: "\n"}
	d.bom = text[:len(text)-len(d.text)]
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	} else if d.onlyCR = !strings.Contains(text, "\n") && strings.Contains(text, "\r"); d.onlyCR {
		d.text = strings.ReplaceAll(d.text, "\r", "\n")
	}
	return d
}

func (d *document) String() string {
	if d.onlyCR {
		return d.bom + strings.ReplaceAll(d.text, "\n", "\r")
	}
	return d.bom + d.text
}

// quote writes text as a YAML string that is safe in any place.
func quote(text string) string {
	var plain map[string]any
	simple := !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,[]{}#:?<"'`, r) })
	if simple && yaml.Unmarshal([]byte("k: "+text), &plain) == nil && plain["k"] == text {
		return text
	}
	if !utf8.ValidString(text) {
		return `"` + text + `"` // does not parse, where an escape would name another character
	}
	return strconv.Quote(text)
}

// addition is a value, in YAML's flow style, that is to go below a path of keys.
type addition struct {
	keys   []string
	value  string
	inList bool
	// inherited are the items that the list has through <<, which a key of its own would hide.
	inherited []string
}

// append adds an item to the list at keys, unless it is there.
func (d *document) append(keys []string, item string) error {
	return d.add(addition{keys: keys, value: item, inList: true})
}

// set gives a key that has none its value.
func (d *document) set(keys []string, value string) error {
	return d.add(addition{keys: keys, value: value})
}

func (d *document) add(a addition) error {
	var root yaml.Node
	before, err := facts(d.text)
	if err == nil {
		err = yaml.Unmarshal([]byte(d.text), &root)
	}
	if err != nil {
		return err
	}
	added, err := facts(a.flow(a.keys))
	if err != nil {
		return fmt.Errorf("%q cannot be written in YAML", a.value)
	}
	place := fmt.Sprintf("%q=", a.keys)
	for _, fact := range before {
		if value, ok := strings.CutPrefix(fact, place); ok && (!a.inList || fact == added[0]) {
			return nil
		} else if ok {
			a.inherited = append(a.inherited, value)
		}
	}
	want := slices.Sorted(slices.Values(append(before, added...)))
	tries := 0
	for text := range d.attempts(&root, a) {
		if got, err := facts(text); err == nil && slices.Equal(slices.Sorted(slices.Values(got)), want) {
			d.text = text
			return nil
		} else if tries++; tries == maxTries {
			break
		}
	}
	return hint.Errorf("Add it with `guard presets edit`.", "cannot add %s to %s without changing something else; a YAML anchor may share it",
		a.value, strings.Join(a.keys, "."))
}

// facts lists each value of a text with its keys. As for presets.Parse, one value is a list of one, and null is nothing.
func facts(text string) (all []string, err error) {
	var root any
	var walk func(keys []string, value any)
	walk = func(keys []string, value any) {
		switch value := value.(type) {
		case nil:
		case []any:
			for _, item := range value {
				if _, whole := item.(map[string]any); whole {
					all = append(all, fmt.Sprintf("%q=%q", keys, item))
				} else {
					walk(keys, item)
				}
			}
		case map[string]any:
			for key, item := range value {
				walk(append(keys, key), item)
			}
		case map[any]any:
			for key, item := range value {
				walk(append(keys, fmt.Sprint(key)), item)
			}
		default:
			all = append(all, fmt.Sprintf("%q=%s", keys, quote(fmt.Sprint(value))))
		}
	}
	err = yaml.Unmarshal([]byte(text), &root)
	walk(nil, root)
	return all, err
}

// flow writes the addition, below the given keys, on one line.
func (a addition) flow(keys []string) string {
	switch {
	case len(keys) > 0:
		return "{" + a.pair(keys) + "}"
	case a.inList:
		return "[" + strings.Join(append(a.inherited, a.value), ", ") + "]"
	}
	return a.value
}

func (a addition) pair(keys []string) string { return quote(keys[0]) + ": " + a.flow(keys[1:]) }

// block writes it as indented lines.
func (a addition) block(keys []string, indent int) (lines []string) {
	spaces := strings.Repeat(" ", indent)
	for _, key := range keys {
		lines = append(lines, spaces+quote(key)+":")
		spaces += "  "
	}
	if !a.inList && len(lines) > 0 {
		lines[len(lines)-1] += " " + a.value
		return lines
	}
	for _, item := range append(a.inherited, a.value) {
		lines = append(lines, spaces+"- "+item)
	}
	return lines
}

// attempts yields the text with the addition in each place where it could go, the best first.
func (d *document) attempts(root *yaml.Node, a addition) iter.Seq[string] {
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return d.below(strings.Count(d.text, "\n")+1, a.block(a.keys, 0))
	}
	key, node, rest := descend(root.Content[0], a.keys)
	if len(rest) == 0 {
		a.inherited = nil // they are the list's own
	}
	flow := node.Style&yaml.FlowStyle != 0
	switch {
	case node.Kind == yaml.MappingNode && len(rest) > 0 && flow:
		return d.inside(node, "}", a.pair(rest))
	case node.Kind == yaml.MappingNode && len(rest) > 0:
		return d.below(lastLine(node), a.block(rest, node.Content[0].Column-1))
	case node.Kind == yaml.SequenceNode && flow:
		return d.inside(node, "]", a.value)
	case node.Kind == yaml.SequenceNode:
		return d.below(lastLine(node), a.block(nil, margin(d.text[d.offset(node.Content[0].Line, 1):])))
	case node.Tag == "!!null" && node.Value == "":
		return d.below(key.Line, a.block(rest, key.Column+1))
	case node.Tag == "!!null":
		return d.instead(node, func(string) string { return a.flow(rest) })
	case node.Kind == yaml.AliasNode && len(rest) > 0:
		return d.instead(node, func(alias string) string { return "{<<: " + alias + ", " + a.pair(rest) + "}" })
	case node.Kind == yaml.ScalarNode:
		return d.instead(node, func(string) string { return "[" + quote(node.Value) + ", " + a.value + "]" })
	}
	return d.instead(node, func(one string) string { return "[" + one + ", " + a.value + "]" })
}

// descend follows keys as far as the text has them, and returns those that are left.
func descend(node *yaml.Node, keys []string) (key, value *yaml.Node, rest []string) {
	for i := 0; node.Kind == yaml.MappingNode && len(keys) > 0 && i < len(node.Content); {
		if node.Content[i].Value == keys[0] {
			key, node, keys, i = node.Content[i], node.Content[i+1], keys[1:], 0
		} else {
			i += 2
		}
	}
	return key, node, keys
}

func margin(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func lastLine(node *yaml.Node) int {
	if len(node.Content) == 0 {
		return node.Line
	}
	return lastLine(node.Content[len(node.Content)-1])
}

// offset finds a position of the YAML library's, whose columns count characters.
func (d *document) offset(line, column int) int {
	rest := d.text
	for range line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	return len(d.text) - len(rest)
}

// below puts lines after the given one, and then after each later one.
func (d *document) below(line int, lines []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// Comments that are indented further belong to the entry above.
		for next := range strings.Lines(d.text[d.offset(line+1, 1):]) {
			if margin(next) <= margin(lines[0]) || !strings.HasPrefix(next[margin(next):], "#") {
				break
			}
			line++
		}
		for end := false; !end; line++ {
			at := d.offset(line+1, 1)
			head := d.text[:at]
			if end = at == len(d.text); head != "" && !strings.HasSuffix(head, "\n") {
				head += d.newline
			}
			end = !yield(head+strings.Join(lines, d.newline)+d.newline+d.text[at:]) || end
		}
	}
}

// inside puts an item before each bracket that could close a flow collection.
func (d *document) inside(node *yaml.Node, bracket, item string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := d.offset(node.Line, node.Column); at < len(d.text); at++ {
			if d.text[at:at+1] != bracket {
				continue
			}
			// The second place is for a comment on the last item.
			for _, at := range []int{len(strings.TrimRight(d.text[:at], " \r\n")), at} {
				for _, gap := range []string{", ", "", " "} {
					if gap == "" && len(node.Content) > 0 {
						continue
					} else if !yield(d.text[:at] + gap + item + d.text[at:]) {
						return
					}
				}
			}
		}
	}
}

// instead rewrites a value on one line, ending it in each place where it could end.
func (d *document) instead(node *yaml.Node, rewrite func(old string) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := d.offset(node.Line, node.Column)
		for end := start + 1; end <= len(d.text) && d.text[end-1] != '\n'; end++ {
			if (end == len(d.text) || strings.ContainsRune(" ,}\r\n", rune(d.text[end]))) &&
				!yield(d.text[:start]+rewrite(d.text[start:end])+d.text[end:]) {
				return
			}
		}
	}
}
