// Package flat passes plain data from one guard process to another. It exists because encoding/json
// studies a type before its first use, and for a policy that takes longer than the rest of a hook call.
//
// The format is not for storage: data from a build whose types differ is refused. Fields that JSON
// would leave out are left out. It trusts the writer, but reports damage.
package flat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
)

// ErrShape is the error for data that does not fit the type.
var ErrShape = errors.New("it is damaged, or was written by another version of guard")

// Marshal encodes a value made of booleans, integers, strings, slices, maps, pointers and structs. It panics on any other.
func Marshal[T any](value *T) []byte {
	return put(make([]byte, 0, 8<<10), reflect.ValueOf(value).Elem())
}

// Each value is its kind, a number, and then its parts. The kind Invalid stands for a zero value.
func put(out []byte, v reflect.Value) []byte {
	head := func(n uint64) []byte { return binary.AppendUvarint(append(out, byte(v.Kind())), n) }
	switch kind := v.Kind(); {
	case v.IsZero():
		return append(out, byte(reflect.Invalid))
	case kind == reflect.Bool:
		return head(1)
	case v.CanInt():
		return head(uint64(v.Int()))
	case v.CanUint():
		return head(v.Uint())
	case kind == reflect.String:
		return append(head(uint64(v.Len())), v.String()...)
	case kind == reflect.Pointer:
		return put(head(0), v.Elem())
	case kind == reflect.Slice:
		out = head(uint64(v.Len()))
		for i := range v.Len() {
			out = put(out, v.Index(i))
		}
	case kind == reflect.Map:
		out = head(uint64(v.Len()))
		var entries [][]byte
		for entry := v.MapRange(); entry.Next(); {
			entries = append(entries, put(put(nil, entry.Key()), entry.Value()))
		}
		slices.SortFunc(entries, bytes.Compare) // so that generated files do not change by chance
		out = append(out, bytes.Join(entries, nil)...)
	case kind == reflect.Struct:
		out = head(uint64(v.NumField()))
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Tag.Get("json") != "-" {
				out = put(out, v.Field(i))
			} else {
				out = append(out, byte(reflect.Invalid))
			}
		}
	default:
		panic("flat: cannot encode " + v.Type().String())
	}
	return out
}

// Unmarshal decodes what Marshal made into a zero value.
func Unmarshal[T any](data []byte, value *T) error {
	d := decoder{data: data, text: string(data)}
	if !d.take(reflect.ValueOf(value).Elem()) || d.at != len(data) {
		return ErrShape
	}
	return nil
}

type decoder struct {
	data []byte
	text string // the same, so that all strings share one allocation
	at   int
}

func (d *decoder) take(v reflect.Value) bool {
	if d.at == len(d.data) {
		return false
	}
	kind := reflect.Kind(d.data[d.at])
	if d.at++; kind == reflect.Invalid {
		return true
	}
	n, size := binary.Uvarint(d.data[d.at:])
	if d.at += max(size, 0); size <= 0 || kind != v.Kind() || !v.CanSet() {
		return false
	}
	ok := true
	switch {
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(n)
	case n > uint64(len(d.data)-d.at): // each part takes a byte at least
		return false
	case kind == reflect.String:
		v.SetString(d.text[d.at : d.at+int(n)])
		d.at += int(n)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.take(v.Elem())
	case kind == reflect.Slice:
		v.Grow(max(int(n), 1)) // an empty one stays distinct from nil
		v.SetLen(int(n))
		for i := 0; ok && i < int(n); i++ {
			ok = d.take(v.Index(i))
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := 0; ok && i < int(n); i++ {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			ok = d.take(key) && d.take(value)
			v.SetMapIndex(key, value)
		}
	default:
		ok = kind == reflect.Struct && int(n) == v.NumField()
		for i := 0; ok && i < int(n); i++ {
			ok = d.take(v.Field(i))
		}
	}
	return ok
}
