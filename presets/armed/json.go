package armed

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxDepth is far beyond any real settings, and bounds the work that a file can cause.
const maxDepth = 32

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

func parseJSON(format Format, data []byte) (*document, bool) {
	data = bytes.TrimPrefix(data, []byte(bom))
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	// Editors end a comment at a lone CR, and so would see settings that this parser does not.
	if bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return nil, false
	}
	if !bytes.HasSuffix(data, []byte("\n")) { // or a comment on the last line is an error
		data = append(slices.Clip(data), '\n')
	}
	root, err := hujson.Parse(data)
	return &document{format, root}, err == nil && object(root) != nil && !deeper(root, maxDepth)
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

func deeper(v hujson.Value, depth int) bool {
	return depth == 0 || slices.ContainsFunc(children(v), func(c hujson.Value) bool { return deeper(c, depth-1) })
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
		values := []hujson.Value{m.value}
		if m.value.Value.Kind() == '[' && (hasWord("hooks tasks permissions", m.path[0]) || m.path[len(m.path)-1] == "allowedTools") {
			values = children(m.value) // each runs by itself, so dropping one arms nothing
		}
		for _, value := range values {
			if runs(member{m.path, value}) {
				parts = append(parts, Part{m.key(), canonical(value)})
			}
		}
	}
	return parts
}

func mergeJSON(format Format, base, from []byte, keys []string) ([]byte, bool) {
	doc, baseOK := parseJSON(format, base)
	wanted, fromOK := parseJSON(format, from)
	if !baseOK || !fromOK {
		return nil, false
	}
	doc.remove(object(doc.root), nil, keys)
	for _, m := range wanted.members(wanted.root, nil) {
		if slices.Contains(keys, m.key()) {
			insert(object(doc.root), m.path, m.value)
		}
	}
	if canonical(doc.root) == canonical(wanted.root) {
		return from, true
	}
	return doc.root.Pack(), true
}

// remove drops the settings that keys name, and each group that this leaves empty.
func (d *document) remove(o *hujson.Object, path, keys []string) {
	strict := len(o.Members) == 0 || o.Members[len(o.Members)-1].Value.AfterExtra == nil
	o.Members = slices.DeleteFunc(o.Members, func(m hujson.ObjectMember) bool {
		below := append(slices.Clip(path), name(m))
		if group := object(m.Value); group != nil && len(group.Members) > 0 && isGroup(d.format, below) {
			d.remove(group, below, keys)
			return len(group.Members) == 0
		}
		return slices.Contains(keys, strings.Join(below, "."))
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
