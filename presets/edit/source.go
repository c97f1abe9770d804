package edit

import (
	"bytes"

	"gopkg.in/yaml.v3"
)

// Source returns one preset of a file as a file of its own, with its comments, or nil if there is none.
func Source(text []byte, name string) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil || len(root.Content) == 0 {
		return nil, err
	}
	key, value, rest := descend(expanded(root.Content[0]), []string{"presets", name})
	if len(rest) > 0 {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(map[string]*yaml.Node{"presets": {Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}})
	return out.Bytes(), err
}

// expanded puts what each alias names in its place. The text has passed presets.Parse, which bounds the result.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias // it came earlier, and is expanded already
	}
	if node.Anchor = ""; node.Tag == "!!merge" {
		node.Tag = "" // or the encoder would spell it out
	}
	for i, child := range node.Content {
		node.Content[i] = expanded(child)
	}
	return node
}
