package armed

import (
	"encoding/json"
	"maps"

	"github.com/pelletier/go-toml/v2"
)

// plainCodexKeys choose a model and tell it things.
const plainCodexKeys = "model model_reasoning_effort model_reasoning_summary model_verbosity personality project_doc_max_bytes " +
	"name description nickname_candidates developer_instructions"

// codexParts makes one part of all other keys, since guard cannot edit TOML.
func codexParts(text string) (parts []Part, ok bool) {
	var config map[string]any
	if len(text) > maxHeader || toml.Unmarshal([]byte(text), &config) != nil {
		return nil, false
	}
	if maps.DeleteFunc(config, func(key string, _ any) bool { return hasWord(plainCodexKeys, key) }); len(config) == 0 {
		return nil, true
	}
	rest, err := json.Marshal(config)
	return []Part{{Value: string(rest)}}, err == nil
}
