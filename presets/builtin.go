package presets

//go:generate go run ./gen

import (
	"embed"
	"fmt"
	"strings"

	"guard/internal/flat"
)

// Each YAML file holds one preset of the same name. builtin/decoded holds each again, as `go generate`
// decoded it, since parsing four of them would take longer than the rest of a hook call. A test keeps the two alike.
//
//go:embed builtin
var builtinFiles embed.FS

// BuiltinNames lists the built-in presets.
func BuiltinNames() []string {
	entries, _ := builtinFiles.ReadDir("builtin") // embedded, so it cannot fail
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok {
			names = append(names, name)
		}
	}
	return names
}

// IsBuiltin reports whether there is a built-in preset of this name.
func IsBuiltin(name string) bool {
	_, err := builtinFiles.Open("builtin/" + name + ".yaml") // it holds nothing open
	return err == nil
}

// BuiltinSource returns a built-in preset's YAML, or nil.
func BuiltinSource(name string) []byte {
	data, _ := builtinFiles.ReadFile("builtin/" + name + ".yaml")
	return data
}

func builtin(name string) (preset Preset, err error) {
	data, err := builtinFiles.ReadFile("builtin/decoded/" + name)
	if err == nil {
		err = flat.Unmarshal(data, &preset)
	}
	if err != nil {
		return preset, fmt.Errorf("this guard was built without `make generate`: the preset %s: %w", name, err)
	}
	return preset, nil
}
