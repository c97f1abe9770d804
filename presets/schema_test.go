package presets

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type schemaNode struct {
	Ref                     string `json:"$ref"`
	Description             string
	Type                    any
	Enum                    []string
	AnyOf, AllOf            []*schemaNode
	Items                   *schemaNode
	Properties, Definitions map[string]*schemaNode
	AdditionalProperties    json.RawMessage
}

// forms flattens references and alternatives.
func (n *schemaNode) forms(root *schemaNode) []*schemaNode {
	if n.Ref != "" {
		return root.Definitions[strings.TrimPrefix(n.Ref, "#/definitions/")].forms(root)
	}
	forms := []*schemaNode{n}
	for _, other := range slices.Concat(n.AnyOf, n.AllOf) {
		forms = append(forms, other.forms(root)...)
	}
	return forms
}

func (n *schemaNode) is(kind string) bool {
	kinds, _ := n.Type.([]any)
	return n.Type == kind || slices.Contains(kinds, any(kind)) || kind == "string" && n.Enum != nil
}

// A new key needs a line in presets.schema.json and one in docs/presets.md.
func TestSchemaAndReferenceMatchTheTypes(t *testing.T) {
	root := new(schemaNode)
	page, err := os.ReadFile("../docs/presets.md")
	if err != nil || json.Unmarshal([]byte(Schema), root) != nil {
		t.Fatal("cannot read the page or the schema", err)
	}
	var compare func(where string, goType reflect.Type, node *schemaNode)
	compare = func(where string, goType reflect.Type, node *schemaNode) {
		if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		}
		value := reflect.New(goType)
		word, isWord := reflect.TypeAssert[scalar](value)
		kind := map[reflect.Kind]string{reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
			reflect.Bool: "boolean", reflect.Int: "integer", reflect.String: "string"}[goType.Kind()]
		if isWord && (goType.Kind() != reflect.Struct || len(keysOf(goType)) == 0) {
			kind = "string"
		}
		forms := node.forms(root)
		i := slices.IndexFunc(forms, func(n *schemaNode) bool { return n.is(kind) })
		if i < 0 {
			t.Errorf("%s: the schema does not allow the type %q", where, kind)
			return
		}
		switch form := forms[i]; {
		case kind == "array":
			compare(where, goType.Elem(), form.Items)
		case goType.Kind() == reflect.Map:
			element := new(schemaNode)
			_ = json.Unmarshal(form.AdditionalProperties, element) // an empty one allows no type
			compare(where, goType.Elem(), element)
		case kind == "object":
			if got, want := slices.Sorted(maps.Keys(form.Properties)), keysOf(goType); !slices.Equal(got, want) {
				t.Errorf("%s: the schema has the keys %v, want %v", where, got, want)
				return
			}
			for _, key := range keysOf(goType) {
				if !strings.Contains(string(page), "`"+key+"`") {
					t.Errorf("docs/presets.md lacks the key %s", key)
				}
				compare(where+"."+key, fieldOf(value.Elem(), key).Type(), form.Properties[key])
			}
		case isWord:
			for _, choice := range form.Enum {
				if err := word.parse(choice); err != nil {
					t.Errorf("%s: %v", where, err)
				}
			}
		}
	}
	compare("file", reflect.TypeFor[File](), root)

	var ids []string
	for _, rule := range BuiltinRules {
		ids = append(ids, rule.ID)
	}
	if got := root.Definitions["rule"].Properties["id"].Enum; !slices.Equal(got, ids) {
		t.Errorf("the schema's rules are %q, want %q", got, ids)
	}
	for _, name := range BuiltinNames() {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/presets.md lacks the preset %s", name)
		}
	}
}
