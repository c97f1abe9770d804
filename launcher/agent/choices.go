package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/internal/tree"
)

// settingsFile is a filtered copy of one of the user's files.
type settingsFile struct {
	name string
	doc  document
	// chosen reports whether a value that the agent saved, at this path of keys, lasts to the next
	// run. It is asked about single values only, never lists, and must admit nothing that is run.
	chosen func(keys []string) bool
	// whole is set if a preset lets in the secret that the file holds.
	whole bool
}

// oneOf admits the given keys, written with dots, and those below them.
func oneOf(names ...string) func([]string) bool {
	return func(keys []string) bool {
		path := strings.Join(keys, ".") + "."
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(path, name+".") })
	}
}

// record holds the user's values as the last launch found them. Against it, a launch can tell who
// changed a value since. The user's own change wins.
type record struct {
	Version int               `json:"v"`
	Values  map[string]string `json:"values"`
}

func (c *config) writeSettings(own *folder) error {
	var last record
	data, _ := os.ReadFile(c.own + ".json") // with no record, the user's values win
	_ = json.Unmarshal(data, &last)
	now := record{1, map[string]string{}}
	for _, file := range c.files {
		path := func(keys []string) string { return file.name + "\n" + strings.Join(keys, "\n") }
		file.eachChoice(file.doc, nil, func(keys []string, value any) { now.Values[path(keys)] = fmt.Sprint(value) })
		saved, _ := load(own.OpenFile, file.name) // a damaged copy has no choices
		file.eachChoice(saved, nil, func(keys []string, value any) {
			if last.Values[path(keys)] == now.Values[path(keys)] {
				tree.Table(file.doc, keys[:len(keys)-1]...)[keys[len(keys)-1]] = value
			}
		})
		// A choice can be a return to the default, which the agent saves by taking the key out.
		file.eachChoice(file.doc, nil, func(keys []string, value any) {
			if was, ok := last.Values[path(keys)]; ok && was == fmt.Sprint(value) && len(saved) > 0 && tree.Get[any](saved, keys...) == nil {
				delete(tree.Table(file.doc, keys[:len(keys)-1]...), keys[len(keys)-1])
			}
		})
		if err := own.writeDocument(file.name, file.doc); err != nil {
			return err
		}
	}
	data, err := json.Marshal(now)
	return errors.Join(err, os.WriteFile(c.own+".json", data, 0o600))
}

func (s settingsFile) eachChoice(doc document, above []string, visit func(keys []string, value any)) {
	for key, value := range doc {
		keys := append(slices.Clip(above), key)
		switch value := value.(type) {
		case document:
			s.eachChoice(value, keys, visit)
		case []any, nil:
		default:
			if s.chosen != nil && s.chosen(keys) {
				visit(keys, value)
			}
		}
	}
}
