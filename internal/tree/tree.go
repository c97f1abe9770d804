// Package tree reads and changes decoded JSON or TOML whose shape is not known. It trusts nothing about that shape.
package tree

import (
	"maps"
	"slices"
)

// Node is a table of values.
type Node = map[string]any

// Get returns the value at a path of keys, or the zero value if there is none of that type.
func Get[T any](doc Node, keys ...string) T {
	last := len(keys) - 1
	for _, key := range keys[:last] {
		doc, _ = doc[key].(Node)
	}
	value, _ := doc[keys[last]].(T)
	return value
}

// Table returns the table at a path of keys, and makes it if need be.
func Table(doc Node, keys ...string) Node {
	for _, key := range keys {
		if Get[Node](doc, key) == nil {
			doc[key] = Node{}
		}
		doc = Get[Node](doc, key)
	}
	return doc
}

// Merge adds over to doc. Tables merge, lists join, and otherwise over wins.
func Merge(doc, over Node) {
	for key, value := range over {
		switch value := value.(type) {
		case Node:
			Merge(Table(doc, key), value)
		case []any:
			doc[key] = append(append([]any{}, Get[[]any](doc, key)...), value...) // never null
		default:
			doc[key] = value
		}
	}
}

// List turns texts into a list.
func List(texts ...string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

// Texts returns the strings in a value, at any depth, but for those below the skipped keys.
func Texts(value any, skipped ...string) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, Texts(item, skipped...)...)
		}
	case Node:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(skipped, key) {
				all = append(all, Texts(value[key], skipped...)...)
			}
		}
	}
	return all
}
