// Gen decodes the built-in presets ahead of time.
package main

import (
	"errors"
	"log"
	"os"

	"guard/internal/flat"
	"guard/presets"
)

func main() {
	const dir = "builtin/decoded/"
	err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755))
	for _, name := range presets.BuiltinNames() {
		file, invalid := presets.Parse("built-in "+name, presets.BuiltinSource(name))
		preset := file.Presets[name]
		err = errors.Join(err, invalid, os.WriteFile(dir+name, flat.Marshal(&preset), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
