package presets

//go:generate go run ./gen

import (
	"embed"
	"strings"

	"guard/internal/flat"
)

// Each YAML file holds one preset of the same name. builtin/decoded holds each again, as `go generate`
// decoded it, since parsing four of them would take longer than the rest of a hook call.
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

// BuiltinSource returns a built-in preset's YAML, or nil.
func BuiltinSource(name string) []byte {
	data, _ := builtinFiles.ReadFile("builtin/" + name + ".yaml")
	return data
}

// Decoded is a built-in preset with the YAML that it came from, which has the last word.
type Decoded struct {
	Source string
	Preset Preset
}

// DecodeBuiltin parses a built-in preset's YAML.
func DecodeBuiltin(name string) (Decoded, error) {
	source := BuiltinSource(name)
	file, err := Parse("built-in "+name, source)
	return Decoded{string(source), file.Presets[name]}, err
}

func builtin(name string) (preset Preset, exists bool, err error) {
	source := BuiltinSource(name)
	if source == nil {
		return Preset{}, false, nil
	}
	var d Decoded
	if data, _ := builtinFiles.ReadFile("builtin/decoded/" + name); flat.Unmarshal(data, &d) != nil || d.Source != string(source) {
		d, err = DecodeBuiltin(name)
	}
	return d.Preset, true, err
}
