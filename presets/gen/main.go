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
		decoded, invalid := presets.DecodeBuiltin(name)
		err = errors.Join(err, invalid, os.WriteFile(dir+name, flat.Marshal(&decoded), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
