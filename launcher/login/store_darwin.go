package login

import (
	"errors"
	"io/fs"
	"path/filepath"

	"guard/launcher/keychain"
	"guard/presets"
)

func openStore(env presets.Env, dir string) Store {
	return &either{keychain: keychain.Claude(env), file: fileStore(filepath.Join(dir, CredentialsFile))}
}

// either is the keychain, or the file that Claude Code falls back to when that is locked or has no login.
type either struct {
	keychain, file Store
	inFile         bool
}

func (e *either) Read() ([]byte, error) {
	data, err := e.keychain.Read()
	if e.inFile = false; err == nil {
		return data, nil
	}
	data, fileErr := e.file.Read()
	if errors.Is(fileErr, fs.ErrNotExist) {
		return nil, err
	}
	e.inFile = true
	return data, fileErr
}

func (e *either) Write(data []byte) error {
	if e.inFile {
		return e.file.Write(data)
	}
	return e.keychain.Write(data)
}
