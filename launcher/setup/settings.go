package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// settings is a JSON file that keeps its order, spacing, comments and line ends through an edit.
type settings struct {
	bom             []byte
	root            hujson.Value
	newline, indent string
	changed         bool
}

func parseSettings(text []byte) (*settings, error) {
	body := bytes.TrimPrefix(text, []byte("\ufeff"))
	s := &settings{bom: text[:len(text)-len(body)], newline: "\n", indent: "  "}
	if bytes.Contains(body, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if !utf8.Valid(body) {
		return nil, fileError{errors.New("it is not UTF-8")}
	} else if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}" + s.newline)
	}
	var err error
	if s.root, err = hujson.Parse(bytes.Clone(body)); err != nil {
		return nil, fileError{errors.New(strings.TrimPrefix(err.Error(), "hujson: "))}
	}
	object, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, fileError{errors.New("it is not a JSON object")}
	} else if len(object.Members) > 0 {
		before := object.Members[0].Name.BeforeExtra
		if margin := before[bytes.LastIndexByte(before, '\n')+1:]; len(margin) > 0 && len(bytes.TrimSpace(margin)) == 0 {
			s.indent = string(margin)
		}
	}
	return s, nil
}

func (s *settings) pack() []byte {
	return slices.Concat(s.bom, s.root.Pack())
}

// as decodes a value, or returns the zero one.
func as[T any](value *hujson.Value) (result T) {
	if value != nil {
		plain := value.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &result) // what has another type is not guard's
	}
	return result
}

// member returns the value of an object's key, or nil. Of two, the last counts, as in Claude Code.
func member(value *hujson.Value, key string) *hujson.Value {
	if value == nil {
		return nil
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		for i := range slices.Backward(object.Members) {
			if as[string](&object.Members[i].Name) == key {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// keys returns those of the object at a top-level key.
func (s *settings) keys(key string) iter.Seq[string] {
	return maps.Keys(as[map[string]json.RawMessage](member(&s.root, key)))
}

func (s *settings) margin(depth int) hujson.Extra {
	return hujson.Extra(s.newline + strings.Repeat(s.indent, depth))
}

// open returns the space before a new last entry at this depth, and moves the closing bracket below it.
// A comment on the entry before stays on its line.
func (s *settings) open(closing *hujson.Extra, depth int) hujson.Extra {
	comments := bytes.TrimRight(*closing, " \t\r\n")
	*closing = s.margin(depth - 1)
	return slices.Concat(comments, s.margin(depth))
}

// add appends an item to the list at keys, and makes what is missing on the way.
func (s *settings) add(keys []string, item json.RawMessage) error {
	at := &s.root
	for depth, key := range keys {
		object, ok := at.Value.(*hujson.Object)
		if !ok {
			return fileError{fmt.Errorf("%s is not an object", strings.Join(keys[:depth], "."))}
		} else if member(at, key) == nil {
			object.Members = append(object.Members, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: s.open(&object.AfterExtra, depth+1), Value: hujson.String(key)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
			})
		}
		if at = member(at, key); at.Value.Kind() == 'n' && depth == len(keys)-1 {
			at.Value = new(hujson.Array)
		} else if at.Value.Kind() == 'n' {
			at.Value = new(hujson.Object)
		}
	}
	list, ok := at.Value.(*hujson.Array)
	if !ok {
		return fileError{fmt.Errorf("%s is not a list", strings.Join(keys, "."))}
	}
	var text bytes.Buffer
	if err := json.Indent(&text, item, strings.Repeat(s.indent, len(keys)+1), s.indent); err != nil {
		return err
	}
	value, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(s.newline)))
	value.BeforeExtra = s.open(&list.AfterExtra, len(keys)+1)
	list.Elements, s.changed = append(list.Elements, value), true
	return err
}

// drop takes items out of the list at keys. What that leaves empty goes too. unwanted may also change an item.
func (s *settings) drop(keys []string, unwanted func(*hujson.Value) bool) {
	before := s.root.Pack()
	dropBelow(&s.root, keys, unwanted)
	s.changed = s.changed || !bytes.Equal(before, s.root.Pack())
}

func dropBelow(value *hujson.Value, keys []string, unwanted func(*hujson.Value) bool) (emptied bool) {
	if len(keys) == 0 {
		return dropItems(value, unwanted)
	}
	child := member(value, keys[0])
	if child == nil || !dropBelow(child, keys[1:], unwanted) {
		return false
	}
	object := value.Value.(*hujson.Object)
	for i := range object.Members {
		if &object.Members[i].Value == child {
			object.Members = slices.Delete(object.Members, i, i+1)
			break
		}
	}
	if n := len(object.Members); n > 0 {
		noLastComma(&object.Members[n-1].Value, &object.AfterExtra)
	}
	return len(object.Members) == 0
}

func dropItems(value *hujson.Value, unwanted func(*hujson.Value) bool) (emptied bool) {
	if value == nil {
		return false
	}
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return false
	}
	count := len(list.Elements)
	list.Elements = slices.DeleteFunc(list.Elements, func(item hujson.Value) bool { return unwanted(&item) })
	if n := len(list.Elements); n > 0 && n < count {
		noLastComma(&list.Elements[n-1], &list.AfterExtra)
	}
	return count > 0 && len(list.Elements) == 0
}

// noLastComma is needed since hujson writes a comma after a last value that has space of its own after it.
func noLastComma(last *hujson.Value, closing *hujson.Extra) {
	*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
}
