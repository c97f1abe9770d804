package armed

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// These are far beyond any real settings. They bound the work that a file can cause, since nothing else is checked meanwhile.
const (
	maxDepth = 32
	maxName  = 1024
	// maxSettings does not hold for Claude Code's state, which grows with use.
	maxSettings = 256 << 10
	// maxBrackets spares the parser's stack, whose overflow would end the supervisor.
	maxBrackets = 100_000
)

// document is a JSON file whose top is an object. It keeps comments and layout.
type document struct {
	format Format
	root   hujson.Value
}

// member is a setting: the names that lead to it, and its value.
type member struct {
	path  []string
	value hujson.Value
}

func (m member) key() string { return strings.Join(m.path, ".") }

// items splits a list whose elements each count by themselves.
func (m member) items() []hujson.Value {
	if m.value.Value.Kind() == '[' && (hasWord("hooks tasks permissions", m.path[0]) || m.path[len(m.path)-1] == "allowedTools" || hasWord(denyLists, m.key())) {
		return children(m.value)
	}
	return []hujson.Value{m.value}
}

func parseJSON(format Format, data []byte) (*document, bool) {
	data = bytes.TrimPrefix(data, []byte(bom))
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	if len(data) > maxSettings && format != ClaudeState || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return nil, false
	}
	// Editors end a comment at a lone CR, and so would see settings that this parser does not.
	if bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return nil, false
	}
	if !bytes.HasSuffix(data, []byte("\n")) { // or a comment on the last line is an error
		data = append(slices.Clip(data), '\n')
	}
	root, err := hujson.Parse(data)
	return &document{format, root}, err == nil && object(root) != nil && !outsize(root, maxDepth)
}

func object(v hujson.Value) *hujson.Object {
	o, _ := v.Value.(*hujson.Object)
	return o
}

// children returns an array's elements or an object's values.
func children(v hujson.Value) (values []hujson.Value) {
	switch v := v.Value.(type) {
	case *hujson.Array:
		return v.Elements
	case *hujson.Object:
		for _, m := range v.Members {
			values = append(values, m.Value)
		}
	}
	return values
}

func outsize(v hujson.Value, depth int) bool {
	if o := object(v); o != nil && slices.ContainsFunc(o.Members, func(m hujson.ObjectMember) bool { return len(name(m)) > maxName }) {
		return true
	}
	return depth == 0 || slices.ContainsFunc(children(v), func(c hujson.Value) bool { return outsize(c, depth-1) })
}

func name(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// canonical writes a value with no comments, with plain escapes and with its keys in order.
func canonical(v hujson.Value) string {
	v = v.Clone()
	v.Minimize()
	var plain any
	if json.Unmarshal(v.Pack(), &plain) != nil {
		return string(v.Pack())
	}
	text, _ := json.Marshal(plain) // it was JSON a moment ago
	return string(text)
}

// members lists the settings, as deep as the format judges them one by one.
func (d *document) members(v hujson.Value, path []string) []member {
	var members []member
	for _, m := range object(v).Members {
		if below := append(slices.Clip(path), name(m)); object(m.Value) != nil && isGroup(d.format, below) {
			members = append(members, d.members(m.Value, below)...)
		} else {
			members = append(members, member{below, m.Value})
		}
	}
	return members
}

func (d *document) parts() []Part {
	var parts []Part
	runs := d.judge()
	for _, m := range d.members(d.root, nil) {
		for _, value := range m.items() {
			if runs(member{m.path, value}) {
				parts = append(parts, Part{m.key(), canonical(value)})
			}
		}
	}
	return parts
}

func mergeJSON(format Format, base, from []byte, keys map[string]bool) ([]byte, bool) {
	doc, baseOK := parseJSON(format, base)
	wanted, fromOK := parseJSON(format, from)
	if !baseOK || !fromOK {
		return nil, false
	}
	doc.remove(object(doc.root), nil, keys)
	for _, m := range wanted.members(wanted.root, nil) {
		if keys[m.key()] {
			insert(object(doc.root), m.path, m.value)
		}
	}
	if canonical(doc.root) == canonical(wanted.root) {
		return from, true
	}
	return doc.root.Pack(), true
}

// remove drops the settings that keys name, and each group that this leaves empty.
func (d *document) remove(o *hujson.Object, path []string, keys map[string]bool) {
	strict := len(o.Members) == 0 || o.Members[len(o.Members)-1].Value.AfterExtra == nil
	o.Members = slices.DeleteFunc(o.Members, func(m hujson.ObjectMember) bool {
		below := append(slices.Clip(path), name(m))
		if group := object(m.Value); group != nil && len(group.Members) > 0 && isGroup(d.format, below) {
			d.remove(group, below, keys)
			return len(group.Members) == 0
		}
		return keys[strings.Join(below, ".")]
	})
	if strict && len(o.Members) > 0 { // anything after the last value is written with a trailing comma
		o.Members[len(o.Members)-1].Value.AfterExtra = nil
	}
}

func insert(o *hujson.Object, path []string, value hujson.Value) {
	if len(path) > 1 {
		for _, m := range slices.Backward(o.Members) {
			if name(m) == path[0] && object(m.Value) != nil {
				insert(object(m.Value), path[1:], value)
				return
			}
		}
		group := &hujson.Object{}
		insert(group, path[1:], value)
		value = hujson.Value{BeforeExtra: []byte(" "), Value: group}
	}
	key := hujson.Value{Value: hujson.String(path[0])}
	if len(o.Members) > 0 {
		before := o.Members[0].Name.BeforeExtra
		if line := bytes.LastIndexByte(before, '\n'); line >= 0 && len(bytes.TrimSpace(before[line:])) == 0 {
			key.BeforeExtra = before[line:]
		}
	}
	value.AfterExtra = nil
	o.Members = append(o.Members, hujson.ObjectMember{Name: key, Value: value})
}
