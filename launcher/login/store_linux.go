package login

import (
	"path/filepath"

	"guard/presets"
)

func openStore(_ presets.Env, dir string) Store {
	return fileStore(filepath.Join(dir, CredentialsFile))
}
