package presets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// The YAML library's own decoder cannot name the nearest key, take one value for a list or
// explain a bare ~, so the node tree is mapped onto the schema here.

// scalar is a type that can be written as one word. A struct can be written as a mapping too.
type scalar interface{ parse(text string) error }

// validator is a type with conditions beyond its shape.
type validator interface{ validate() error }

// maxNodes bounds what aliases can expand to.
const maxNodes = 200_000

type decoder struct {
	file  string
	nodes int
}

// decode reads a YAML file into the struct that out points to.
func decode[T any](file string, data []byte, out *T) error {
	d := &decoder{file: file}
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for seen := false; ; {
		var doc yaml.Node
		if err := stream.Decode(&doc); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(file, data, err)
		}
		root := doc.Content[0]
		if root.Tag == "!!null" {
			continue
		}
		if seen {
			return d.at(root).Errorf("a second YAML document starts here; remove the --- line before it")
		}
		seen = true
		if err := d.value(root, reflect.ValueOf(out).Elem(), "the file"); err != nil {
			return err
		}
	}
}

func syntaxError(file string, data []byte, err error) error {
	at, message := Pos{file, 1}, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		var number string
		number, message, _ = strings.Cut(rest, ": ")
		at.Line, _ = strconv.Atoi(number)
	}
	for i, line := range strings.Split(string(data), "\n") {
		text := strings.TrimLeft(line, " \t\u00a0")
		indent := line[:len(line)-len(text)]
		if i+1 >= at.Line && strings.TrimSpace(text) != "" && strings.Trim(indent, " ") != "" {
			return Pos{file, i + 1}.Errorf("this line is indented with a tab or a no-break space; YAML needs plain spaces")
		} else if strings.HasPrefix(text, "```") {
			return Pos{file, i + 1}.Errorf("this line is a Markdown code fence; take it out")
		} else if key, value, _ := strings.Cut(text, ":"); strings.HasPrefix(value, "\u00a0") && !strings.Contains(key, "#") {
			return Pos{file, i + 1}.Errorf("a no-break space follows the colon; YAML needs a plain space")
		}
	}
	return at.Errorf("%s", message)
}

func (d *decoder) at(n *yaml.Node) Pos { return Pos{d.file, n.Line} }

func (d *decoder) value(n *yaml.Node, v reflect.Value, key string) error {
	if d.nodes++; d.nodes > maxNodes {
		return d.at(n).Errorf("the file expands to more than %d values", maxNodes)
	}
	if n.Kind == yaml.AliasNode {
		return d.value(n.Alias, v, key)
	}
	if n.Tag == "!!null" {
		if n.Value == "~" {
			return d.at(n).Errorf(`YAML reads a bare ~ as null; write "~" in quotes for the home folder`)
		}
		return nil
	}
	if err := pasted(n); err != nil && key != "description" && key != "reason" {
		return d.at(n).Errorf("%s: %w", key, err)
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if v.Kind() == reflect.Struct {
		if at := v.FieldByName("At"); at.IsValid() {
			at.Set(reflect.ValueOf(d.at(n)))
		}
	}
	if err := d.shape(n, v, key); err != nil {
		return err
	}
	if check, ok := reflect.TypeAssert[validator](v.Addr()); ok {
		if err := check.validate(); err != nil {
			return d.at(n).Errorf("%w", err)
		}
	}
	return nil
}

// pasted finds what a word processor or a web page leaves in a value. It would name another path or command, unnoticed.
func pasted(n *yaml.Node) error {
	switch {
	case n.Kind != yaml.ScalarNode || n.Style != 0:
	case strings.TrimLeft(n.Value, "“”‘’„") != n.Value:
		return fmt.Errorf(`%s is in typographic quotes; YAML needs " or '`, n.Value)
	case strings.Trim(n.Value, "\u00a0\u200b") != n.Value || strings.Contains(n.Value, ":\u00a0"):
		return fmt.Errorf("%+q holds a no-break or invisible space; retype it, or quote it if it is meant", n.Value)
	}
	return nil
}

func (d *decoder) shape(n *yaml.Node, v reflect.Value, key string) error {
	word, isScalar := reflect.TypeAssert[scalar](v.Addr())
	switch {
	case isScalar && n.Kind == yaml.ScalarNode:
		if err := word.parse(n.Value); err != nil {
			return d.at(n).Errorf("%s: %w", key, err)
		}
		return nil
	case v.Kind() == reflect.Slice:
		return d.list(n, v, key)
	case v.Kind() == reflect.Map && n.Kind == yaml.MappingNode:
		return d.mapping(n, v)
	case v.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		if !isScalar || len(keysOf(v.Type())) > 0 {
			return d.fields(n, v)
		}
	case v.Kind() == reflect.String && n.Kind == yaml.ScalarNode:
		v.SetString(n.Value)
		return nil
	case v.Kind() != reflect.Struct && n.Kind == yaml.ScalarNode && n.Decode(v.Addr().Interface()) == nil:
		return nil
	}
	want := "a mapping of keys"
	switch {
	case isScalar || v.Kind() == reflect.String:
		want = "a single value"
	case v.Kind() == reflect.Bool:
		want = "true or false"
	case v.CanInt():
		want = "a whole number"
	}
	got := map[yaml.Kind]string{yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping", yaml.ScalarNode: strconv.Quote(n.Value)}
	return d.at(n).Errorf("%s must be %s, not %s", key, want, got[n.Kind])
}

// list takes one value as a list of one, and splices in a list that an alias names.
func (d *decoder) list(n *yaml.Node, v reflect.Value, key string) error {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	v.Grow(len(items))
	for _, item := range items {
		if item.Kind == yaml.AliasNode && item.Alias.Kind == yaml.SequenceNode {
			if err := d.value(item, v, key); err != nil {
				return err
			}
			continue
		}
		element := reflect.New(v.Type().Elem()).Elem()
		if err := d.value(item, element, key); err != nil {
			return err
		}
		if item.Tag != "!!null" {
			v.Set(reflect.Append(v, element))
		}
	}
	return nil
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value) error {
	v.Set(reflect.MakeMap(v.Type()))
	return d.pairs(n, map[string]bool{}, func(key, value *yaml.Node) error {
		element := reflect.New(v.Type().Elem()).Elem()
		err := d.value(value, element, key.Value)
		v.SetMapIndex(reflect.ValueOf(key.Value), element)
		return err
	})
}

func (d *decoder) fields(n *yaml.Node, v reflect.Value) error {
	return d.pairs(n, map[string]bool{}, func(key, value *yaml.Node) error {
		if field := fieldOf(v, key.Value); field.IsValid() {
			return d.value(value, field, key.Value)
		}
		if strings.HasPrefix(key.Value, "x-") { // a place to keep anchors
			return nil
		}
		return d.at(key).Errorf("%w", unknown("key", key.Value, keysOf(v.Type())))
	})
}

// pairs visits a mapping's own entries, then those merged in with << that it does not override.
func (d *decoder) pairs(n *yaml.Node, done map[string]bool, visit func(key, value *yaml.Node) error) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if d.nodes++; n.Kind != yaml.MappingNode || d.nodes > maxNodes {
		return d.at(n).Errorf("<< must name a mapping other than its own")
	}
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case own[key.Value] != 0:
			return d.at(key).Errorf("%q is already set on line %d", key.Value, own[key.Value])
		case !done[key.Value]:
			own[key.Value], done[key.Value] = key.Line, true
			if err := visit(key, value); err != nil {
				return err
			}
		}
	}
	for _, m := range merged {
		if err := d.pairs(m, done, visit); err != nil {
			return err
		}
	}
	return nil
}

// fieldOf returns the field of a struct that a key stands for, or the zero Value.
func fieldOf(v reflect.Value, key string) reflect.Value {
	tag := reflect.StructTag(`yaml:"` + key + `"`)
	for i := range v.NumField() {
		if field := v.Type().Field(i); field.Anonymous {
			if found := fieldOf(v.Field(i), key); found.IsValid() {
				return found
			}
		} else if field.Tag == tag {
			return v.Field(i)
		}
	}
	return reflect.Value{}
}

// keysOf lists the keys of a struct, with those of the structs that it embeds.
func keysOf(t reflect.Type) (keys []string) {
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
		}
	}
	return slices.Sorted(slices.Values(keys))
}

// Parse reads the text of a presets file. The name is for messages.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", name, maxFileSize)
	}
	file := new(File)
	return file, decode(name, data, file)
}
